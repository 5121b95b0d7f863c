// Package tags resolves a tag's name to a branch and a list of tasks.
// docs/tags.md gives the rules.
//
// It may import store, gitstore, task, atomicfile and fault.
package tags

import (
	"context"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Root names the root list in this checkout. Root, a slash and a list's name
// is that list in this checkout, whatever branches there are.
const Root = "."

// BranchPrefix and a local branch's name is that branch, whatever lists there are.
const BranchPrefix = localPrefix

// Tag is a list of tasks at one place in a repository.
type Tag struct {
	// Name is what to pass as the tag to come back here.
	Name string
	// List is the folder under .tasks; "" is the root list.
	List string
	// Place is where the tasks are kept, and Work is where the code that they are
	// about is written. The two differ only for a shared backlog.
	Place, Work gitstore.Place
	// Shared is set for a list in a shared backlog, of which branches have no copies.
	Shared bool
	// ReadOnly is set for a remote-tracking branch and for a past revision.
	ReadOnly bool

	rootName string
}

// NameOf gives the tag name of another list at the same place.
func (t Tag) NameOf(list string) string {
	switch {
	case list == t.List && t.Name != "":
		return t.Name
	case list == "":
		return t.rootName
	}
	return list
}

// In gives the tag of another list at the same place.
func (t Tag) In(list string) Tag {
	t.List, t.Name = list, t.NameOf(list)
	return t
}

// Same reports whether two tags are one list on one branch, whatever their names.
func (t Tag) Same(other Tag) bool { return t.List == other.List && t.Beside(other) }

// Beside reports whether one commit can change both tags.
func (t Tag) Beside(other Tag) bool {
	return t.Place.Branch == other.Place.Branch && t.Place.Worktree == other.Place.Worktree
}

// IsCurrent reports whether a name, which may be "", chooses this tag once the
// edits staged in its store are committed.
func (t Tag) IsCurrent(ctx context.Context, repo *gitstore.Repo, tasks *store.Snapshot, name string) (bool, error) {
	head, err := repo.Head(ctx)
	here := onBranch(tasks, head, head.Branch)
	if t.Shared {
		here.Place = t.Place
	}
	switch name {
	case "", head.Branch:
		return t.Same(here), err
	case Root:
		return t.Same(here.In("")), err
	}
	return name == t.Name, err
}

// Resolve finds the tag with a name, or the checked-out branch's for "", and
// loads its store.
func Resolve(ctx context.Context, repo *gitstore.Repo, name string) (Tag, *store.Snapshot, error) {
	return ResolveFrom(ctx, repo, Tag{}, nil, name)
}

// ResolveFrom is Resolve for a caller that has resolved a tag already. If that
// one is in this checkout, its store is not loaded again.
func ResolveFrom(ctx context.Context, repo *gitstore.Repo, known Tag, tasks *store.Snapshot, name string) (Tag, *store.Snapshot, error) {
	if known.Shared {
		tag, err := Backlog{repo, known.Place, tasks}.Resolve(ctx, name)
		return tag, tasks, err
	}
	c, err := openCheckout(ctx, repo, known, tasks)
	if err != nil {
		return Tag{}, nil, err
	}
	return c.resolve(ctx, name)
}

// Resolve finds the tag with a name as if this tag's branch, whose store is
// given, were checked out. A name that means nothing there is resolved as usual.
func (t Tag) Resolve(ctx context.Context, repo *gitstore.Repo, tasks *store.Snapshot, name string) (Tag, error) {
	if t.Shared {
		return Backlog{repo, t.Place, tasks}.Resolve(ctx, name)
	}
	found, _, err := newCheckout(ctx, repo, t.Place, tasks).resolve(ctx, name)
	if fault.Is(err, fault.NotFound) {
		found, _, err = Resolve(ctx, repo, name)
	}
	return found, err
}

// checkout is where names are resolved from.
type checkout struct {
	repo    *gitstore.Repo
	current Tag
	tasks   *store.Snapshot
	lists   []string // of tasks

	load      Loader // for other branches
	hasMerged func(branch gitstore.Place) (bool, error)
}

func newCheckout(ctx context.Context, repo *gitstore.Repo, head gitstore.Place, tasks *store.Snapshot) checkout {
	lists := tasks.Lists()
	return checkout{
		repo: repo, current: onBranchWith(tasks, lists, head, head.Branch), tasks: tasks, lists: lists, load: store.Load,
		hasMerged: func(branch gitstore.Place) (bool, error) { return repo.IsAncestor(ctx, branch.Commit, head.Commit) },
	}
}

// openCheckout spares itself the loading if the known tag is in this checkout.
func openCheckout(ctx context.Context, repo *gitstore.Repo, known Tag, tasks *store.Snapshot) (checkout, error) {
	head, err := repo.Head(ctx)
	if err == nil && (tasks == nil || known.Place != head) {
		tasks, err = store.Load(ctx, repo, head)
	}
	if err != nil {
		return checkout{}, err
	}
	return newCheckout(ctx, repo, head, tasks), nil
}

func (c checkout) resolve(ctx context.Context, name string) (Tag, *store.Snapshot, error) {
	switch name {
	case "", c.current.Place.Branch, BranchPrefix + c.current.Place.Branch:
		return c.current, c.tasks, nil
	case Root:
		return c.current.In(""), c.tasks, nil
	}
	bare, onlyHere := strings.CutPrefix(name, Root+"/")
	if list, ok := store.FindName(c.lists, bare); ok {
		tag, tasks, err := c.resolveList(ctx, list)
		if err == nil && onlyHere && tasks != c.tasks {
			tag, tasks = c.current.In(list), c.tasks
			tag.Name = Root + "/" + list
		}
		return tag, tasks, err
	}
	branch, found, err := findBranch(ctx, c.repo, strings.TrimPrefix(name, BranchPrefix))
	if err != nil {
		return Tag{}, nil, err
	}
	if !found {
		return Tag{}, nil, notFound("no branch or list is named %q", name)
	}
	return branch.loadWith(ctx, c.repo, c.load)
}

// resolveList chooses between a list in this checkout and the branch of its
// name, which wins while it has that list and commits of its own.
func (c checkout) resolveList(ctx context.Context, list string) (Tag, *store.Snapshot, error) {
	here, head := c.current.In(list), c.current.Place
	if list == c.current.List || matches(c.tasks.List(list), head.Branch) {
		return here, c.tasks, nil
	}
	place, exists, err := c.repo.Branch(ctx, list)
	if err != nil || !exists {
		return here, c.tasks, err
	}
	if merged, err := c.hasMerged(place); err != nil || merged {
		return here, c.tasks, err
	}
	there, theirs, err := Branch{Name: list, Short: list}.loadWith(ctx, c.repo, c.load)
	if err != nil {
		return Tag{}, nil, err
	}
	if _, theyHaveIt := theirs.FindList(list); !theyHaveIt {
		return here, c.tasks, nil
	}
	return there, theirs, nil
}

func notFound(format string, args ...any) error {
	return fault.New(fault.NotFound, format, args...).On("tag").
		Remedy("See the tags with `git tasks tag list`.").
		Remedy("Create it with `git tasks tag add NAME`.")
}

// onBranch gives the tag that is current on a branch: the list of its name,
// else a list whose patterns match it, else its root list.
func onBranch(s *store.Snapshot, place gitstore.Place, branch string) Tag {
	return onBranchWith(s, s.Lists(), place, branch)
}

func onBranchWith(s *store.Snapshot, lists []string, place gitstore.Place, branch string) Tag {
	tag := Tag{Place: place, Work: place, rootName: Root}
	if branch == "" {
		return tag.In("")
	}
	if own, ok := store.FindName(lists, branch); ok {
		return tag.In(own)
	}
	for _, name := range lists {
		if matches(s.List(name), branch) {
			return tag.In(name)
		}
	}
	tag.rootName = place.Branch
	return tag.In("")
}

func matches(list task.List, branch string) bool {
	return list.Status != task.ListArchived && Match(list.Branches, branch)
}
