// Package branches is the backend that keeps tasks in the code's own branches.
// Each branch has its own copy, and a change is a commit on the tag's branch.
package branches

import (
	"context"
	"time"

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

// Backend implements backend.Backend, whose methods have the documentation.
type Backend struct{ Repo *gitstore.Repo }

func (b Backend) Snapshot(ctx context.Context, name, at string) (tags.Tag, *store.Snapshot, error) {
	if at != "" {
		return tags.At(ctx, b.Repo, name, at)
	}
	return tags.Resolve(ctx, b.Repo, name)
}

// Workspace puts the work on the branch that has the task.
func (b Backend) Workspace(tag tags.Tag) claims.Workspace {
	return claims.Workspace{Place: tag.Place, Caller: b.Repo.Root()}
}

func (b Backend) Claims(ctx context.Context, tag tags.Tag, tasks *store.Snapshot, now time.Time) (*claims.Set, error) {
	return claims.Load(ctx, b.Repo, tag.Place, tasks, now)
}

// CheckWritable refuses a protected branch.
func (b Backend) CheckWritable(ctx context.Context, tag tags.Tag, settings config.Config) error {
	if settings.Shared != "" {
		return fault.New(fault.Conflict, "%s keeps its tasks in the shared backlog, which this checkout does not use", tag.Name).
			Remedy("Check that branch out, or merge the commit that shares the backlog, and try again.")
	}
	if !tags.Match(settings.Protected, tag.Place.Branch) {
		return nil
	}
	refusal := fault.New(fault.Protected, "the branch %s is protected by %s", tag.Place.Branch, task.ConfigPath).
		Remedy("Work on a new branch: git switch -c NAME").
		Remedy("Or aim the change at another branch with tag (--tag NAME).")
	worktrees, _ := b.Repo.Worktrees(ctx) // only for advice
	for _, worktree := range worktrees {
		if worktree.Branch != "" && !tags.Match(settings.Protected, worktree.Branch) {
			refusal = refusal.Remedy("Or pass %s, which has %s checked out, as project_root (-C).", worktree.Dir, worktree.Branch)
		}
	}
	return refusal
}

// Prepare counts a commit on a branch as a sign of life for that branch's claims.
func (b Backend) Prepare(ctx context.Context, c backend.Change) (gitstore.Change, error) {
	if len(c.Edits) > 0 {
		if err := b.CheckWritable(ctx, c.Tag, c.Config); err != nil {
			return gitstore.Change{}, err
		}
		c.Claims.Renew(c.Tag.Place, c.Now)
	}
	edits, err := b.withEarlierVersions(ctx, c.Tag.Place, c.Edits)
	if err != nil {
		return gitstore.Change{}, err
	}
	return gitstore.Change{
		Place: c.Tag.Place, NewBranch: c.NewBranch, Dir: task.Dir, Edits: edits, Refs: c.Claims.Edits(), Identity: taskID,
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

// prepared makes a plan give what is to be written.
func (b Backend) prepared(ctx context.Context, plan backend.Plan) write.Plan {
	return func() (gitstore.Change, error) {
		planned, err := plan()
		if err != nil {
			return gitstore.Change{}, err
		}
		return b.Prepare(ctx, planned)
	}
}

func (b Backend) Rehearse(ctx context.Context, plan backend.Plan) error {
	return write.Rehearse(ctx, b.Repo, b.prepared(ctx, plan))
}
