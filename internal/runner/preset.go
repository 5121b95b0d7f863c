package runner

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"gittasks/internal/proc"
)

// serverName is the name of our entry among a host's MCP servers.
const serverName = "git-tasks"

// preset is how to run one agent host.
type preset struct {
	program string
	// start gives the host's arguments and environment, and writes any file that they name.
	start func(ctx context.Context, l launch) (invocation, error)
	// readEvent takes note of one line of JSON that the host printed. It is nil if the format is not known.
	readEvent func(t *transcript, line []byte)
	// readText, if it is not nil, takes note of any other line.
	readText func(t *transcript, line string)
	// warmUp is the arguments of a command to run once before several of the host are started together.
	warmUp []string
	// limits says how the host restricts its agent. It is zero for a host that does not.
	limits limits
}

type limits int

const (
	// byCommand hosts run only the commands that they are given.
	byCommand limits = iota + 1
	// bySandbox hosts run any command, but cannot write to the git directory, so the runner commits for them.
	bySandbox
)

// invocation is a host's command line, without the program. The user's arguments go between args and last.
type invocation struct {
	args, last []string
	env        []string
	// pathFirst is a folder to put first on PATH.
	pathFirst string
}

func presets() map[string]preset {
	return map[string]preset{
		"claude": {program: "claude", start: startClaude, readEvent: readClaude, limits: byCommand},
		"codex":  {program: "codex", start: startCodex, readEvent: readCodex, readText: readCodexLog, limits: bySandbox},
		"cursor": {program: "agent", start: startCursor},
		"gemini": {program: "gemini", start: startGemini, readEvent: readGemini, limits: byCommand},
		// If opencode's first two runs on a machine start together, both create its database, and one fails.
		"opencode": {program: "opencode", start: startOpenCode, readEvent: readOpenCode, limits: byCommand, warmUp: []string{"session", "list"}},
	}
}

// Presets names the agents whose command lines are built in.
func Presets() []string { return slices.Sorted(maps.Keys(presets())) }

// preset gives the zero value for an agent of the user's own.
func (s Settings) preset() preset { return presets()[s.Agent] }

// warmUp leaves any failure for the first agent to meet and report.
func (r *run) warmUp(ctx context.Context) {
	if p := r.preset(); p.warmUp != nil && r.Jobs > 1 {
		ctx, cancel := context.WithTimeout(ctx, r.Timeout)
		defer cancel()
		cmd := proc.Command(ctx, p.program, p.warmUp...)
		cmd.Dir = string(r.folder(r.Root))
		_ = cmd.Run()
	}
}

func startCursor(_ context.Context, l launch) (invocation, error) {
	return invocation{args: []string{"-p", "--force", "--trust", "--approve-mcps", "--output-format", "json", "--workspace", l.dir}, last: []string{promptMark}}, nil
}

// quote gives a string or a list of them as JSON, which is TOML too.
func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value) // strings always encode
	return string(text)
}
