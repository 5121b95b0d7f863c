package branches

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore/remote"
	"gittasks/internal/backend"
	"gittasks/internal/claims"
	"gittasks/internal/task"
)

// Sync fetches. Tasks travel with the code here, so pushing them is left to the user.
func (b Backend) Sync(ctx context.Context, now time.Time) (synced backend.Synced, err error) {
	if len(b.Repo.Remotes()) == 0 {
		return synced, nil
	}
	if synced.Remote, err = claims.Remote(b.Repo); err != nil {
		return synced, err
	}
	before, err := b.tracking(ctx, synced.Remote)
	if err != nil {
		return synced, err
	}
	if synced.Branches, err = remote.FetchBranches(ctx, b.Repo, synced.Remote); err != nil {
		return synced, err
	}
	if err := b.FetchClaims(ctx, now); err != nil {
		return synced, err
	}
	after, err := b.tracking(ctx, synced.Remote)
	if err != nil {
		return synced, err
	}
	head, err := b.Repo.Head(ctx)
	if err != nil {
		return synced, err
	}
	synced.Upstream = synced.Remote + "/" + head.Branch
	if synced.Unpulled, err = b.unpulled(ctx, head.Commit, after[synced.Upstream]); err != nil {
		return synced, err
	}
	name, err := b.Repo.DefaultBranch(ctx)
	if name = synced.Remote + "/" + name; err != nil || after[name] == "" {
		return synced, err
	}
	synced.Received, err = b.changedTasks(ctx, before[name], after[name])
	return synced, err
}

// unpulled gives the tasks that a fetched tip has changed since it parted from ours, and that still differ.
func (b Backend) unpulled(ctx context.Context, ours, theirs string) ([]string, error) {
	if ours == "" || theirs == "" || ours == theirs {
		return nil, nil
	}
	base, err := b.Repo.MergeBase(ctx, ours, theirs)
	if err != nil {
		return nil, err
	}
	changed, err := b.changedTasks(ctx, base, theirs)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	differing, err := b.changedTasks(ctx, ours, theirs)
	same := task.Without(changed, differing...)
	return task.Without(changed, same...), err
}

func (b Backend) changedTasks(ctx context.Context, from, to string) (ids []string, err error) {
	changes, err := b.Repo.Changes(ctx, from, to, task.Dir)
	for _, change := range changes {
		if id := task.Locate(change.Path).ID; id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Send leaves pushing to the user, as Sync does.
func (b Backend) Send(context.Context) ([]string, error) { return nil, nil }

// tracking gives the tips of a remote's branches, by names such as origin/main.
func (b Backend) tracking(ctx context.Context, remote string) (map[string]string, error) {
	const remotes = "refs/remotes/"
	refs, err := b.Repo.Refs(ctx, remotes+remote+"/")
	tips := make(map[string]string, len(refs))
	for _, ref := range refs {
		tips[strings.TrimPrefix(ref.Name, remotes)] = ref.Hash
	}
	return tips, err
}
