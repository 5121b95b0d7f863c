// Package sharing moves tasks between the code's branches and a shared backlog:
// all of them when sharing begins or ends, and late changes on a sync.
//
// Tasks are always committed in their new place before they leave the old one,
// so an operation that is cut short loses nothing, and can be repeated.
package sharing

import (
	"cmp"
	"context"
	"slices"

	"gittasks/gitstore"
	"gittasks/gitstore/remote"
	"gittasks/gitstore/rewrite"
	"gittasks/internal/backend/shared"
	"gittasks/internal/backend/shared/replica"
	"gittasks/internal/config"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Request says how the backlog is shared.
type Request struct {
	Branch string
	Undo   bool
	// Name and Description are for a project that has no store yet.
	Name, Description string
}

// Shared is what Share did.
type Shared struct {
	Branch string `json:"branch"`
	Shared bool   `json:"shared"` // false once it is undone
	// Remote is where the branch was pushed, and null in a repository without one.
	Remote engine.Optional `json:"remote"`
	// Created is set when the backlog's branch was made or reopened.
	Created bool `json:"created"`
	// Tasks holds the IDs of the tasks that were carried from one place to the other.
	Tasks []string `json:"tasks"`
	// CodeBranch is the branch that got a commit, and null if none did.
	CodeBranch engine.Optional `json:"code_branch"`
}

// Share moves the tasks to a branch of their own, or back.
func Share(ctx context.Context, e engine.Engine, req Request) (engine.Reply[Shared], error) {
	return engine.WithSession(ctx, e, func(s *engine.Session) (Shared, error) {
		if err := e.RefuseReadOnly(); err != nil {
			return Shared{}, err
		}
		if e.At != "" {
			return Shared{}, fault.New(fault.ReadOnly, "a past revision cannot be shared").On("at").Remedy("Leave out --at.")
		}
		m, err := newMover(s, req)
		if err != nil {
			return Shared{}, err
		}
		if req.Undo {
			err = m.unshare()
		} else {
			err = m.share()
		}
		if err == nil {
			s.Notes.Branch = m.backlog.Branch
			s.Notes.Commit, err = s.Repo.RefValue(ctx, "refs/heads/"+m.backlog.Branch)
			m.advisePush()
		}
		m.Tasks = engine.NonNil(m.Tasks)
		return m.Shared, err
	})
}

// mover is one operation's state.
type mover struct {
	*engine.Session
	Shared
	backlog *shared.Backend
	// inUse is set if the clone was using the backlog already.
	inUse bool
	// fresh is the config.yml of a project that has none.
	fresh []byte
}

func newMover(s *engine.Session, req Request) (*mover, error) {
	m := &mover{Session: s, fresh: config.Render(req.Name, req.Description)}
	m.backlog, m.inUse = s.Backend.(*shared.Backend)
	switch {
	case m.inUse && req.Branch != "" && req.Branch != m.backlog.Branch:
		return nil, fault.New(fault.Conflict, "the backlog is shared on the branch %s already", m.backlog.Branch).On("branch").
			Remedy("To move it, run `git tasks share --undo` first.")
	case req.Branch != "" && !gitstore.ValidBranchName(req.Branch):
		return nil, fault.New(fault.Invalid, "git does not allow a branch named %q", req.Branch).On("branch").Remedy("Use letters, digits, '-', '_' and '/'.")
	case !m.inUse:
		m.backlog = &shared.Backend{Repo: s.Repo, Branch: cmp.Or(req.Branch, shared.DefaultBranch)}
	}
	m.Branch, m.Shared.Shared = m.backlog.Branch, !req.Undo
	return m, nil
}

func (m *mover) share() error {
	head, err := m.codeHead()
	if err != nil {
		return err
	}
	if err := m.findBacklog(head); err != nil {
		return err
	}
	if err := m.move(true); err != nil {
		return err
	}
	return m.takeInDefault()
}

// codeHead gives what is checked out, which must be code and not the backlog.
func (m *mover) codeHead() (gitstore.Place, error) {
	head, err := m.Repo.Head(m.Ctx)
	if err != nil {
		return head, err
	}
	if head.Branch == m.Branch && m.inUse {
		return head, fault.New(fault.Invalid, "this is the backlog's own branch").Remedy("Run it in a checkout of the code.")
	}
	if head.Branch == "" {
		return head, fault.New(fault.Invalid, "HEAD is detached, so there is no branch for the commit").Remedy("Make one with: git switch -c NAME")
	}
	return head, nil
}

// findBacklog brings in the backlog that the remote has already, and refuses a branch of its name that is something else.
func (m *mover) findBacklog(head gitstore.Place) error {
	trunk, err := m.Repo.DefaultBranch(m.Ctx)
	if err != nil {
		return err
	}
	local, exists, err := m.Repo.Branch(m.Ctx, m.Branch)
	if err != nil {
		return err
	}
	if m.Branch == trunk || m.Branch == head.Branch || exists && !m.isBacklog(local.Commit) {
		return m.nameTaken("the branch")
	}
	tip, err := m.backlog.RemoteTip(m.Ctx)
	switch {
	case err != nil:
		return fault.From(err).Remedy("Sharing begins on the remote, so try again when that can be reached.")
	case tip == "":
		return nil
	case !m.isBacklog(tip):
		return m.nameTaken("the remote's branch")
	}
	report, err := m.backlog.Sync(m.Ctx, m.Now)
	if !m.settingsAt(tip).Closed {
		m.warn(report.Warnings)
	}
	return err
}

func (m *mover) nameTaken(what string) error {
	return fault.New(fault.Conflict, "%s %s holds something other than a shared backlog", what, m.Branch).On("branch").
		Remedy("Choose another name with `git tasks share --branch NAME`.")
}

// isBacklog tells the backlog from a code branch, whose config.yml may name it too.
func (m *mover) isBacklog(commit string) bool {
	data, _ := m.Repo.Snapshot(gitstore.Place{Commit: commit}).Read(m.Ctx, task.ConfigPath, task.MaxFileBytes)
	return m.settingsAt(commit).Shared == m.Branch && !slices.Equal(data, config.Pointer(m.Branch))
}

func (m *mover) settingsAt(commit string) config.Config {
	return shared.SettingsAt(m.Ctx, m.Repo, gitstore.Place{Commit: commit})
}

// takeInDefault carries over what the default branch changed while the commit that shares
// the backlog waited to be merged. If it is still waiting, its branch is made to merge cleanly.
func (m *mover) takeInDefault() error {
	if copies, err := replica.Open(m.Ctx, m.Repo, m.Branch); err == nil && copies.Remote != "" && !copies.Offline {
		if _, err := remote.FetchBranches(m.Ctx, m.Repo, copies.Remote); err != nil {
			m.Warn("the default branch may have newer task changes, because it could not be fetched: %s", engine.OneLine(err.Error()))
		}
	}
	tips, err := shared.DefaultTips(m.Ctx, m.Repo)
	if err != nil {
		return err
	}
	for _, tip := range tips {
		last, err := m.beforeSharing(tip)
		if err != nil {
			return err
		}
		for _, commit := range task.With([]string{last}, tip) {
			if place := (gitstore.Place{Commit: commit}); commit != "" && m.backlog.HoldsTasks(m.Ctx, place) {
				if _, err := m.takeIn(place, nil); err != nil {
					return err
				}
			}
		}
	}
	if len(tips) == 0 {
		return nil
	}
	return m.mergeDefault(tips[len(tips)-1])
}

// beforeSharing gives the last commit of a branch that had the tasks itself, or "".
func (m *mover) beforeSharing(tip string) (string, error) {
	if m.settingsAt(tip).Shared == "" {
		return tip, nil
	}
	for commit, err := range m.Repo.Log(m.Ctx, gitstore.Walk{From: tip, FirstParent: true}) {
		if err != nil || m.settingsAt(commit.Hash).Shared == "" {
			return commit.Hash, err
		}
	}
	return "", nil
}

// mergeDefault merges the default branch into the branch that is to share it, if both have
// changed the store. Nothing else settles an edit there of a file that is removed here.
func (m *mover) mergeDefault(tip string) error {
	head, err := m.Repo.Head(m.Ctx)
	if err != nil {
		return err
	}
	if m.settingsAt(head.Commit).Shared == "" {
		if head, _, err = m.Repo.Branch(m.Ctx, shareBranch); err != nil {
			return err
		}
	}
	if m.settingsAt(head.Commit).Shared == "" || m.settingsAt(tip).Shared != "" {
		return nil
	}
	base, err := m.Repo.MergeBase(m.Ctx, head.Commit, tip)
	if err != nil || base == "" {
		return err
	}
	if changes, err := m.Repo.Changes(m.Ctx, base, tip, task.Dir); err != nil || len(changes) == 0 {
		return err
	}
	subject := engine.Subject(m.prefix(), "merge the default branch, whose task changes the backlog has")
	if err := rewrite.MergeKeeping(m.Ctx, m.Repo, head.Branch, tip, subject, task.Dir); err != nil {
		m.Warn("the default branch could not be merged into %s (%s); merge it yourself, and keep only config.yml in %s/", head.Branch, err, task.Dir)
		return nil
	}
	m.CodeBranch = engine.Optional(head.Branch)
	return nil
}

func (m *mover) advisePush() {
	switch trunk, _ := m.Repo.DefaultBranch(m.Ctx); {
	case m.CodeBranch == "" && m.Shared.Shared && !m.inUse:
		m.Advise("Clones do not use it until %s is merged into the default branch.", m.sideBranch())
	case m.CodeBranch == "":
	case m.Remote == "" && string(m.CodeBranch) == trunk:
	case m.Remote == "":
		m.Advise("Merge %s into the default branch, so that every branch follows it.", m.CodeBranch)
	case string(m.CodeBranch) == trunk:
		m.Advise("Push %s, so that every clone follows. If it takes only pull requests, open one from: git push %s HEAD:%s", trunk, m.Remote, m.sideBranch())
	default:
		m.Advise("Push %s and merge it into the default branch, so that every clone follows.", m.CodeBranch)
	}
}

// The branches that take the commit when the one that is checked out is protected.
const (
	shareBranch   = "share-tasks"
	unshareBranch = "unshare-tasks"
)

func (m *mover) sideBranch() string {
	if m.Shared.Shared {
		return shareBranch
	}
	return unshareBranch
}

// settings are the team's: the backlog's, or before there is one the checkout's.
func (m *mover) settings() config.Config {
	place, exists, _ := m.Repo.Branch(m.Ctx, m.Branch)
	if !exists {
		place, _ = m.Repo.Head(m.Ctx)
	}
	return shared.SettingsAt(m.Ctx, m.Repo, place)
}

func (m *mover) prefix() string { return m.settings().CommitPrefix }

func (m *mover) message(action, object string, ids ...string) *engine.Message {
	var message engine.Message
	message.Describe(action, object, ids...)
	return &message
}

func (m *mover) text(message *engine.Message) string { return message.Text(m.prefix(), m.Caller) }

func (m *mover) warn(warnings []string) {
	for _, warning := range warnings {
		m.Warn("%s", warning)
	}
}

// idsOf gives the tasks that some edits are about.
func idsOf(edits []gitstore.Edit) (ids []string) {
	for _, edit := range edits {
		if id := task.Locate(edit.Path).ID; id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
