//go:build !linux

package running

import "gittasks/internal/proc"

func isGit(pid int32) bool { return proc.Name(pid) == "git" }

func kernelThreads() map[int32]bool { return map[int32]bool{} }
