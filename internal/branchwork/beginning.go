package branchwork

import (
	"context"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
)

// beginning is how a local branch came to be, as its reflog tells. Git deletes that with the branch.
type beginning struct {
	id     string
	commit string
	// fetched is set if the branch was made from a remote's of the same name, or if nothing is known.
	fetched bool
}

func beginningOf(ctx context.Context, repo *gitstore.Repo, branch, trunk string) (beginning, error) {
	entries, err := repo.Reflog(ctx, "refs/heads/"+branch)
	name := branch // as it was at the time of an entry
	for i, entry := range slices.Backward(entries) {
		if renamed, ok := strings.CutPrefix(entry.Message, "Branch: renamed refs/heads/"); ok {
			name, _, _ = strings.Cut(renamed, " ")
		}
		made := slices.ContainsFunc([]string{"branch: Created from ", "branch: Reset to ", "Branch: copied "}, func(prefix string) bool {
			return strings.HasPrefix(entry.Message, prefix)
		})
		if made || i == 0 || startsOver(ctx, repo, entries, i, trunk) {
			begin := beginning{id: digest(name, entry.Time, entry.Commit), commit: entry.Commit}
			begin.fetched = strings.HasSuffix(entry.Message, "/"+name) || strings.HasPrefix(entry.Message, "clone: ")
			return begin, err
		}
	}
	return beginning{id: digest(branch), fetched: true}, err
}

// startsOver reports whether an entry other than the first reset the branch to the default one. That does
// not count if the next commit has the files as they were, which is how people squash by hand.
func startsOver(ctx context.Context, repo *gitstore.Repo, entries []gitstore.ReflogEntry, i int, trunk string) bool {
	to, reset := strings.CutPrefix(entries[i].Message, "reset: moving to ")
	if !reset || to != trunk && !strings.HasSuffix(to, "/"+trunk) {
		return false
	}
	return i+1 == len(entries) || !rewrite.SameTree(ctx, repo, entries[i-1].Commit, entries[i+1].Commit)
}
