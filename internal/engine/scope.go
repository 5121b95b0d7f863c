package engine

import (
	"context"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/claims"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// Scope is the current tag, as one call sees it.
type Scope struct {
	*Session
	Tag      tags.Tag
	Store    *store.Snapshot
	Claims   *claims.Set
	namedTag string // the tag, as the caller named it
	// storeDeleted is set if the worktree lacks a store that its commit has.
	storeDeleted bool

	// ReportsProblems is set by an operation whose data is the problems themselves.
	ReportsProblems bool
}

// View runs an operation that changes nothing.
func View[T any](ctx context.Context, e Engine, use func(*Scope) (T, error)) (Reply[T], error) {
	if e.shared != nil && e.At == "" {
		return readTogether(e, use)
	}
	return WithSession(ctx, e, func(session *Session) (data T, err error) {
		s, err := e.LoadScope(session)
		if err != nil {
			return data, err
		}
		go s.Store.Problems() // They are found once, so the warnings below need not wait for that.
		if data, err = use(s); err != nil {
			return data, err
		}
		s.addReadWarnings()
		return data, nil
	})
}

// addReadWarnings gives the warnings that go with every read.
func (s *Scope) addReadWarnings() {
	if write.Interrupted(s.Repo) {
		s.Warn("a change was interrupted; the next change will finish or discard it")
	}
	if s.storeDeleted {
		s.Warn("%s has been deleted; `git checkout HEAD -- %[1]s` at the top of the worktree brings it back", task.Dir)
	}
	s.warnOfLosses()
	s.warnOfProblems()
}

// ResolveTag works out the current tag, afresh, and loads its store.
func (e Engine) ResolveTag(s *Session) (tags.Tag, *store.Snapshot, error) {
	name, err := e.ChosenTag(s)
	if err != nil {
		return tags.Tag{}, nil, err
	}
	tag, tasks, err := s.Backend.Snapshot(s.Ctx, name, e.At)
	if name != e.Tag && fault.Is(err, fault.NotFound) {
		s.Warn("the pinned tag %s is not there, so the branch's own tag is used; clear the pin with %s", name, s.CommandHint("tag use --clear"))
		return s.Backend.Snapshot(s.Ctx, "", e.At)
	}
	return tag, tasks, err
}

// ChosenTag gives the tag that was named or pinned, or "".
func (e Engine) ChosenTag(s *Session) (string, error) {
	if e.Tag != "" {
		return e.Tag, nil
	}
	return tags.Pinned(s.Ctx, s.Repo, e.Pin)
}

// LoadScope loads the current tag and the claims.
func (e Engine) LoadScope(session *Session) (s *Scope, err error) {
	s = &Scope{Session: session, Claims: &claims.Set{}, namedTag: e.Tag}
	if s.Tag, s.Store, err = e.ResolveTag(session); err != nil {
		return nil, err
	}
	if !s.Store.Exists() && s.Tag.Place.Worktree != "" {
		_, absent := s.Repo.Snapshot(gitstore.Place{Commit: s.Tag.Place.Commit}).Read(s.Ctx, task.ConfigPath, task.MaxFileBytes)
		s.storeDeleted = absent == nil
	}
	if e.At == "" { // Claims have no history, and a past revision shows deferrals as they were.
		s.Store = s.Store.On(s.Today())
		if s.Claims, err = s.loadClaims(s.Tag, s.Store); err != nil {
			return nil, err
		}
	}
	for _, warning := range s.Claims.Warnings {
		s.Warn("%s", warning)
	}
	s.Notes.Tag, s.Notes.Branch, s.Notes.Commit = s.Tag.Name, s.Tag.Place.Branch, s.Tag.Place.Commit
	return s, nil
}

// CommandHint adds --tag if the caller passed one. Without it, a command copied from the advice would act on
// another branch or list.
func (s *Scope) CommandHint(command string) string {
	if s.namedTag != "" && !strings.HasPrefix(command, "tag ") {
		command += " --tag " + s.namedTag
	}
	return s.Session.CommandHint(command)
}

// Workspace says where the caller works on the scope's tasks.
func (s *Scope) Workspace() claims.Workspace { return s.Backend.Workspace(s.Tag) }

// Find resolves the task that a call is about, and names its tag in the reply.
func (s *Scope) Find(ref string) (*task.Node, error) {
	n, err := s.Store.Find(ref, s.Tag.List)
	if err == nil && n.List != s.Tag.List {
		s.Notes.Tag = s.Tag.NameOf(n.List)
	}
	return n, err
}

// FindRelated resolves a task that an argument refers to, such as a parent.
func (s *Scope) FindRelated(ref, field string) (*task.Node, error) {
	n, err := s.Store.Find(ref, s.Tag.List)
	if err != nil {
		return nil, fault.From(err).On(field)
	}
	return n, nil
}

// Load is Find, and reads the whole task.
func (s *Scope) Load(ref string) (task.Task, error) {
	t, err := s.Store.FindTask(s.Ctx, ref, s.Tag.List)
	if err == nil && t.List != s.Tag.List {
		s.Notes.Tag = s.Tag.NameOf(t.List)
	}
	return t, err
}

// Comments reads the comments in a folder, and warns of those that cannot be read.
func (s *Scope) Comments(dir string) ([]store.Comment, error) {
	comments, warnings, err := s.Store.Comments(s.Ctx, dir)
	for _, warning := range warnings {
		s.Warn("%s", warning)
	}
	return comments, err
}

// warnOfProblems names broken files, and what merges and hand edits left wrong.
func (s *Scope) warnOfProblems() {
	const maxBroken, maxOthers, maxDoubts = 20, 5, 3
	for _, warning := range s.Store.Warnings {
		s.Warn("%s", warning)
	}
	if s.ReportsProblems {
		return
	}
	broken, others, doubts, unlisted := 0, 0, 0, 0
	var odd []string
	for _, problem := range s.Store.Problems() {
		switch {
		case problem.Kind == task.ActiveChild:
			if s.Store.Graph().Get(problem.ID).List == s.Tag.List {
				odd = append(odd, problem.ID)
			}
		case problem.Kind == task.BrokenFile && broken < maxBroken:
			broken++
			s.Warn("%s", problem.Message)
		case !problem.Fault() && doubts < maxDoubts:
			doubts++
			s.Warn("%s", problem.Message)
		case problem.Mendable() && others < maxOthers:
			others++
			s.Warn("%s", problem.Message)
		default:
			unlisted++
		}
	}
	if unlisted > 0 {
		s.Warn("and %s more; %s lists them all", Count(unlisted, "problem"), s.CommandHint("check"))
	}
	if len(odd) > 0 {
		s.Warn("active beneath a finished parent, and so never ready: %s", task.Few(odd))
	}
}

// ForTag gives the scope of another tag within the same call.
func (s *Scope) ForTag(tag tags.Tag, tasks *store.Snapshot) (*Scope, error) {
	there := &Scope{Session: s.Session, Tag: tag, Store: tasks, Claims: s.Claims}
	if tasks == s.Store {
		return there, nil
	}
	var err error
	there.Store = tasks.On(s.Today())
	there.Claims, err = s.loadClaims(tag, there.Store)
	return there, err
}
