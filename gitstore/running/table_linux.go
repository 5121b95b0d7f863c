package running

import (
	"strconv"
	"strings"
	"syscall"

	"gittasks/gitstore/internal/fspath"
)

// isGit is asked about every process at each look, so it makes only three system calls.
func isGit(pid int32) bool {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(int(pid))+"/comm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(fd) }()
	var name [8]byte
	n, err := syscall.Read(fd, name[:])
	return err == nil && string(name[:n]) == "git\n"
}

// kernelThreads gives the threads of the kernel, which are most of its process table and never become git.
func kernelThreads() map[int32]bool {
	threads := map[int32]bool{}
	if fspath.ReadLine("/proc/2/comm") != "kthreadd" { // as in a container
		return threads
	}
	for word := range strings.FieldsSeq(fspath.ReadLine("/proc/2/task/2/children")) {
		if pid, err := strconv.ParseInt(word, 10, 32); err == nil {
			threads[int32(pid)] = true
		}
	}
	return threads
}
