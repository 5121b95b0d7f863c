package rewrite

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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

// Line is what a commit's history has that was not there before a squash.
type Line struct {
	// Newest is the lowest place among the wanted commits of any that it has, or their number if it has none.
	Newest    int
	HasSquash bool
	// Fork gives the commit at which it last parted from the history of the squash.
	Fork func() (string, error)
}

// LinesTo gives a Line for each of the tips that the squash's parent lacks. A reflog can
// have thousands of tips, so this reads their history once, rather than asking git about each.
func LinesTo(ctx context.Context, repo *gitstore.Repo, tips []string, squash gitstore.Commit, wanted []gitstore.Commit) (map[string]Line, error) {
	places := map[string]int{}
	for i, commit := range wanted {
		places[commit.Hash] = i
	}
	commits, err := repo.CommitsOutside(ctx, tips, squash.Parents)
	lines := make(map[string]Line, len(commits))
	for _, commit := range slices.Backward(commits) {
		line := Line{Newest: len(wanted), HasSquash: commit.Hash == squash.Hash}
		if place, ok := places[commit.Hash]; ok {
			line.Newest = place
		}
		var shared []string
		var own []Line
		for _, hash := range commit.Parents {
			if parent, ok := lines[hash]; ok {
				own = append(own, parent)
				line.Newest, line.HasSquash = min(line.Newest, parent.Newest), line.HasSquash || parent.HasSquash
			} else {
				shared = append(shared, hash)
			}
		}
		line.Fork = sync.OnceValues(func() (string, error) {
			if len(shared) == 1 {
				return shared[0], nil
			}
			var forks []string
			for _, parent := range own {
				fork, err := parent.Fork()
				if err != nil {
					return "", err
				}
				forks = append(forks, fork)
			}
			if forks = slices.Compact(forks); len(forks) == 1 && len(shared) == 0 {
				return forks[0], nil
			}
			return repo.MergeBase(ctx, squash.FirstParent(), commit.Hash)
		})
		lines[commit.Hash] = line
	}
	return lines, err
}
