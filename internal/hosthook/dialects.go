package hosthook

import (
	"cmp"
	"encoding/json"
)

// A wrapper puts a text into the reply that a host expects to one of its events.
type wrapper func(event, text string) string

// dialect is how a host takes context for its agent, and how it is told that the agent should not stop yet.
type dialect struct{ context, keepGoing wrapper }

// reply has the fields of every host's reply. Empty ones are left out, because some hosts refuse a field that they do not know.
type reply struct {
	verdict
	Specific *specific `json:"hookSpecificOutput,omitempty"`

	CursorContext  string `json:"additional_context,omitempty"`
	CursorFollowUp string `json:"followup_message,omitempty"`

	ClineCancel  *bool  `json:"cancel,omitempty"`
	ClineContext string `json:"contextModification,omitempty"`
}

type verdict struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

type specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext,omitempty"`
	verdict
}

func (r reply) String() string {
	data, _ := json.Marshal(r) // it holds only strings
	return string(data)
}

func dialectOf(host string) (_ dialect, known bool) {
	plain := func(_, text string) string { return text }
	// Claude Code's form is the usual one.
	usual := dialect{
		context: func(event, text string) string {
			return reply{Specific: &specific{Event: cmp.Or(event, "SessionStart"), Context: text}}.String()
		},
		keepGoing: func(_, text string) string { return reply{verdict: verdict{"block", text}}.String() },
	}
	switch host {
	case "claude", "codex", "gemini", "windsurf":
		return usual, true
	case "opencode": // to our own plugin
		return dialect{plain, plain}, true
	case "kiro":
		return dialect{plain, usual.keepGoing}, true
	case "vscode":
		return dialect{usual.context, func(_, text string) string {
			return reply{Specific: &specific{Event: "Stop", verdict: verdict{"block", text}}}.String()
		}}, true
	case "cursor":
		return dialect{
			func(_, text string) string { return reply{CursorContext: text}.String() },
			func(_, text string) string { return reply{CursorFollowUp: text}.String() },
		}, true
	case "cline":
		return dialect{context: func(_, text string) string { return reply{ClineCancel: new(false), ClineContext: text}.String() }}, true
	}
	return dialect{}, false
}
