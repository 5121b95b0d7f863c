// Package running finds the user's git commands in the process table.
//
// Git's own locks are no guide to when a checkout is safe to write: reset, stash
// and switch read HEAD at their start, and move it at their end whatever
// happened between. Processes of other users, or outside a container, are not seen.
package running

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/proc"
)

// Command is a running git command that moves a branch, an index or files.
type Command struct {
	PID  int32
	Name string // the subcommand
	Args []string
	// dirs are the folders in which it may be at work. Git changes to the top
	// of its worktree soon after it starts, so -C may have been applied or not.
	dirs []string
}

// Commands lists the running commands that match. It leaves out our own, and
// those that started us, which are waiting for us.
//
// With a patience, it keeps looking for that long for a moment when none is
// running. That finds the gap between two commands of a script.
func Commands(matches func(Command) bool, patience time.Duration) []Command {
	above := sync.OnceValue(proc.Ancestors)
	among := func(skip map[int32]bool) (commands []Command, others map[int32]bool) {
		others = maps.Clone(skip)
		pids, _ := process.Pids()
		for _, pid := range pids {
			if skip[pid] {
				continue
			}
			if command, ok := inspect(pid); ok && matches(command) && !slices.Contains(above(), pid) {
				commands = append(commands, command)
			} else {
				others[pid] = true
			}
		}
		return commands, others
	}
	// Reading the whole table takes time, so quick passes take in what began or ended meanwhile.
	_, harmless := among(kernelThreads())
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Microsecond) {
		if commands, _ := among(harmless); len(commands) == 0 || !time.Now().Before(deadline) {
			return commands
		}
	}
}

func inspect(pid int32) (Command, bool) {
	if !isGit(pid) {
		return Command{}, false
	}
	p := &process.Process{Pid: pid}
	line, _ := p.CmdlineSlice()
	cwd, err := p.Cwd()
	command, ok := parse(line, cwd)
	command.PID = pid
	return command, ok && err == nil
}

// parse reads a git command line, and reports whether the command is one to wait for.
func parse(line []string, cwd string) (Command, bool) {
	command := Command{dirs: []string{cwd}}
	for i := 1; i < len(line); i++ {
		option, value, joined := strings.Cut(line[i], "=")
		if !strings.HasPrefix(option, "-") {
			command.Name, command.Args = line[i], line[i+1:]
			break
		}
		takesValue := slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}, option)
		if takesValue && !joined && i+1 < len(line) {
			i++
			value = line[i]
		}
		switch {
		case value == gitcmd.OwnMark:
			return command, false
		case option == "-C":
			cwd = fspath.Absolute(cwd, value)
			command.dirs = append(command.dirs, cwd)
		case option == "--work-tree":
			command.dirs = append(command.dirs, fspath.Absolute(cwd, value))
		}
	}
	return command, command.ChangesFiles() || command.changesIndexOrRefs()
}

// ChangesFiles reports whether the command may rewrite working files, so that
// what is read from them meanwhile cannot be trusted.
func (c Command) ChangesFiles() bool {
	switch c.Name {
	case "am", "apply", "checkout", "checkout-index", "cherry-pick", "clean", "filter-branch", "merge", "mv", "pull",
		"read-tree", "rebase", "reset", "restore", "revert", "rm", "sparse-checkout", "switch":
		return !c.has("--help", "--show-current-patch")
	case "stash", "bisect":
		// The forms that only show something can sit in a pager for hours.
		return !c.has("--help") && (len(c.Args) == 0 || !slices.Contains([]string{"list", "show", "log", "view", "visualize"}, c.Args[0]))
	}
	return false
}

// BuildsOnTip reports whether the command makes commits on the tip that it read at its start, and stops midway if that has moved.
func (c Command) BuildsOnTip() bool {
	return slices.Contains([]string{"merge", "rebase", "cherry-pick", "revert", "am"}, c.Name)
}

func (c Command) changesIndexOrRefs() bool {
	switch c.Name {
	case "add", "stage", "commit", "update-index", "update-ref":
		return !c.has("--help")
	case "branch":
		return c.has("-m", "-M", "--move")
	case "worktree":
		return c.has("add")
	}
	return false
}

// MayCheckOut reports whether the command may be about to put a worktree on a branch.
func (c Command) MayCheckOut(branch string) bool {
	return slices.Contains([]string{"checkout", "switch", "rebase", "worktree"}, c.Name) &&
		slices.ContainsFunc(c.Args, func(arg string) bool { return arg == branch || arg == "-" || strings.HasPrefix(arg, "@{-") })
}

func (c Command) has(args ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(args, arg) })
}

// In reports whether the command is at work in the worktree whose top is root,
// and not in another that is nested there.
func (c Command) In(root string) bool {
	return slices.ContainsFunc(c.dirs, func(dir string) bool {
		for !fspath.Exists(filepath.Join(dir, ".git")) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		return fspath.Same(dir, root)
	})
}

// Runs reports whether the command is still running.
func (c Command) Runs() bool {
	_, runs := inspect(c.PID)
	return runs
}

// UnderHook reports whether one of the processes that led to this one is
// running a hook of that name, or a hook manager that was given the name.
func UnderHook(name string) bool {
	return slices.ContainsFunc(proc.Ancestors(), func(pid int32) bool {
		line, _ := (&process.Process{Pid: pid}).CmdlineSlice()
		return !isGit(pid) && slices.ContainsFunc(line, func(arg string) bool { return filepath.Base(arg) == name })
	})
}
