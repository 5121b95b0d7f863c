package tags

import (
	"context"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/branchwork"
	"gittasks/internal/config"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Backlog resolves names in a store that every branch shares. A name chooses a
// list, and the branch on which the work is done, but never another store.
type Backlog struct {
	Repo  *gitstore.Repo
	Place gitstore.Place
	Tasks *store.Snapshot
}

// Resolve finds the tag with a name, or the checked-out branch's for "".
func (b Backlog) Resolve(ctx context.Context, name string) (Tag, error) {
	head, err := b.Repo.Head(ctx)
	if err != nil {
		return Tag{}, err
	}
	here := b.On(head, head.Branch)
	switch name {
	case "", head.Branch, BranchPrefix + head.Branch:
		return here, nil
	case Root:
		return here.In(""), nil
	}
	bare, onlyHere := strings.CutPrefix(name, Root+"/")
	if list, ok := b.Tasks.FindList(bare); ok {
		tag := here.In(list)
		if onlyHere || list == here.List {
			return tag, nil
		}
		tag.Work, err = b.workOn(ctx, list, head)
		return tag, err
	}
	branch, found, err := findBranch(ctx, b.Repo, strings.TrimPrefix(name, BranchPrefix))
	if err != nil {
		return Tag{}, err
	}
	if !found {
		return Tag{}, notFound("no branch or list is named %q", name)
	}
	work := head // Nobody can work on a remote-tracking branch, so it only chooses the list.
	if !branch.remote() {
		if work, _, err = b.Repo.Branch(ctx, branch.Name); err != nil {
			return Tag{}, err
		}
	}
	tag := b.On(work, branch.Short)
	tag.Name = branch.Name
	return tag, nil
}

// workOn gives the branch of a list's name while that is checked out or has commits of its own, and otherwise head.
func (b Backlog) workOn(ctx context.Context, list string, head gitstore.Place) (gitstore.Place, error) {
	place, exists, err := b.Repo.Branch(ctx, list)
	if err != nil || !exists || matches(b.Tasks.List(list), head.Branch) {
		return head, err
	}
	if place.Worktree != "" {
		return place, nil
	}
	if merged, err := b.Repo.IsAncestor(ctx, place.Commit, head.Commit); err != nil || merged {
		return head, err
	}
	return place, nil
}

// On gives the tag that is current on a branch, for work that is done at a place.
func (b Backlog) On(work gitstore.Place, branch string) Tag {
	tag := onBranch(b.Tasks, work, branch)
	tag.Place, tag.Shared = b.Place, true
	return tag
}

// At gives the store at a revision, and the tag to read in it: the list of the
// given name if it was there, or else the one that the name means now.
func (b Backlog) At(ctx context.Context, name, revision string) (Tag, *store.Snapshot, error) {
	commit, err := b.Revision(ctx, revision)
	if err != nil {
		return Tag{}, nil, fault.From(err).On("at")
	}
	past := Backlog{Repo: b.Repo, Place: gitstore.Place{Branch: b.Place.Branch, Commit: commit}}
	if past.Tasks, err = store.Load(ctx, b.Repo, past.Place); err != nil {
		return Tag{}, nil, err
	}
	tag, err := past.Resolve(ctx, name)
	if list, isNow := b.Tasks.FindList(name); isNow && tag.List != list && tag.Work.Branch != name || isNow && err != nil {
		err = notFound("there was no list %s at %s", list, revision)
	}
	tag.ReadOnly = true
	return tag, past.Tasks, err
}

// Revision gives the commit that holds the tasks as they were at a revision, in which HEAD is the
// backlog's tip. A code commit that has no tasks of its own stands for the backlog at the time it was made.
func (b Backlog) Revision(ctx context.Context, revision string) (string, error) {
	named := revision
	if steps, ok := strings.CutPrefix(revision, "HEAD"); ok && (steps == "" || strings.ContainsAny(steps[:1], "~^")) {
		named = b.Place.Commit + steps
	}
	commit, err := b.Repo.Resolve(ctx, named)
	if named != revision && fault.Is(err, fault.NotFound) {
		return "", fault.New(fault.NotFound, "%q does not name a commit of the backlog", revision).Remedy("See the commits with `git tasks log`.")
	}
	if err != nil {
		return "", err
	}
	data, _ := b.Repo.Snapshot(gitstore.Place{Commit: commit}).Read(ctx, task.ConfigPath, task.MaxFileBytes)
	if settings, _, _ := config.Parse(data); settings.Shared == "" {
		return commit, nil
	}
	if base, err := b.Repo.MergeBase(ctx, commit, b.Place.Commit); err != nil || base != "" {
		return commit, err
	}
	return branchwork.BacklogAt(ctx, b.Repo, b.Place.Commit, commit)
}

// eachList is Each for a backlog, where a branch has no tasks of its own to show.
func eachList(ctx context.Context, b Backlog, visit func(Tag, *store.Snapshot, error) error) error {
	here, err := b.Resolve(ctx, "")
	for _, list := range append([]string{""}, b.Tasks.Lists()...) {
		if err == nil {
			err = visit(here.In(list), b.Tasks, nil)
		}
	}
	return err
}
