package shared

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/remote"
	"gittasks/internal/backend"
	"gittasks/internal/backend/shared/replica"
	"gittasks/internal/task"
)

// Sync also fetches the code branches, where the records of finished tasks are.
func (b *Backend) Sync(ctx context.Context, now time.Time) (synced backend.Synced, err error) {
	r, err := b.replica(ctx)
	if err != nil || r.Remote == "" {
		return synced, err
	}
	err = b.explain(ctx, func(ctx context.Context) error {
		exchange := b.exchange()
		defer exchange.Close()
		return exchange.Fetch(ctx, now)
	})
	if exists, _ := r.Exists(ctx); err == nil && !exists {
		err = b.absent()
	}
	if err != nil {
		return synced, err
	}
	b.refreshed = true
	_, failure := b.publish(ctx)
	if synced.Branches, err = remote.FetchBranches(ctx, b.Repo, r.Remote); err != nil {
		synced.Warnings = append(synced.Warnings, "the code branches were not fetched: "+r.Explain(err))
	}
	synced.Branches = slices.DeleteFunc(synced.Branches, func(name string) bool { return name == r.Remote+"/"+b.Branch })
	synced.Remote, synced.Received, synced.Sent = r.Remote, subjects(r.Received), subjects(r.Sent)
	synced.Warnings = append(synced.Warnings, r.Collisions...)
	synced.Warnings = append(synced.Warnings, b.uncommittedWarnings(ctx)...)
	if errors.Is(failure, replica.ErrClosed) {
		synced.Warnings = append(synced.Warnings, Explain(b.closedRefusal()))
		return synced, nil
	}
	return synced, failure
}

// uncommittedWarnings names the hand edits in a worktree of the backlog. Reads here show them, but only commits are sent.
func (b *Backend) uncommittedWarnings(ctx context.Context) []string {
	place, _, err := b.Repo.Branch(ctx, b.Branch)
	if err != nil || place.Worktree == "" {
		return nil
	}
	var edited []string
	err = b.Repo.InWorktree(ctx, place.Worktree, func(there *gitstore.Repo) error {
		paths, err := there.Uncommitted(ctx, task.Dir)
		edited = subjects(paths)
		return err
	})
	if err != nil || len(edited) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("hand edits to %s are not sent: commit them in %s, and sync again", task.Few(edited), place.Worktree)}
}

func (b *Backend) Send(ctx context.Context) ([]string, error) {
	name, err := b.publish(ctx)
	if name == "" {
		return nil, err
	}
	if errors.Is(err, replica.ErrClosed) {
		err = nil
	}
	return subjects(b.opened.Sent), err
}

// Adopt follows a remote branch that was rewritten, and keeps the unpushed
// changes. It gives the ref that keeps the old backlog, or "" if there was no need.
func (b *Backend) Adopt(ctx context.Context) (kept string, err error) {
	err = b.withMirror(ctx, func(ctx context.Context, mirror replica.Mirror) (err error) {
		kept, err = b.opened.Adopt(ctx, mirror)
		return err
	})
	return kept, err
}

// subjects names what some changed files are about: a task by its ID, and anything else by its path.
// It leaves out hidden files, and the marks that record what was carried over.
func subjects(paths []string) (names []string) {
	for _, file := range paths {
		if path.Dir(file) == task.TakenDir || strings.HasPrefix(path.Base(file), ".") {
			continue
		}
		if id := task.Locate(file).ID; id != "" {
			file = id
		}
		names = append(names, file)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
