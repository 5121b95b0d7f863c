package gitstore

import (
	"context"
	"slices"
	"strings"
	"time"
)

// MergedSince reports whether a branch's reflog shows it taking in commits from
// elsewhere, by a merge, pull or rebase, at or after a time.
func (r *Repo) MergedSince(ctx context.Context, branch string, since time.Time) (bool, error) {
	entries, err := r.Reflog(ctx, branchPrefix+branch)
	return slices.ContainsFunc(entries, func(entry ReflogEntry) bool {
		command, _, _ := strings.Cut(entry.Message, " ")
		return entry.Time >= since.Unix() && (slices.Contains([]string{"merge", "pull", "rebase"}, strings.TrimSuffix(command, ":")) ||
			strings.HasPrefix(entry.Message, "commit (merge)"))
	}), err
}
