package gitstore

import (
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// HooksDir is the folder from which git runs this checkout's hooks.
func (r *Repo) HooksDir() string { return r.HooksDirFrom(cmp.Or(r.root, r.gitDir)) }

// HooksDirFrom is HooksDir, with a relative setting taken from another checkout's top.
func (r *Repo) HooksDirFrom(top string) string {
	switch dir := r.Config("core.hooksPath"); {
	case dir == "":
		return filepath.Join(r.commonDir, "hooks")
	case strings.HasPrefix(dir, "~/"):
		home, _ := os.UserHomeDir()
		return filepath.Join(home, dir[2:])
	case filepath.IsAbs(dir) || os.IsPathSeparator(dir[0]) || dir[0] == '~' || dir[0] == '%':
		return filepath.Clean(dir)
	default:
		return filepath.Join(top, dir)
	}
}

// Rebasing reports whether this checkout is in the middle of a rebase.
func (r *Repo) Rebasing() bool {
	return fspath.Exists(filepath.Join(r.gitDir, "rebase-merge")) || fspath.Exists(filepath.Join(r.gitDir, "rebase-apply"))
}

// MergeDriverOf is the merge driver that the attributes name for a path.
func (r *Repo) MergeDriverOf(ctx context.Context, path string) (string, error) {
	records, err := r.Git("check-attr", "-z", "merge", "--", path).Records(ctx)
	if len(records) < 3 {
		return "", err
	}
	return records[2], nil
}

// StagedPaths lists the files below dir in the index that git handed the pre-commit hook.
func (r *Repo) StagedPaths(ctx context.Context, dir string) ([]string, error) {
	return r.Git("ls-files", "-z", "--deduplicate").WithPaths(dir).WithIndex(r.hookIndex()).Records(ctx)
}

// Revisions yields, the newest first, the commits that changed a file, on any
// branch or in any reflog.
func (r *Repo) Revisions(ctx context.Context, path string) iter.Seq2[Commit, error] {
	return r.log(ctx, []string{"--all", "--reflog", "--date-order", "--full-history", "--no-follow", "--root",
		"-c", "--raw", "--no-abbrev", "--no-renames"}, []string{path})
}

// Summary reads the commit that a revision names, without its Files.
func (r *Repo) Summary(ctx context.Context, rev string) (Commit, error) {
	for commit, err := range r.log(ctx, []string{"-1", "--end-of-options", rev}, nil) {
		return commit, err
	}
	return Commit{}, fault.New(fault.NotFound, "%s is not a commit", rev)
}
