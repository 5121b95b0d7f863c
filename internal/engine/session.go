package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/auth"
	"gittasks/internal/backend"
	"gittasks/internal/backend/branches"
	"gittasks/internal/backend/shared"
	"gittasks/internal/conversation"
	"gittasks/internal/store"
)

// ProjectName is the configured name, or else the name of the repository's folder. The folder's name is never
// stored, so that stores made in two clones are identical and merge cleanly.
func (s *Session) ProjectName(tasks *store.Snapshot) string {
	folder := strings.TrimSuffix(s.Repo.CommonDir(), ".git")
	return cmp.Or(tasks.Config.Name, filepath.Base(folder))
}

// Session is one call's repository and caller.
type Session struct {
	Ctx     context.Context
	Repo    *gitstore.Repo
	Backend backend.Backend
	Caller  Caller
	Now     time.Time
	Notes   *Notes

	party conversation.Party
}

// WithSession runs an operation that needs no tasks.
func WithSession[T any](ctx context.Context, e Engine, use func(*Session) (T, error)) (Reply[T], error) {
	repo, err := gitstore.Open(ctx, e.Dir)
	if err != nil {
		return Reply[T]{}, err
	}
	defer repo.Close()
	return WithRepo(ctx, e, repo, use)
}

// WithRepo is WithSession in a repository that the caller has opened.
func WithRepo[T any](ctx context.Context, e Engine, repo *gitstore.Repo, use func(*Session) (T, error)) (Reply[T], error) {
	caller, err := e.identify(repo)
	if err != nil {
		return Reply[T]{}, err
	}
	var party conversation.Party
	if caller.Origin != nil {
		party = caller.Origin.Resolve(conversation.Place{StateDir: repo.StateDir(), Worktree: repo.Root()}, caller.Name)
		caller.Name, caller.Agent = party.Name, caller.Agent || party.Name != ""
	}
	caller.Name = cmp.Or(caller.Name, shortName(repo.UserName()), "git-tasks")
	storage, err := chooseBackend(ctx, repo, e.Pusher)
	if err != nil {
		return Reply[T]{}, err
	}
	s := &Session{Ctx: ctx, Repo: repo, Backend: storage, Caller: caller, Now: e.Now(), Notes: &Notes{}, party: party}
	data, err := use(s)
	if err != nil {
		return Reply[T]{}, err
	}
	return Reply[T]{OK: true, Data: data, Notes: *s.Notes}, nil
}

// chooseBackend is the one place that asks where a repository keeps its tasks.
func chooseBackend(ctx context.Context, repo *gitstore.Repo, pusher *Pusher) (backend.Backend, error) {
	backlog, err := shared.Detect(ctx, repo)
	if backlog == nil {
		return branches.Backend{Repo: repo}, err
	}
	backlog.Pusher = pusher
	backlog.Describe = describeTasks
	return backlog, nil
}

func (e Engine) Now() time.Time {
	clock := e.Clock
	if clock == nil {
		clock = time.Now
	}
	return clock().UTC().Truncate(time.Second)
}

func (e Engine) identify(repo *gitstore.Repo) (Caller, error) {
	caller := e.Caller
	if e.Key != "" {
		agent, err := auth.Open(repo.StateDir()).Verify(e.Key)
		if err != nil {
			return Caller{}, err
		}
		caller.Name, caller.Owner, caller.Admin, caller.Agent = agent.Name, agent.Owner, agent.Admin, true
	}
	caller.Name, caller.Owner = shortName(caller.Name), shortName(caller.Owner)
	return caller, nil
}

// commitAuthor is nil for git's user, and for an agent, which is named in a trailer.
// A person who has signed in to a server is the author of their own commits.
func (s *Session) commitAuthor() []string {
	c := s.Caller
	if c.Agent || !c.Remote || c.Email == "" && c.Name == shortName(s.Repo.UserName()) {
		return nil
	}
	return gitstore.AuthorVariables(c.Name, c.Email)
}

// shortName fits a name into trailers and headings, where it must stay on one short line.
func shortName(name string) string {
	const longest = 80
	return Truncate(OneLine(name), longest)
}
