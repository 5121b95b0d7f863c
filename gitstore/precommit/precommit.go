// Package precommit asks the repository's own pre-commit hook about files that we
// are about to commit, in a temporary repository where it can disturb nothing.
package precommit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
	"gittasks/internal/proc"
)

const (
	hookTimeLimit = 2 * time.Minute
	// hookTimeSetting is the git setting that replaces hookTimeLimit, in seconds.
	hookTimeSetting = "tasks.preCommitTimeout"
	// checkingVariable is set for a hook that Run starts.
	checkingVariable = "GIT_TASKS_PRE_COMMIT"
	maxHookOutput    = 8000
)

// Running reports whether this process descends from Run.
func Running() bool { return os.Getenv(checkingVariable) != "" }

// Exists reports whether the repository has a pre-commit hook that
// does more than call git-tasks. It starts no process.
func Exists(r *gitstore.Repo) bool { return hookFolder(r) != "" }

// toolRoots lists the checkouts in which the hook and its tools may be: this
// one, and then the main one, since a new worktree has nothing installed.
func toolRoots(r *gitstore.Repo) []string {
	var roots []string
	if r.Root() != "" {
		roots = append(roots, r.Root())
	}
	if r.GitDir() != r.CommonDir() && filepath.Base(r.CommonDir()) == ".git" && !r.ConfigBool("core.bare", false) {
		roots = append(roots, filepath.Dir(r.CommonDir()))
	}
	return roots
}

// hookFolder is the folder that holds the user's pre-commit hook, or "".
func hookFolder(r *gitstore.Repo) string {
	for _, top := range append(toolRoots(r), r.GitDir()) {
		dir := r.HooksDirFrom(top)
		script := filepath.Join(dir, "pre-commit")
		if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
			continue
		}
		// Husky generates a stub for every hook, which runs the script of that name one folder up.
		if filepath.Base(dir) == "_" && fspath.Exists(filepath.Join(dir, "h")) {
			script = filepath.Join(dir, "..", "pre-commit")
		}
		if info, err := os.Stat(script); err == nil && info.Mode().IsRegular() && !onlyCallsUs(script) {
			return dir
		}
	}
	return ""
}

func onlyCallsUs(script string) bool {
	content, err := os.ReadFile(script)
	ours := regexp.MustCompile(`^(#!/bin/sh\s+)?# git-tasks: begin\s+if command -v git-tasks .*\s+# git-tasks: end\s*$`)
	return err == nil && ours.Match(content)
}

// Run asks the repository's pre-commit hook about a commit of files on
// base, which is "" on an unborn branch. It takes no lock. The hook runs in a
// temporary repository, and whatever it changes there is discarded. A refusal
// is a Protected fault.
func Run(ctx context.Context, r *gitstore.Repo, base string, files []gitstore.TreeFile) error {
	hooks := hookFolder(r)
	if hooks == "" || len(files) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "git-tasks-pre-commit-")
	if err != nil {
		return gitcmd.ExplainWrite(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	watch, finish := startJanitor(ctx, dir)
	defer finish()
	if err := fillSandbox(ctx, r, dir, hooks, base, files); err != nil {
		return fmt.Errorf("cannot prepare a checkout for the pre-commit hook: %w", gitcmd.ExplainWrite(err))
	}

	limit := hookTimeLimit
	if seconds, _ := strconv.Atoi(r.Config(hookTimeSetting)); seconds > 0 {
		limit = time.Duration(seconds) * time.Second
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output tailBuffer
	hook := proc.Command(limited, "git", "hook", "run", "pre-commit")
	hook.Dir, hook.Stdout, hook.Stderr = dir, &output, &output
	hook.Env = append(append(gitcmd.WithoutRepoEnv(os.Environ()), r.MissingIdentity()...),
		checkingVariable+"=1", "GIT_EDITOR=:", "PWD="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	if err := hook.Start(); err != nil {
		return err
	}
	watch(hook.Process.Pid)
	if err := hook.Wait(); err == nil || errors.Is(err, exec.ErrWaitDelay) || ctx.Err() != nil {
		return ctx.Err()
	}

	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	said := strings.TrimRight("\n"+strings.ToValidUTF8(string(output.data), "\uFFFD"), " \r\n")
	if limited.Err() != nil {
		return fault.New(fault.Protected, "the pre-commit hook did not finish with %s in %s%s", fspath.Some(paths), limit, said).
			Remedy("Commit the change with git, or give the hook longer: git config %s %d", hookTimeSetting, int(5*limit.Seconds()))
	}
	return fault.New(fault.Protected, "the pre-commit hook refused %s%s", fspath.Some(paths), said).
		Remedy("Correct what the hook reports, and try again.")
}

// startJanitor starts a shell that outlives this process, even if it is killed.
// Once finish is called or this process is gone, the shell ends the process
// group given to watch, and removes dir. Windows goes without one.
func startJanitor(ctx context.Context, dir string) (watch func(group int), finish func()) {
	const script = `read -r group && { read -r _; kill -s KILL -- "-$group"; }; rm -rf -- "$1" || { sleep 5; rm -rf -- "$1"; }`
	janitor := proc.Command(context.WithoutCancel(ctx), "sh", "-c", script, "sh", dir)
	input, err := janitor.StdinPipe()
	if err != nil || runtime.GOOS == "windows" || janitor.Start() != nil {
		return func(int) {}, func() {}
	}
	return func(group int) { _, _ = fmt.Fprintln(input, group) }, func() { _, _ = input.Close(), janitor.Wait() }
}

// tailBuffer keeps the end of a program's output, where its verdict is.
type tailBuffer struct{ data []byte }

func (b *tailBuffer) Write(p []byte) (int, error) {
	if b.data = append(b.data, p...); len(b.data) > maxHookOutput {
		b.data = bytes.Clone(b.data[len(b.data)-maxHookOutput:])
	}
	return len(p), nil
}
