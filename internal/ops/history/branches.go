package history

import (
	"cmp"
	"slices"

	"gittasks/internal/engine"
	"gittasks/tags"
)

// branchesOf names a local branch for each commit that some local branch has and a base lacks:
// the default branch if that has it, or else the one whose tip is nearest.
func branchesOf(s *engine.Scope, base string) (map[string]string, error) {
	branches, err := tags.Branches(s.Ctx, s.Repo)
	if err != nil || base == "" {
		return nil, err
	}
	trunk, err := s.Repo.DefaultBranch(s.Ctx)
	if err != nil {
		return nil, err
	}
	var tips []string
	atTip := map[string]string{}
	for _, b := range branches {
		if b.Name == b.Short && b.Commit != base && (atTip[b.Commit] == "" || b.Name == trunk) {
			tips, atTip[b.Commit] = append(tips, b.Commit), b.Name
		}
	}
	commits, err := s.Repo.CommitsOutside(s.Ctx, tips, []string{base})
	fromChild, names := map[string]string{}, make(map[string]string, len(commits))
	for _, commit := range commits {
		name := fromChild[commit.Hash]
		if name == "" || name != trunk {
			name = cmp.Or(atTip[commit.Hash], name)
		}
		names[commit.Hash] = name
		for _, parent := range commit.Parents {
			if fromChild[parent] == "" || name == trunk {
				fromChild[parent] = name
			}
		}
	}
	return names, err
}

// branchNamed finds a local branch, or else a remote-tracking one by its full or its short name,
// for the first of the names that has one. It is zero if there is none.
func branchNamed(s *engine.Scope, names ...string) (tags.Branch, error) {
	branches, err := tags.Branches(s.Ctx, s.Repo)
	for _, name := range names {
		if i := slices.IndexFunc(branches, func(b tags.Branch) bool { return b.Name == name || b.Short == name }); i >= 0 {
			return branches[i], err
		}
	}
	return tags.Branch{}, err
}
