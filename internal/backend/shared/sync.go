package shared

import (
	"context"
	"errors"
	"slices"
	"time"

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
	if errors.Is(failure, replica.ErrClosed) {
		return synced, nil
	}
	return synced, failure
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
func subjects(paths []string) (names []string) {
	for _, file := range paths {
		if id := task.Locate(file).ID; id != "" {
			file = id
		}
		names = append(names, file)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
