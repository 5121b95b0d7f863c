package branchwork

import (
	"context"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
)

// Change is a commit of the backlog, with the name of the branch that it came from.
type Change struct {
	Commit string
	Branch string
	Stamp
}

// Branch is a code branch whose changes are wanted.
type Branch struct {
	Name, Tip string
	Local     bool
	// Bases are the tips that it is to be merged into.
	Bases []string
}

// Own gives the hashes of those changes, which come the newest first, that belong to a branch.
//
// Changes with one ID belong together. They are this branch's if it has that ID here, or if it has a commit
// that one of them marks. A branch may also have made all its changes before its first commit. So if nothing
// else shows who started it, it is taken for the last one of its name, unless that has since been merged.
func Own(ctx context.Context, repo *gitstore.Repo, branch Branch, changes []Change) (map[string]bool, error) {
	code, err := readCode(ctx, repo, branch)
	if err != nil {
		return nil, err
	}
	var here Stamp
	if branch.Local {
		if here, err = StampOf(ctx, repo, gitstore.Place{Branch: branch.Name, Commit: branch.Tip}); err != nil {
			return nil, err
		}
	}
	own, byID := map[string]bool{}, map[string][]Change{}
	var named []string // the IDs that have had the name, the last first
	for _, c := range changes {
		if c.ID == "" {
			if c.Branch == branch.Name {
				own[c.Commit] = true
			}
			continue
		}
		if byID[c.ID] = append(byID[c.ID], c); (c.Branch == branch.Name || c.ID == here.ID) && !slices.Contains(named, c.ID) {
			named = append(named, c.ID)
		}
	}
	isStart := func(id string) bool { return slices.ContainsFunc(byID[id], func(c Change) bool { return !c.Joined }) }
	ours := slices.DeleteFunc(slices.Clone(named), func(id string) bool { return id != here.ID && !slices.ContainsFunc(byID[id], code.has) })
	startedHere := here.ID != "" && !here.Joined
	if i := slices.IndexFunc(named, isStart); i >= 0 && !startedHere && !slices.ContainsFunc(ours, isStart) {
		last := byID[named[i]]
		merged, err := code.mergedAfter(last[0])
		if err != nil {
			return nil, err
		}
		if !merged && (code.partial || !slices.ContainsFunc(last, Change.hasCode)) {
			ours = append(ours, named[i])
		}
	}
	for _, id := range ours {
		for _, c := range code.unmerged(byID[id]) {
			own[c.Commit] = true
		}
	}
	return own, nil
}

func (c Change) hasCode() bool { return len(c.Marks) > 0 }

// code is what a branch has that its bases lack.
type code struct {
	ctx  context.Context
	repo *gitstore.Repo
	Branch
	marks map[string]bool
	// partial is set if a shallow clone lacks some of it.
	partial bool
}

func readCode(ctx context.Context, repo *gitstore.Repo, branch Branch) (code, error) {
	c := code{ctx: ctx, repo: repo, Branch: branch, marks: map[string]bool{}}
	if branch.Tip == "" {
		return c, nil
	}
	commits, err := repo.CommitsOutside(ctx, []string{branch.Tip}, branch.Bases)
	for _, commit := range commits {
		c.partial = c.partial || len(commit.Parents) == 0 && repo.Shallow()
		headers := []string{"author"}
		// An empty commit has a tree that any other branch may have too.
		if len(commit.Parents) > 0 && !rewrite.SameTree(ctx, repo, commit.Hash, commit.Parents[0]) {
			headers = append(headers, "tree")
		}
		for _, header := range headers {
			mark, err := markOf(ctx, repo, commit.Hash, header)
			if err != nil {
				return c, err
			}
			c.marks[mark] = true
		}
	}
	return c, err
}

func (c code) has(change Change) bool {
	return slices.ContainsFunc(change.Marks, func(mark string) bool { return c.marks[mark] })
}

// unmerged leaves out the changes up to the last whose code a base has, since a branch can go on after a merge.
func (c code) unmerged(changes []Change) []Change {
	first := ""
	for i, change := range changes {
		// A merge gives the branch a new first commit, so it is enough to look where that differs.
		if !change.hasCode() || change.Marks[0] == first {
			continue
		}
		first = change.Marks[0]
		if slices.ContainsFunc(c.Bases, func(base string) bool { return c.isAncestor(change.Tip, base) }) {
			return changes[:i]
		}
	}
	return changes
}

// mergedAfter reports whether, since a change, a branch of this name was merged into the history that this one starts from.
func (c code) mergedAfter(change Change) (bool, error) {
	for commit, err := range c.repo.Mentioning(c.ctx, c.Bases, c.Name) {
		if err != nil {
			return false, err
		}
		words := strings.Fields(strings.ReplaceAll(commit.Subject(), "'", ""))
		if into := slices.Index(words, "into"); into >= 0 {
			words = words[:into]
		}
		if len(commit.Parents) > 1 && len(words) > 0 && strings.HasSuffix("/"+words[len(words)-1], "/"+c.Name) {
			return c.isAncestor(change.Tip, commit.Parents[1]) && c.isAncestor(commit.Hash, c.Tip), nil
		}
	}
	return false, nil
}

// isAncestor is false for a commit that this clone never had.
func (c code) isAncestor(commit, tip string) bool {
	is, _ := c.repo.IsAncestor(c.ctx, commit, tip)
	return is
}
