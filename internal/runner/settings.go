package runner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Policy says what a failed step leads to.
type Policy string

// The failure policies.
const (
	Stop     Policy = "stop"     // mark the task failed, and end
	Pause    Policy = "pause"    // leave it for a person, and end
	Continue Policy = "continue" // mark it failed, and skip its dependents
)

// Settings is how to run. It comes from flags or from a file that a flag names,
// and never from the repository, which must not choose a command.
type Settings struct {
	// One of these three says what to run: a preset's name, a shell line, or a
	// program and its arguments. With a preset, Args are added to its own.
	Agent   string
	Command string
	Args    []string
	// Allow has the first words of each command that a preset may run besides the usual ones.
	Allow []string

	Instructions string
	Traversal    task.Traversal
	OnFailure    Policy
	Timeout      time.Duration
	Verify       string
	ManageStatus bool
	// Jobs is how many tasks run at once, each in a worktree of its own. With 0
	// they run one by one in the tag's own worktree.
	Jobs      int
	Worktrees string
}

// Defaults gives the settings that apply where none is given.
func Defaults() Settings {
	return Settings{Traversal: task.DepthFirst, OnFailure: Stop, Timeout: time.Hour}
}

// check validates the settings, and tidies their spelling.
func (s *Settings) check() error {
	s.Traversal = task.Traversal(strings.ReplaceAll(strings.ToLower(string(s.Traversal)), "-", "_"))
	s.OnFailure, s.Agent = Policy(strings.ToLower(string(s.OnFailure))), strings.ToLower(s.Agent)
	switch {
	case s.Timeout <= 0:
		return fault.New(fault.Usage, "the timeout must be positive, such as 30m").On("timeout")
	case s.Jobs < 0:
		return fault.New(fault.Usage, "the number of jobs cannot be negative").On("jobs")
	case s.Command != "" && (s.Agent != "" || len(s.Args) > 0):
		return fault.New(fault.Usage, "a command cannot be given beside an agent or arguments").On("command")
	case len(s.Allow) > 0 && s.preset().limits != byCommand:
		return fault.New(fault.Usage, "only claude, gemini and opencode are given a list of commands").On("allow").Remedy("Leave --allow out.")
	}
	for i, command := range s.Allow {
		if s.Allow[i] = strings.TrimSpace(command); s.Allow[i] == "" || s.Allow[i] != anyCommand && strings.ContainsAny(command, patternCharacters) {
			return fault.New(fault.Usage, "%q is not how a plain command begins", command).On("allow").
				Remedy("Give its first words, such as \"npm run e2e\", or %q for any command.", anyCommand)
		}
	}
	return cmp.Or(
		oneOf("traversal", s.Traversal, task.Traversals()),
		oneOf("on_failure", s.OnFailure, []Policy{Stop, Pause, Continue}),
		oneOf("agent", cmp.Or(s.Agent, "claude"), Presets()),
	)
}

func oneOf[T ~string](field string, value T, allowed []T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fault.New(fault.Usage, "%q is not a value of %s", value, field).On(field).Remedy("Use one of: %s.", strings.Join(task.Names(allowed), ", "))
}
