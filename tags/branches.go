package tags

import (
	"context"
	"slices"
	"strings"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/store"
)

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
)

// Branch is a local or a remote-tracking branch.
type Branch struct {
	Name   string // such as "main" or "origin/main"
	Short  string // without its remote
	Commit string
}

func (b Branch) remote() bool { return b.Name != b.Short }

func (b Branch) ref() string {
	if b.remote() {
		return remotePrefix + b.Name
	}
	return localPrefix + b.Name
}

// Branches lists the local branches, and then the remote-tracking ones.
func Branches(ctx context.Context, repo *gitstore.Repo) ([]Branch, error) {
	refs, err := repo.Refs(ctx, localPrefix, remotePrefix)
	var branches []Branch
	for _, ref := range refs {
		if name, local := strings.CutPrefix(ref.Name, localPrefix); local {
			branches = append(branches, Branch{Name: name, Short: name, Commit: ref.Hash})
		} else if name = strings.TrimPrefix(ref.Name, remotePrefix); strings.Contains(name, "/") {
			_, short, _ := strings.Cut(name, "/")
			branches = append(branches, Branch{Name: name, Short: short, Commit: ref.Hash})
		}
	}
	return branches, err
}

// Listed gives the local branches and, with remote, the remote-tracking branches that have no local one.
func Listed(ctx context.Context, repo *gitstore.Repo, remote bool) ([]Branch, error) {
	branches, err := Branches(ctx, repo)
	local := map[string]bool{}
	for _, branch := range branches {
		local[branch.Name] = local[branch.Name] || !branch.remote()
	}
	return slices.DeleteFunc(branches, func(b Branch) bool { return b.remote() && (!remote || local[b.Short] || local[b.Name]) }), err
}

// findBranch finds a local branch, else "origin/name", also when given "name".
func findBranch(ctx context.Context, repo *gitstore.Repo, name string) (Branch, bool, error) {
	if place, local, err := repo.Branch(ctx, name); err != nil || local {
		return Branch{Name: name, Short: name, Commit: place.Commit}, local, err
	}
	branches, err := Branches(ctx, repo)
	for _, fits := range []func(Branch) bool{
		func(b Branch) bool { return b.Name == name },
		func(b Branch) bool { return b.Name == "origin/"+name },
		func(b Branch) bool { return b.Short == name },
	} {
		if i := slices.IndexFunc(branches, fits); i >= 0 {
			return branches[i], true, nil
		}
	}
	return Branch{}, false, err
}

// Load gives the tag that is current on the branch, and its store: that of its
// worktree, if it has one.
func (b Branch) Load(ctx context.Context, repo *gitstore.Repo) (Tag, *store.Snapshot, error) {
	return b.loadWith(ctx, repo, store.Load)
}

// Loader gives the store at a place, as store.Load does.
type Loader func(context.Context, *gitstore.Repo, gitstore.Place) (*store.Snapshot, error)

func (b Branch) loadWith(ctx context.Context, repo *gitstore.Repo, load Loader) (Tag, *store.Snapshot, error) {
	place := gitstore.Place{Branch: b.Name, Commit: b.Commit}
	if !b.remote() {
		var (
			exists bool
			err    error
		)
		if place, exists, err = repo.Branch(ctx, b.Name); err != nil {
			return Tag{}, nil, err
		} else if !exists {
			return Tag{}, nil, notFound("the branch %s was deleted just now", b.Name)
		}
	}
	return b.loadAt(ctx, repo, place, load)
}

func (b Branch) loadAt(ctx context.Context, repo *gitstore.Repo, place gitstore.Place, load Loader) (Tag, *store.Snapshot, error) {
	tasks, err := load(ctx, repo, place)
	if err != nil {
		return Tag{}, nil, err
	}
	tag := onBranch(tasks, place, b.Short)
	tag.Name, tag.ReadOnly = place.Branch, b.remote()
	return tag, tasks, nil
}

// Unmerged lists the branches with commits that a place lacks. It leaves out a
// remote-tracking branch whose local branch has all of its commits.
func Unmerged(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) ([]Branch, error) {
	all, err := Branches(ctx, repo)
	if err != nil {
		return nil, err
	}
	refs, err := repo.Unmerged(ctx, place.Commit, localPrefix, remotePrefix)
	if err != nil {
		return nil, err
	}
	var unmerged []Branch
	localTips := map[string]string{}
	for _, branch := range all {
		if !slices.Contains(refs, branch.ref()) {
			continue
		}
		covered := false
		if !branch.remote() {
			localTips[branch.Name] = branch.Commit
		} else if covered, err = repo.IsAncestor(ctx, branch.Commit, localTips[branch.Short]); err != nil {
			return nil, err
		}
		if !covered {
			unmerged = append(unmerged, branch)
		}
	}
	return unmerged, nil
}

// Each visits every tag once: the lists in this checkout, the other local
// branches and, with remote, the remote-tracking branches that have no local
// one. A tag that cannot be loaded is visited with only its name and the error.
// The known tag's store is not loaded again, and those of other branches come from load.
func Each(ctx context.Context, repo *gitstore.Repo, known Tag, tasks *store.Snapshot, remote bool, load Loader, visit func(Tag, *store.Snapshot, error) error) error {
	if known.Shared {
		return eachList(ctx, Backlog{repo, known.Place, tasks}, visit)
	}
	c, err := openCheckout(ctx, repo, known, tasks)
	if err != nil {
		return err
	}
	branches, err := Listed(ctx, repo, remote)
	if err != nil {
		return err
	}
	c.load = load
	// One process says it of every branch, where asking of each would take one for each.
	unmerged := sync.OnceValues(func() ([]string, error) { return repo.Unmerged(ctx, c.current.Place.Commit, localPrefix) })
	c.hasMerged = func(branch gitstore.Place) (bool, error) {
		refs, err := unmerged()
		return branch.Commit != "" && !slices.Contains(refs, branch.Ref()), err
	}
	visitAs := func(name string, tag Tag, tasks *store.Snapshot, err error) error {
		if err != nil {
			tag.Name = name
		}
		return visit(tag, tasks, err)
	}
	for _, name := range append([]string{Root}, c.lists...) {
		tag, tasks, err := c.resolve(ctx, name)
		if err := visitAs(name, tag, tasks, err); err != nil {
			return err
		}
	}
	worktrees, worktreesErr := repo.Worktrees(ctx)
	for _, branch := range branches {
		if _, isList := store.FindName(c.lists, branch.Name); isList || branch.Short == c.current.Place.Branch {
			continue
		}
		checkedOut := slices.ContainsFunc(worktrees, func(w gitstore.Worktree) bool { return w.Branch == branch.Name })
		tag, tasks, err := c.loadListed(ctx, branch, checkedOut || worktreesErr != nil)
		if err := visitAs(branch.Name, tag, tasks, err); err != nil {
			return err
		}
	}
	return nil
}

// loadListed looks a branch up again only if it may be checked out, since each look reads the packed refs and every worktree's HEAD.
func (c checkout) loadListed(ctx context.Context, b Branch, mayBeCheckedOut bool) (Tag, *store.Snapshot, error) {
	if mayBeCheckedOut {
		return b.loadWith(ctx, c.repo, c.load)
	}
	return b.loadAt(ctx, c.repo, gitstore.Place{Branch: b.Name, Commit: b.Commit}, c.load)
}
