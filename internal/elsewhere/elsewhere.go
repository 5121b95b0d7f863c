// Package elsewhere finds what other branches know of the tasks at one place: what the default branch has
// changed since the two parted, and what fetched branches have under way. It works from the differences between
// trees and commits, so its cost follows how far branches have drifted apart, and not the size of the store.
//
// It may import store, gitstore, task and atomicfile. It writes only its caches.
package elsewhere

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/task"
)

// Tip is where a branch stands.
type Tip struct {
	// Remote is "" for a local branch.
	Remote, Branch, Commit string
}

// Name is the name that git knows the tip by, such as main or origin/main.
func (t Tip) Name() string { return strings.TrimPrefix(t.Remote+"/"+t.Branch, "/") }

// Commits gives the tips' commits, each once.
func Commits(tips []Tip) []string {
	var commits []string
	seen := make(map[string]bool, len(tips))
	for _, tip := range tips {
		if !seen[tip.Commit] {
			seen[tip.Commit], commits = true, append(commits, tip.Commit)
		}
	}
	return commits
}

// Branches is the tips of a repository, local ones first.
type Branches struct {
	// DefaultName is "" in a repository that has no default branch.
	DefaultName string
	// Default holds the default branch, here and on each remote. Local and Fetched hold the others.
	Default, Local, Fetched []Tip
}

// ReadBranches lists the local and remote-tracking branches.
func ReadBranches(ctx context.Context, repo *gitstore.Repo) (b Branches, err error) {
	if b.DefaultName, err = repo.DefaultBranch(ctx); err != nil {
		return b, err
	}
	refs, err := repo.Refs(ctx, "refs/heads/", "refs/remotes/")
	for _, ref := range refs {
		tip, group := Tip{Branch: strings.TrimPrefix(ref.Name, "refs/heads/"), Commit: ref.Hash}, &b.Local
		if rest, tracking := strings.CutPrefix(ref.Name, "refs/remotes/"); tracking {
			tip.Remote, tip.Branch, _ = strings.Cut(rest, "/")
			group = &b.Fetched
		}
		if tip.Branch == b.DefaultName && tip.Branch != "" {
			group = &b.Default
		}
		*group = append(*group, tip)
	}
	return b, err
}

// DefaultTips gives the Default of ReadBranches, without listing the other branches.
func DefaultTips(ctx context.Context, repo *gitstore.Repo) (tips []Tip, err error) {
	name, err := repo.DefaultBranch(ctx)
	if err != nil || name == "" {
		return nil, err
	}
	for _, remote := range append([]string{""}, repo.Remotes()...) {
		ref := "refs/remotes/" + remote + "/" + name
		if remote == "" {
			ref = "refs/heads/" + name
		}
		commit, err := repo.RefValue(ctx, ref)
		if err != nil {
			return nil, err
		}
		if commit != "" {
			tips = append(tips, Tip{remote, name, commit})
		}
	}
	return tips, nil
}

// statusIn gives the status in a blob of a task's file, or "" if it is absent or broken.
func statusIn(ctx context.Context, repo *gitstore.Repo, file, blob string) (task.Status, error) {
	meta, err := metaIn(ctx, repo, file, blob)
	return meta.Status, err
}

func metaIn(ctx context.Context, repo *gitstore.Repo, file, blob string) (task.Meta, error) {
	if blob == "" {
		return task.Meta{}, nil
	}
	data, err := repo.Blobs(ctx, blob)
	if err != nil {
		return task.Meta{}, err
	}
	if t, err := task.Parse(file, data[0]); err == nil {
		return t.Meta, nil
	}
	return task.Meta{}, nil
}

// cachePath is in the store's cache folder, which removes the files that fall out of use.
func cachePath(repo *gitstore.Repo, name string) string {
	return filepath.Join(repo.StateDir(), "cache", name+"-v1.json")
}

// saveCache only logs a failure, which makes the next read slower and nothing else.
func saveCache(repo *gitstore.Repo, name string, value any) {
	if err := atomicfile.WriteJSON(cachePath(repo, name), value, 0o666); err != nil {
		slog.Debug("the cache was not written", "name", name, "error", err)
	}
}
