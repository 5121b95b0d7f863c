// Package shared is the backend that keeps the backlog on a branch of its own,
// which every checkout uses and a remote keeps in step. docs/shared.md describes it.
//
// A tag's Place is that branch, and its Work is the code branch of the caller.
package shared

import (
	"context"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/backend"
	"gittasks/internal/claims"
	"gittasks/internal/config"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// DefaultBranch is the backlog's branch, unless another was chosen.
const DefaultBranch = "tasks"

// Backend implements backend.Backend, whose methods have the documentation.
// Like its Repo, it serves one call.
type Backend struct {
	Repo *gitstore.Repo
	// Branch is the name of the backlog's branch, here and on the remote.
	Branch string
	// Describe words a commit that no operation asked for: a record, or news of the default branch.
	Describe func(prefix, action, author string, tasks []task.Meta) string

	// planning is set while a plan runs under the store's lock, where nothing may use the network.
	planning  bool
	network   // what remote.go keeps during the call
	recording // and what records.go does
}

func (b *Backend) Snapshot(ctx context.Context, name, at string) (tags.Tag, *store.Snapshot, error) {
	var warnings []string
	if !b.planning {
		var err error
		if warnings, err = b.beforeRead(ctx); err != nil {
			return tags.Tag{}, nil, err
		}
	}
	backlog, err := b.loadWithNews(ctx)
	if err != nil {
		return tags.Tag{}, nil, err
	}
	if at != "" {
		return backlog.At(ctx, name, at)
	}
	tag, err := backlog.Resolve(ctx, name)
	if err == nil {
		err = b.locateCode(ctx, tag.Work, backlog.Tasks)
	}
	if backlog.Tasks.Config.Closed {
		warnings = append(warnings, Explain(b.closedRefusal()))
	} else if err == nil && !b.planning {
		warnings = append(warnings, b.pendingWarnings(ctx, tag.Work, tag.Place)...)
	}
	backlog.Tasks.Warnings = append(backlog.Tasks.Warnings, warnings...)
	return tag, backlog.Tasks, err
}

// load reads the local backlog: the files of a worktree that has it checked out, or else its tip.
func (b *Backend) load(ctx context.Context) (tags.Backlog, error) {
	place, exists, err := b.Repo.Branch(ctx, b.Branch)
	if err != nil {
		return tags.Backlog{}, err
	}
	if !exists {
		return tags.Backlog{}, b.absent()
	}
	tasks, err := store.Load(ctx, b.Repo, place)
	if err == nil && !tasks.Exists() {
		err = fault.New(fault.Conflict, "the backlog is shared on the branch %s, but the local branch of that name holds something else", b.Branch).
			Remedy("Rename it: git branch -m %s NEW-NAME", b.Branch)
	}
	return tags.Backlog{Repo: b.Repo, Place: place, Tasks: tasks}, err
}

// Workspace puts the work on the tag's code branch.
func (b *Backend) Workspace(tag tags.Tag) claims.Workspace {
	return claims.Workspace{Place: tag.Work, Caller: b.Repo.Root()}
}

// CheckWritable knows no protected branch, since no change is a commit on one.
func (b *Backend) CheckWritable(_ context.Context, _ tags.Tag, settings config.Config) error {
	if settings.Closed {
		return b.closedRefusal()
	}
	return nil
}

func (b *Backend) Prepare(ctx context.Context, c backend.Change) (gitstore.Change, error) {
	if len(c.Edits) > 0 {
		if err := b.CheckWritable(ctx, c.Tag, c.Config); err != nil {
			return gitstore.Change{}, err
		}
		b.renewClaims(c)
	}
	return gitstore.Change{
		Place: c.Tag.Place, Dir: task.Dir, Edits: c.Edits, Refs: c.Claims.Edits(), Identity: taskID,
		Message: c.Message, HandEditMessage: c.HandEditMessage, Author: c.Author,
	}, nil
}

// taskID gives the folded ID of a live or deleted task's file, and "" for any other.
func taskID(file string) string {
	if place := task.Locate(file); place.Kind == task.TaskFile || place.Kind == task.DeletedFile {
		return task.Fold(place.ID)
	}
	return ""
}

// run runs a plan under the store's lock, so its snapshot leaves the network alone.
func (b *Backend) run(plan backend.Plan) (backend.Change, error) {
	b.planning, b.unwritten = true, nil
	defer func() { b.planning = false }()
	planned, err := plan()
	if err != nil {
		return planned, err
	}
	return planned, b.recordFirst(planned)
}

// prepared makes a plan give what is to be written.
func (b *Backend) prepared(ctx context.Context, plan backend.Plan) write.Plan {
	return func() (gitstore.Change, error) {
		planned, err := b.run(plan)
		if err != nil {
			return gitstore.Change{}, err
		}
		return b.Prepare(ctx, planned)
	}
}

func (b *Backend) Rehearse(ctx context.Context, plan backend.Plan) error {
	if _, err := b.beforeRead(ctx); err != nil {
		return err
	}
	return write.Rehearse(ctx, b.Repo, b.prepared(ctx, func() (backend.Change, error) {
		defer func() { b.unwritten = nil }() // A rehearsal writes no record.
		return plan()
	}))
}
