// Package engine is what every operation runs on: who is calling, which tasks
// they see, and the rules that any change must pass.
//
// An operation hands a function to one of:
//
//	WithSession  a Session: the repository and the caller, and no tasks
//	View         a Scope: the current tag's tasks and claims
//	Update       a Tx: a Scope whose staged edits become one commit
//
// The function given to Update runs under the store's lock, and runs again
// after a lost race, so it must be quick and have no other effects.
package engine

import (
	"cmp"
	"strings"
	"time"

	"gittasks/internal/backend/shared"
	"gittasks/internal/conversation"
	"gittasks/internal/fault"
	"gittasks/tags"
)

// Engine says where and as whom operations act. It holds no state, so it is
// cheap to copy with a field changed, and safe for concurrent use.
type Engine struct {
	Dir string // any folder in the repository
	Tag string // from an argument or GIT_TASKS_TAG; "" is the current tag
	At  string // read this revision
	Pin tags.Pin

	// Caller is who is asking. A Key replaces it with the key's agent, and is
	// checked on every call.
	Caller Caller
	Key    string

	DryRun   bool // a change writes nothing, and replies with its Changes
	ReadOnly bool // a change is refused

	// FollowClaims sends progress, edits and changes of status to the branch on
	// which the task is claimed, unless Tag names one.
	FollowClaims bool
	// Request, if not empty, identifies the change that is asked for. When the same
	// caller asks for it again within a minute, and nothing else has changed what it
	// touched, Update gives the first reply and writes nothing.
	Request string

	Clock func() time.Time // nil is the system's
	// Pusher, in a server, pushes a shared backlog's changes in the background. Without one, each change waits for its push.
	Pusher *Pusher

	shared *sharedScopes // set within Together
}

// Pusher must be closed before the process exits.
type Pusher = shared.Pusher

// Caller is the person or agent behind a call.
type Caller struct {
	Name  string // "" is git's user
	Email string // that of a person who signed in to a server, if they gave one
	Owner string // the person behind an agent, if known
	Agent bool   // the strict rules are errors, and claims expire
	Admin bool   // the key may onboard other agents
	Tools bool   // calls MCP tools rather than commands
	// Reword, if not nil, gives the front end's own name for a command that advice suggests.
	Reword func(command string) (words string, ok bool)
	// Remote is set when the call comes over HTTP rather than from a process
	// that could read the repository itself.
	Remote bool
	// Origin, if not nil, tells conversations of one name apart, and names an agent that gave no name.
	Origin conversation.Origin
	// AllowsSecrets lets a person commit text that looks like a secret. It does nothing for an agent.
	AllowsSecrets bool
}

// FromEnvironment gives an engine with the tag and the identity that the
// environment names. It has no Dir.
func FromEnvironment(getenv func(string) string) Engine {
	agent := strings.TrimSpace(getenv("GIT_TASKS_AGENT"))
	return Engine{Tag: getenv("GIT_TASKS_TAG"), Key: getenv("GIT_TASKS_KEY"), Caller: Caller{Name: agent, Agent: agent != ""}}
}

// OnTag aims the engine at a tag. "" leaves it on the current one.
func (e Engine) OnTag(name string) Engine {
	e.Tag = cmp.Or(strings.TrimSpace(name), e.Tag)
	return e
}

// RefuseReadOnly returns an error if the engine may not write.
func (e Engine) RefuseReadOnly() error {
	if e.ReadOnly {
		return fault.New(fault.ReadOnly, "this server is read-only").Remedy("Start it without --read-only to make changes.")
	}
	return nil
}
