package shared

import (
	"context"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/config"
	"gittasks/internal/task"
)

// Detect gives the backend of a clone whose checkout or default branch says
// that the backlog is shared, and nil for any other.
func Detect(ctx context.Context, repo *gitstore.Repo) (*Backend, error) {
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if name := SettingsAt(ctx, repo, head).Shared; name != "" {
		return &Backend{Repo: repo, Branch: name}, nil
	}
	name, err := sharedOnDefault(ctx, repo, head)
	if err != nil || name == "" {
		return nil, err
	}
	// The commit that ends sharing may be waiting in a pull request, and this may be its branch.
	b := &Backend{Repo: repo, Branch: name}
	if closed, err := b.isClosed(ctx); err != nil || closed {
		return nil, err
	}
	return b, nil
}

// SettingsAt reads config.yml at a place. One that is absent or cannot be read
// gives the defaults, and loading the store there says what is wrong with it.
func SettingsAt(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) config.Config {
	data, err := repo.Snapshot(place).Read(ctx, task.ConfigPath, task.MaxFileBytes)
	if err != nil && place.Worktree != "" { // A sparse checkout may hide it.
		data, _ = repo.Snapshot(gitstore.Place{Commit: place.Commit}).Read(ctx, task.ConfigPath, task.MaxFileBytes)
	}
	settings, _, _ := config.Parse(data)
	return settings
}

// sharedOnDefault gives the branch that the default branch, local or fetched, names. It reads
// only the trees that judging the claims reads anyway, unless config.yml differs there.
func sharedOnDefault(ctx context.Context, repo *gitstore.Repo, head gitstore.Place) (string, error) {
	tips, err := DefaultTips(ctx, repo)
	if err != nil {
		return "", err
	}
	for _, tip := range tips {
		if tip == head.Commit {
			continue
		}
		changes, err := repo.CachedChanges(ctx, head.Commit, tip, task.Dir)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(changes, func(c gitstore.FileChange) bool { return c.Path == task.ConfigPath }) {
			continue
		}
		if name := SettingsAt(ctx, repo, gitstore.Place{Commit: tip}).Shared; name != "" {
			return name, nil
		}
	}
	return "", nil
}

// DefaultTips gives the tips of the default branch: the local one, and then each remote's.
func DefaultTips(ctx context.Context, repo *gitstore.Repo) ([]string, error) {
	name, err := repo.DefaultBranch(ctx)
	if err != nil || name == "" {
		return nil, err
	}
	refs, err := repo.Refs(ctx, "refs/heads/"+name, "refs/remotes/")
	var tips []string
	for _, ref := range refs {
		rest, tracking := strings.CutPrefix(ref.Name, "refs/remotes/")
		if _, short, _ := strings.Cut(rest, "/"); tracking && short == name || ref.Name == "refs/heads/"+name {
			tips = task.With(tips, ref.Hash)
		}
	}
	return tips, err
}

// SharedTips gives those of the default branch's tips that say the backlog is shared.
func SharedTips(ctx context.Context, repo *gitstore.Repo) ([]string, error) {
	tips, err := DefaultTips(ctx, repo)
	return slices.DeleteFunc(tips, func(tip string) bool { return SettingsAt(ctx, repo, gitstore.Place{Commit: tip}).Shared == "" }), err
}
