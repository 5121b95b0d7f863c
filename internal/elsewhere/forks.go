package elsewhere

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
)

// fork is a commit, and a tip of the default branch.
type fork struct{ commit, tip string }

// mergeBases gives what Repo.MergeBase does for each commit with each tip, but with one process for each tip
// rather than for each pair, and none while nothing moves.
func mergeBases(ctx context.Context, repo *gitstore.Repo, commits, tips []string) (map[fork]string, error) {
	const cache = "merge-bases"
	var known map[string]string
	if !repo.Shallow() { // Deepening a clone changes the answers.
		known = atomicfile.ReadJSON[map[string]string](cachePath(repo, cache))
	}
	bases, kept := make(map[fork]string, len(commits)*len(tips)), map[string]string{}
	for _, tip := range tips {
		var open []string
		for _, commit := range commits {
			if base, found := known[commit+" "+tip]; found {
				bases[fork{commit, tip}] = base
			} else {
				open = append(open, commit)
			}
		}
		outside, err := repo.CommitsOutside(ctx, open, []string{tip})
		if err != nil {
			return nil, err
		}
		entries := entryPoints(outside)
		for _, commit := range open {
			base := commit
			switch points, isOutside := entries[commit]; {
			case !isOutside:
			case len(points) <= 1:
				base = strings.Join(points, "")
			default: // It has merged the default branch. Only git can choose, but the answer holds for any tip with the same points.
				key := "best of " + strings.Join(points, " ")
				if base = cmp.Or(kept[key], known[key]); base == "" {
					if base, err = repo.MergeBase(ctx, commit, tip); err != nil {
						return nil, err
					}
				}
				kept[key] = base
			}
			bases[fork{commit, tip}] = base
		}
	}
	learned := len(kept) > 0
	for f, base := range bases {
		_, found := known[f.commit+" "+f.tip]
		kept[f.commit+" "+f.tip], learned = base, learned || !found
	}
	if learned && !repo.Shallow() {
		const mostKept = 1000
		maps.DeleteFunc(known, func(key, _ string) bool { return !strings.HasPrefix(key, "best of ") })
		if len(known) < mostKept {
			maps.Copy(kept, known)
		}
		saveCache(repo, cache, kept)
	}
	return bases, nil
}

// entryPoints gives, for each commit outside some history, the commits at which its own history enters that one, in order.
func entryPoints(outside []gitstore.Commit) map[string][]string {
	entries := make(map[string][]string, len(outside))
	for _, commit := range slices.Backward(outside) { // parents first
		var points []string
		for _, parent := range commit.Parents {
			if theirs, isOutside := entries[parent]; isOutside {
				points = append(points, theirs...)
			} else {
				points = append(points, parent)
			}
		}
		slices.Sort(points)
		entries[commit.Hash] = slices.Compact(points)
	}
	return entries
}
