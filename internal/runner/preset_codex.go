package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"gittasks/internal/proc"
)

func startCodex(ctx context.Context, l launch) (invocation, error) {
	args := []string{"exec", "--sandbox", "workspace-write", "--json"}
	// Compilers keep their caches there, and Go for one cannot run a test without.
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, 0o700) == nil {
		args = append(args, "--add-dir", cache)
	}
	// A setting given here is merged into any entry of the same name, and a command cannot be merged
	// into a URL. So that entry is switched off, and ours has a name that gives the tools the same names.
	const theirs, ours = "mcp_servers." + serverName + ".", "mcp_servers.git_tasks."
	settings := []string{
		`approval_policy="never"`,
		"otel.tool_result.max_bytes=0", // keeps commands' output out of the log that codexLogFilter turns on
		theirs + "enabled=false", theirs + codexTransport(ctx, l.dir),
		ours + "command=" + quote(l.server.Command), ours + "args=" + quote(l.server.Args),
		ours + `env_vars=["GIT_TASKS_AGENT","GIT_TASKS_TAG","GIT_TASKS_KEY"]`,
		ours + "required=true", ours + `default_tools_approval_mode="approve"`,
		fmt.Sprintf("%stool_timeout_sec=%.0f", ours, math.Ceil(l.timeout.Seconds())),
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return invocation{args: args, last: []string{"-"}, env: []string{"RUST_LOG=" + cmp.Or(os.Getenv("RUST_LOG"), "error") + "," + codexLogFilter}}, nil
}

// codexTransport gives a setting that agrees with the user's entry for our server, since even one that is off needs a transport.
func codexTransport(ctx context.Context, dir string) string {
	cmd := proc.Command(ctx, "codex", "mcp", "get", serverName, "--json")
	cmd.Dir = dir
	printed, _ := cmd.Output() // it fails if there is no entry
	var entry struct{ Transport struct{ URL string } }
	if json.Unmarshal(printed, &entry) == nil && entry.Transport.URL != "" {
		return `url="http://localhost/"`
	}
	return "command=" + quote(serverName)
}

var (
	codexShellWrapper = lazyPattern(`(?s)^\S+ -l?c (?:'(.*)'|"(.*)"|(.*))$`)
	sandboxRefusal    = lazyPattern(`(?i)read.only.file.system|operation.not.permitted`)
	// changedLine is how prompt.md asks the agent to name a file. Models like to add bullets and backticks.
	changedLine = lazyPattern("(?m)^[-* ]*Changed:[* ]* `?(.+?)`?\\s*$")
)

func readCodex(t *transcript, line []byte) {
	var event struct {
		Type  string
		Error struct{ Message string }
		Item  struct {
			Type, Command, Status, Text string
			Output                      string `json:"aggregated_output"`
			Changes                     []struct{ Path string }
		}
	}
	_ = json.Unmarshal(line, &event) // what does not fit is of no use here
	if event.Type == "turn.failed" {
		t.failure = event.Error.Message
	}
	item := event.Item
	t.acted = t.acted || item.Type != "" && item.Type != "error"
	if event.Type != "item.completed" {
		return
	}
	switch {
	case item.Type == "command_execution":
		t.codexRan(codexShellWrapper().ReplaceAllString(item.Command, "$1$2$3"), item.Status, item.Output)
	case item.Type == "file_change" && item.Status == "completed":
		for _, change := range item.Changes {
			t.changed = append(t.changed, change.Path)
		}
	case item.Type == "agent_message":
		for _, match := range changedLine().FindAllStringSubmatch(item.Text, -1) {
			t.changed = append(t.changed, match[1])
		}
	}
}

// codexRan judges a command by its output, because the sandbox refuses a system call and not a whole command.
func (t *transcript) codexRan(line, status, output string) {
	// A command that succeeds may print any words, but a pipe or a later command can hide that a check failed.
	mayHaveFailed := status == "failed" || len(splitCommands(line)) > 1 && mayBeCheck(line)
	switch {
	case status == "declined", mayHaveFailed && sandboxRefusal().MatchString(output):
		t.deny("", line)
	case status == "completed":
		// A denial no longer counts once the agent has found a way to run the same checks.
		ran := checksIn(line)
		t.denied = slices.DeleteFunc(t.denied, func(d denial) bool {
			denied := checksIn(d.command)
			return len(denied) > 0 && !slices.ContainsFunc(denied, func(check string) bool { return !slices.Contains(ran, check) })
		})
	}
}

// codexLogFilter has Codex log each tool call, and each refusal by its sandbox with the ID of the call.
// Codex prints no event at all for a command that its rules reject, or that its sandbox stops
// within 150 ms of starting (https://github.com/openai/codex/issues/47433). Only this log tells of those.
const codexLogFilter = "codex_otel.log_only[{arguments}]=info,codex_sandboxing::violation=warn,codex_core::unified_exec=info"

var (
	codexEarlyRefusal = lazyPattern(`^\S+ +WARN .* call_id="([^"]+)".*open_session.* recorded sandbox violation: .* reason=(\S+)`)
	codexCommandEnd   = lazyPattern(`^\S+ +INFO .*? tool_name=exec_command .*?call_id=(\S+) .*?success=(\w+) .*?arguments=(.*)`)
)

// readCodexLog finds the denials for which Codex prints no event.
func readCodexLog(t *transcript, line string) {
	if match := codexEarlyRefusal().FindStringSubmatch(line); match != nil && sandboxRefusal().MatchString(match[2]) {
		t.calls[match[1]] = denial{}
	}
	if match := codexCommandEnd().FindStringSubmatch(line); match != nil {
		var arguments struct{ Cmd string }
		_ = json.NewDecoder(strings.NewReader(match[3])).Decode(&arguments) // other fields of the log follow the JSON
		if _, refused := t.calls[match[1]]; refused {
			t.deny("", cmp.Or(arguments.Cmd, "an unknown command"))
		} else if match[2] == "false" && arguments.Cmd != "" {
			t.deny("", arguments.Cmd)
		}
	}
	// This is the last line of a record. The agent's words in it must not be taken for the cause of a failure.
	if strings.Contains(line, "conversation.id=") {
		t.lastLines = nil
	}
}
