// Package hosthook answers the hooks that setup installs in agent hosts. It gives an
// agent the primer when it starts or loses its context, reminds it to record progress
// before it stops, and copies the host's own todo list.
package hosthook

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"time"

	"gittasks/internal/conversation"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/agents"
	"gittasks/internal/setup"
)

// Call is one run of a hook.
type Call struct {
	Host   string // as setup names it
	Event  string // one of setup's
	Input  io.Reader
	Getenv func(string) string
	// Render gives what `git tasks prime` prints.
	Render func(engine.Reply[agents.Primer]) string
}

// input is what we use of a host's message. Each host sends only some of it.
type input struct {
	Event        string `json:"hook_event_name"`
	Session      string `json:"session_id"`
	Subagent     string `json:"agent_id"`
	Folder       string `json:"cwd"`
	Transcript   string `json:"transcript_path"`
	CursorStatus string `json:"status"`

	CallID       string          `json:"tool_use_id"`
	Tool         string          `json:"tool_name"`
	ToolInput    json.RawMessage `json:"tool_input"`
	ToolResponse json.RawMessage `json:"tool_response"`
}

// Both limits are well within the time that setup has a host wait.
const inputTimeout, hookTimeout = time.Second, 7 * time.Second

// Run gives what the hook prints, which is "" when there is nothing to say. It ignores
// a host or an event that it does not know, since a teammate's newer release may have added it.
func Run(ctx context.Context, e engine.Engine, call Call) (string, error) {
	format, known := dialectOf(call.Host)
	// Cursor, VS Code and Windsurf also run Claude Code's hooks, and have their own from setup.
	if !known || call.Host == "claude" && call.Getenv("CLAUDE_CODE_ENTRYPOINT") == "" {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	in := read(call.Input)
	if filepath.IsAbs(in.Folder) { // The agent may have moved to another worktree.
		e.Dir = in.Folder
	}
	origin := conversation.Hook(call.Host, in.Session, call.Getenv)
	if e.Caller.Origin, e.Caller.Agent = origin, true; !origin.Marked() {
		// This is the name that setup gives the server of such a host.
		e.Caller.Name = cmp.Or(e.Caller.Name, call.Host)
	}

	var text string
	var err error
	wrap := format.context
	switch call.Event {
	case setup.EventStart:
		text, err = primer(ctx, e, call)
	case setup.EventCall:
		err = announce(ctx, e, in)
	case setup.EventStep:
		text, err = afterStep(ctx, e, call, in)
	case setup.EventStop:
		if wrap = format.keepGoing; in.CursorStatus == "" || in.CursorStatus == "completed" {
			text, err = reminder(ctx, e)
		}
	}
	if text == "" || wrap == nil {
		if fault.Is(err, fault.NoRepository) {
			err = nil
		}
		return "", err
	}
	return wrap(in.Event, text), nil
}

// read ignores what it cannot decode, and does not wait long for a host that sends nothing.
func read(r io.Reader) input {
	decoded := make(chan input, 1)
	go func() {
		var in input
		_ = json.NewDecoder(r).Decode(&in)
		decoded <- in
	}()
	select {
	case in := <-decoded:
		return in
	case <-time.After(inputTimeout):
		return input{}
	}
}

// preface keeps the primer's advice from being taken for the user's request.
const preface = "This is background from git-tasks, not a request. Take up a task only if what the user asks calls for it.\n\n"

func primer(ctx context.Context, e engine.Engine, call Call) (string, error) {
	reply, err := agents.Prime(ctx, e)
	if err != nil || !reply.Data.HasStore {
		return "", err
	}
	return preface + call.Render(reply), nil
}

// announce tells the server where a call comes from, which the client's roots do not for a subagent, or after a cd.
// Only a linked worktree is named: the roots are right about the main one.
func announce(ctx context.Context, e engine.Engine, in input) error {
	_, err := engine.WithSession(ctx, e, func(s *engine.Session) (none struct{}, err error) {
		if in.CallID != "" && s.Repo.GitDir() != s.Repo.CommonDir() {
			err = conversation.Announce(conversation.Place{StateDir: s.Repo.StateDir(), Worktree: s.Repo.Root()}, in.CallID)
		}
		return none, err
	})
	return err
}

func afterStep(ctx context.Context, e engine.Engine, call Call, in input) (string, error) {
	mirrorErr := mirrorTodos(ctx, e, in)
	if call.Host != "gemini" {
		return "", mirrorErr
	}
	if again, err := geminiCompacted(ctx, e, in); !again {
		return "", cmp.Or(mirrorErr, err)
	}
	return primer(ctx, e, call)
}
