// Package agents has the operations that manage agents' keys and get an agent
// started.
package agents

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/internal/auth"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
)

// KeyStatus says whether an agent has a key that works.
type KeyStatus string

// The states of an agent's key.
const (
	KeyActive  KeyStatus = "active"
	KeyRevoked KeyStatus = "revoked"
	// KeyNone is for an agent that holds a claim, and was never onboarded.
	KeyNone KeyStatus = "none"
)

// Identity is an agent, as the key store knows it.
type Identity struct {
	Name      string          `json:"name"`
	Owner     engine.Optional `json:"owner"`
	Admin     bool            `json:"admin"`
	KeyStatus KeyStatus       `json:"key_status"`
	Created   *time.Time      `json:"created"`
	Issued    *time.Time      `json:"issued"`
	Revoked   *time.Time      `json:"revoked"`
}

// Issued is an agent with its new key, which is never shown again.
type Issued struct {
	Identity
	Key string `json:"key"`
}

// Agent is an identity and what it is doing.
type Agent struct {
	Identity
	Claims []engine.Held `json:"claims"`
	// LastActive is the time of its latest commit or claim.
	LastActive *time.Time `json:"last_active"`
}

func viewIdentity(a auth.Agent) Identity {
	status := KeyActive
	if !a.Revoked.IsZero() {
		status = KeyRevoked
	}
	return Identity{
		Name: a.Name, Owner: engine.Optional(a.Owner), Admin: a.Admin, KeyStatus: status,
		Created: engine.TimeOrNil(&a.Created), Issued: engine.TimeOrNil(&a.Issued), Revoked: engine.TimeOrNil(&a.Revoked),
	}
}

func keyStore(s *engine.Session) auth.Store { return auth.Open(s.Repo.StateDir()) }

// administer runs an operation that changes the key store. A local caller could
// edit that file anyway, so only a remote one has to be an admin.
func administer[T any](ctx context.Context, e engine.Engine, use func(*engine.Session) (T, error)) (engine.Reply[T], error) {
	return engine.WithSession(ctx, e, func(s *engine.Session) (data T, err error) {
		if err := e.RefuseReadOnly(); err != nil {
			return data, err
		}
		if s.Caller.Remote && !s.Caller.Admin {
			return data, fault.New(fault.Unauthorized, "over HTTP, only an admin's key can manage agents").
				Remedy("Ask someone with access to the repository to run: git tasks agent onboard NAME")
		}
		return use(s)
	})
}

// OnboardRequest is an agent to onboard.
type OnboardRequest struct {
	Name  string `json:"name" required:"true" jsonschema:"Letters, digits, dots, hyphens and underscores."`
	Owner string `json:"owner" jsonschema:"The person behind the agent."`
	Admin bool   `json:"admin" jsonschema:"Let the key onboard others."`
}

// OnboardOp describes Onboard.
var OnboardOp = op.New("agent_onboard", op.Adds, Onboard,
	"Add an agent and get its key, which is shown only once. Do this only when the user asks. Over HTTP it needs an admin's key.")

// Onboard adds an agent, and gives its key.
func Onboard(ctx context.Context, e engine.Engine, agent OnboardRequest) (engine.Reply[Issued], error) {
	return administer(ctx, e, func(s *engine.Session) (Issued, error) {
		agent, key, err := keyStore(s).Onboard(ctx, auth.Agent{Name: agent.Name, Owner: agent.Owner, Admin: agent.Admin}, s.Now)
		return issuedKey(s, agent, key), err
	})
}

// KeyRequest names the agent whose key is to change.
type KeyRequest struct {
	Name string `json:"name"`
}

// ReissueOp describes Reissue. It is for people, and so is not a tool.
var ReissueOp = op.New("agent_reissue", op.Overwrites, Reissue, "Replace an agent's key.")

// Reissue replaces an agent's key, and brings back one that was revoked.
func Reissue(ctx context.Context, e engine.Engine, req KeyRequest) (engine.Reply[Issued], error) {
	return administer(ctx, e, func(s *engine.Session) (Issued, error) {
		agent, key, err := keyStore(s).Reissue(ctx, req.Name, s.Now)
		return issuedKey(s, agent, key), err
	})
}

func issuedKey(s *engine.Session, agent auth.Agent, key string) Issued {
	s.Advise("This is the only key of %s, and it is not shown again. Keep it out of tasks and commits.", agent.Name)
	s.Advise("Send it as a bearer token over HTTP, or set it as GIT_TASKS_KEY.")
	return Issued{Identity: viewIdentity(agent), Key: key}
}

// RevokeOp describes Revoke. It is for people, and so is not a tool.
var RevokeOp = op.New("agent_revoke", op.Overwrites, Revoke, "End an agent's key.")

// Revoke ends an agent's key. Its claims stay.
func Revoke(ctx context.Context, e engine.Engine, req KeyRequest) (engine.Reply[Identity], error) {
	return administer(ctx, e, func(s *engine.Session) (Identity, error) {
		agent, err := keyStore(s).Revoke(ctx, req.Name, s.Now)
		if err != nil {
			return Identity{}, err
		}
		// The tasks are read only to give advice, so failing to read them must not fail the revocation.
		if tasks, err := e.LoadScope(s); err == nil {
			for _, held := range tasks.HeldTasks() {
				if held.Claim.Owner == agent.Name && !held.Claim.AwaitingMerge {
					s.Advise("%s still holds %s. To free it, run: git tasks release %[2]s --force", agent.Name, held.ID)
				}
			}
		}
		*s.Notes = engine.Notes{NextSteps: s.Notes.NextSteps}
		return viewIdentity(agent), nil
	})
}

// ListOp describes List.
var ListOp = op.New("agent_list", op.Reads, op.NoRequest(List),
	"List the agents that have a key or a claim, with their claims on every branch and when they were last active.")

// List lists by name those that were onboarded, and any other that holds a claim.
func List(ctx context.Context, e engine.Engine) (engine.Reply[[]Agent], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]Agent, error) {
		known, err := keyStore(s.Session).Agents()
		if err != nil {
			return nil, err
		}
		byName := map[string]*Agent{}
		for _, agent := range known {
			byName[agent.Name] = &Agent{Identity: viewIdentity(agent), Claims: []engine.Held{}}
		}
		for _, held := range s.HeldTasks() {
			name := held.Claim.Owner
			if byName[name] == nil && s.Claims.Of(held.ID).Agent {
				byName[name] = &Agent{Identity: Identity{Name: name, KeyStatus: KeyNone}}
			}
			if agent := byName[name]; agent != nil {
				agent.Claims = append(agent.Claims, held)
				agent.activeAt(held.Claim.Time)
			}
		}
		if err := findActivity(s, byName); err != nil {
			return nil, err
		}
		agents := make([]Agent, 0, len(byName))
		for _, agent := range byName {
			agents = append(agents, *agent)
		}
		slices.SortFunc(agents, func(a, b Agent) int {
			return strings.Compare(strings.ToLower(a.Name)+"\x00"+a.Name, strings.ToLower(b.Name)+"\x00"+b.Name)
		})
		if len(agents) == 0 {
			s.Advise("No agent has a key or a claim. Make a key with %s.", s.CommandHint("agent onboard NAME"))
		}
		s.Notes.Total = new(len(agents))
		return agents, nil
	})
}

func (a *Agent) activeAt(moment time.Time) {
	if a.LastActive == nil || moment.After(*a.LastActive) {
		a.LastActive = new(moment.UTC())
	}
}

// SetPassword sets or replaces the dashboard's password.
func SetPassword(ctx context.Context, e engine.Engine, password string) (engine.Reply[struct{}], error) {
	return administer(ctx, e, func(s *engine.Session) (struct{}, error) {
		return struct{}{}, keyStore(s).SetPassword(ctx, password, s.Now)
	})
}

// Gate checks credentials for a server. It runs no git, so a stranger's request
// costs little, and it caches nothing, so a revocation counts at once.
type Gate struct{ keys auth.Store }

// OpenGate opens the repository's gate. A server does that once.
func OpenGate(ctx context.Context, e engine.Engine) (Gate, error) {
	e.Key = ""
	reply, err := engine.WithSession(ctx, e, func(s *engine.Session) (Gate, error) { return Gate{keys: keyStore(s)}, nil })
	return reply.Data, err
}

// Authenticate gives the remote caller that owns a key. An empty key is refused.
func (g Gate) Authenticate(key string) (engine.Caller, error) {
	agent, err := g.keys.Verify(key)
	if err != nil {
		return engine.Caller{}, err
	}
	return engine.Caller{Name: agent.Name, Owner: agent.Owner, Admin: agent.Admin, Agent: true, Remote: true}, nil
}

// CheckPassword returns nil for the dashboard's password. It is slow by design.
func (g Gate) CheckPassword(password string) error { return g.keys.CheckPassword(password) }

// PasswordSet is when the password was last set, or the zero time if there is none.
func (g Gate) PasswordSet() (time.Time, error) { return g.keys.PasswordSet() }

// Sessions opens the record of who has signed in to the dashboard.
func (g Gate) Sessions() *auth.Sessions { return g.keys.Sessions() }
