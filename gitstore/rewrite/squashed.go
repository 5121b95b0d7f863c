package rewrite

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/gitstore"
)

// Incoming names the commit that the git command which started this process is bringing into HEAD.
// It is "" unless that is a merge of one commit, or a rebase, for which replayed is set.
func Incoming(repo *gitstore.Repo) (commit string, replayed bool) {
	var merged []string
	for _, variable := range os.Environ() {
		if rest, ok := strings.CutPrefix(variable, "GITHEAD_"); ok {
			hash, _, _ := strings.Cut(rest, "=")
			merged = append(merged, hash)
		}
	}
	if len(merged) == 1 {
		return merged[0], false
	}
	done, _ := os.ReadFile(filepath.Join(repo.GitDir(), "rebase-merge", "done")) // There is none outside a rebase.
	steps := strings.Split(strings.TrimSpace(string(done)), "\n")
	if last := strings.Fields(steps[len(steps)-1]); len(merged) == 0 && len(last) > 1 && len(last[1]) == len(repo.ZeroHash()) {
		return last[1], true
	}
	return "", false
}

// SameTree reports whether two commits have the same files. It is false for one that git has pruned.
func SameTree(ctx context.Context, repo *gitstore.Repo, a, b string) bool {
	first, err := repo.CommitHeader(ctx, a, "tree")
	second, _ := repo.CommitHeader(ctx, b, "tree")
	return err == nil && first == second
}

// TipsHolding lists the commits that a ref names, or used to by its reflog, and that have a commit in their history.
func TipsHolding(ctx context.Context, repo *gitstore.Repo, commit string) ([]string, error) {
	later, err := repo.Git("rev-list", "--ignore-missing", "--ancestry-path", "--all", "--reflog", "^"+commit).Lines(ctx)
	if err != nil {
		return nil, err
	}
	holds := map[string]bool{commit: true}
	for _, hash := range later {
		holds[hash] = true
	}
	tips, err := repo.Git("rev-list", "--ignore-missing", "--no-walk=unsorted", "--all", "--reflog").Lines(ctx)
	return slices.DeleteFunc(tips, func(tip string) bool { return !holds[tip] }), err
}
