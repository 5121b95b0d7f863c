package runner

import (
	"context"
	"encoding/json"
	"slices"
)

func startClaude(_ context.Context, l launch) (invocation, error) {
	var settings struct {
		// Env outranks the project's, which names the agent for a person's own sessions.
		Env         map[string]string `json:"env"`
		Permissions struct {
			Allow []string `json:"allow"`
		} `json:"permissions"`
	}
	settings.Env, settings.Permissions.Allow = l.server.Env, []string{"mcp__" + serverName}
	for _, command := range slices.Concat(gitCommands(), l.Checks) {
		rule := "Bash(" + command + ":*)"
		if command == anyCommand {
			rule = "Bash"
		}
		settings.Permissions.Allow = append(settings.Permissions.Allow, rule)
	}
	const file = "claude.json"
	return invocation{args: []string{
		"-p", "--output-format", "stream-json", "--verbose", "--mcp-config", l.mcpConfig, "--strict-mcp-config",
		"--settings", l.folder.path(file), "--permission-mode", "acceptEdits",
	}}, l.folder.writeJSON(file, settings)
}

func readClaude(t *transcript, line []byte) {
	type input struct{ Command string }
	var event struct {
		Type, Subtype string
		Message       struct {
			Content []struct {
				Type, ID, Name string
				Input          input
			}
		}
		CallID  string `json:"tool_use_id"`
		IsError bool   `json:"is_error"`
		Result  string
		Denials []struct {
			Tool  string `json:"tool_name"`
			Input input  `json:"tool_input"`
		} `json:"permission_denials"`
	}
	_ = json.Unmarshal(line, &event) // what does not fit is of no use here
	for _, block := range event.Message.Content {
		if block.Type == "tool_use" {
			t.acted, t.calls[block.ID] = true, denial{tool: block.Name, command: block.Input.Command}
		}
	}
	// The last event lists every denial, but a host that is interrupted never prints it.
	if call, known := t.calls[event.CallID]; known && event.Subtype == "permission_denied" {
		t.deny(call.tool, call.command)
	}
	for _, denial := range event.Denials {
		t.deny(denial.Tool, denial.Input.Command)
	}
	if event.Type == "result" && event.IsError {
		t.failure = event.Result
	}
}
