package conversation

import (
	"slices"
	"strings"

	"gittasks/internal/proc"
)

// host says how to recognise an agent host.
type host struct {
	id string // as setup knows it
	// client is the name that its MCP client gives, and prefix how every variant of that begins, in lower case.
	client, prefix string
	// mark is a variable that it sets for its agent's commands, and not in a person's terminal.
	mark string
	// headless is set if its agent's commands never have a terminal. One that
	// does is then a person's, in an editor or a terminal that the agent opened.
	headless bool
	// direct is set if one process is known to start both its hooks and its servers.
	direct bool
	// pid and thread name the variables that hold the host's process ID, and its name for the conversation.
	pid, thread string
}

// hosts has the editors last, since the others also run in an editor's terminal.
var hosts = []host{
	{id: "codex", client: "codex-mcp-client", prefix: "codex", mark: "CODEX_THREAD_ID", direct: true, thread: "CODEX_THREAD_ID"},
	{id: "gemini", client: "gemini-cli-mcp-client", prefix: "gemini-cli", mark: "GEMINI_CLI", direct: true},
	{id: "opencode", client: "opencode", prefix: "opencode", mark: "OPENCODE_PID", headless: true, pid: "OPENCODE_PID"},
	// CLAUDECODE will not do: Claude Code's extensions also set it in the editor's own terminals.
	{id: "claude", client: "claude-code", prefix: "claude-code", mark: "CLAUDE_CODE_CHILD_SESSION", headless: true, pid: "CLAUDE_PID"},
	{id: "cline", client: "Cline", prefix: "cline", mark: "CLINE_ACTIVE"},
	{id: "cursor", client: "cursor-vscode", prefix: "cursor", mark: "CURSOR_AGENT"},
	{id: "vscode", client: "Visual Studio Code", prefix: "visual studio code", mark: "COPILOT_AGENT"},
}

// Marks lists the variables that make a command an agent's.
func Marks() []string {
	marks := make([]string, len(hosts))
	for i, h := range hosts {
		marks[i] = h.mark
	}
	return marks
}

// started reports whether a server's client is this kind of host.
func (h host) started(r record) bool { return strings.HasPrefix(strings.ToLower(r.Client), h.prefix) }

// skipShells drops the programs that only pass a command on, so that a line of ancestors begins with the host.
func skipShells(ancestors []int32) []int32 {
	relays := []string{"git", "sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh"}
	for len(ancestors) > 0 && slices.Contains(relays, proc.Name(ancestors[0])) {
		ancestors = ancestors[1:]
	}
	return ancestors
}
