package history

import (
	"maps"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/branchwork"
	"gittasks/internal/engine"
	"gittasks/tags"
)

// commitsFrom gives the commits of a shared backlog that came from some code branches, the newest first. What was merged
// into the base is left out. That is a commit, or "" for the default branch.
func commitsFrom(s *engine.Scope, branches []tags.Branch, base string) ([]gitstore.Commit, error) {
	trunk, err := branchwork.FindTrunk(s.Ctx, s.Repo)
	if err != nil {
		return nil, err
	}
	bases := trunk.Tips
	if base != "" {
		bases = []string{base}
	}
	var commits []gitstore.Commit
	var changes []branchwork.Change
	for commit, err := range s.Repo.Log(s.Ctx, gitstore.Walk{From: s.Tag.Place.Commit}) {
		if err != nil {
			return nil, err
		}
		if commit.Shallow {
			s.Warn("this clone is shallow, so earlier changes may be missing; get the rest with: git fetch --unshallow")
		}
		if from := engine.ParseTrailers(commit.Message).Branch; from != "" && len(commit.Parents) > 0 {
			changes = append(changes, branchwork.Change{Commit: commit.Hash, Branch: from, Stamp: branchwork.StampIn(commit.Message)})
			commit.Message = ""
			commits = append(commits, commit)
		}
	}
	own := map[string]bool{}
	for _, b := range branches {
		found, err := branchwork.Own(s.Ctx, s.Repo, branchwork.Branch{Name: b.Short, Tip: b.Commit, Local: b.Name == b.Short, Bases: bases}, changes)
		if err != nil {
			return nil, err
		}
		maps.Copy(own, found)
	}
	return slices.DeleteFunc(commits, func(c gitstore.Commit) bool { return !own[c.Hash] }), nil
}

// workBranch is the code branch of the caller.
func workBranch(s *engine.Scope) tags.Branch {
	return tags.Branch{Name: s.Tag.Work.Branch, Short: s.Tag.Work.Branch, Commit: s.Tag.Work.Commit}
}

// madeOnThisBranch gives a test for the commits of a shared backlog that came from the caller's code branch.
func madeOnThisBranch(s *engine.Scope) (func(gitstore.Commit) bool, error) {
	trunk, err := s.Repo.DefaultBranch(s.Ctx)
	if name := s.Tag.Work.Branch; err != nil || name == "" || name == trunk {
		return func(c gitstore.Commit) bool { return engine.ParseTrailers(c.Message).Branch == name }, err
	}
	own, err := commitsFrom(s, []tags.Branch{workBranch(s)}, "")
	return func(c gitstore.Commit) bool {
		return slices.ContainsFunc(own, func(o gitstore.Commit) bool { return o.Hash == c.Hash })
	}, err
}
