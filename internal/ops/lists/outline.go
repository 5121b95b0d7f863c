package lists

import (
	"context"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/task"
	"gittasks/internal/warm"
	"gittasks/tags"
)

// Outline is the project and the names of its tags. Unlike List, it reads no other branch's tasks, so it costs
// the same however many branches there are.
type Outline struct {
	Project string
	Caller  string
	Branch  string // the one that is checked out
	Current string
	Tags    []TagName
	// Remotes is the remote-tracking branches. A shared backlog has none, since branches do not hold its tasks.
	Remotes []string
}

// TagName is a list in this checkout, or a local branch. Archived ones are left out.
type TagName struct {
	Name string
	// Active counts the unfinished tasks. It is nil when the name may lead to another branch, which is not read.
	Active *int
}

// GetOutline names the tags, the current one first. A list can be archived on its own
// branch alone. Finding that out takes a read, so it is done for the first few tags only.
func GetOutline(ctx context.Context, e engine.Engine, few int) (engine.Reply[Outline], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Outline, error) {
		root, tasks, err := tags.ResolveFrom(ctx, s.Repo, s.Tag, s.Store, tags.Root)
		if err != nil {
			return Outline{}, err
		}
		branches, err := tags.Branches(ctx, s.Repo)
		if err != nil {
			return Outline{}, err
		}
		active := map[string]int{}
		for n := range tasks.Graph().All() {
			if !n.Status.Finished() {
				active[n.List]++
			}
		}
		named := map[string]*int{s.Tag.Name: nil}
		tips := map[string]string{}
		var remotes []string
		for _, branch := range branches {
			switch {
			case root.Shared || branch.Name == root.Place.Branch:
			case branch.Name == branch.Short:
				named[branch.Name], tips[branch.Name] = nil, branch.Commit
			case branch.Short != "HEAD":
				remotes = append(remotes, branch.Name)
			}
		}
		for _, list := range append([]string{""}, tasks.Lists()...) {
			name, current := root.NameOf(list), root.In(list).Same(s.Tag)
			switch _, isBranch := named[name]; {
			case !current && (tasks.List(list).Status == task.ListArchived || name == tags.Root && active[list] == 0):
				delete(named, name)
			case current || !isBranch:
				named[name] = new(active[list])
			}
		}
		o := Outline{
			Project: s.ProjectName(tasks), Caller: s.Caller.Name,
			Branch: root.Work.Branch, Current: s.Tag.Name, Remotes: remotes, Tags: []TagName{{s.Tag.Name, named[s.Tag.Name]}},
		}
		for name, count := range named {
			if name != s.Tag.Name {
				o.Tags = append(o.Tags, TagName{name, count})
			}
		}
		slices.SortFunc(o.Tags[1:], func(a, b TagName) int { return strings.Compare(a.Name, b.Name) })
		if s.Store.List(s.Tag.List).Status == task.ListArchived {
			o.Tags = o.Tags[1:]
		}
		kept := 0
		o.Tags = slices.DeleteFunc(o.Tags, func(tag TagName) bool {
			if kept < few && tag.Active == nil && archivedOnBranch(s, tag.Name, tips[tag.Name]) {
				return true
			}
			kept++
			return false
		})
		return o, nil
	})
}

// archivedAtTips is by a commit and a list's name. Every page asks, and each answer takes reading the commit's folder of tasks.
var archivedAtTips = warm.Kind[[2]string, bool]{Name: "archived lists", Most: 256}

// archivedOnBranch reports whether the list that has a branch's name is archived at its tip.
// A list that cannot be read is not, so that its page can say what is wrong.
func archivedOnBranch(s *engine.Scope, name, tip string) bool {
	if tip == "" {
		return false
	}
	archived, err := archivedAtTips.Once(s.Ctx, [2]string{tip, name}, func() (bool, error) { return archivedAt(s, name, tip) })
	if err != nil || !archived {
		return false
	}
	if _, alsoHere := s.Store.FindList(name); !alsoHere {
		return true
	}
	// The branch may have been merged, and the list restored since.
	tag, tasks, err := tags.ResolveFrom(s.Ctx, s.Repo, s.Tag, s.Store, name)
	return err == nil && tasks.List(tag.List).Status == task.ListArchived
}

func archivedAt(s *engine.Scope, name, commit string) (bool, error) {
	readme, err := s.Repo.HashAt(s.Ctx, commit, task.ReadmePath(name))
	if err != nil || readme == "" {
		return false, err
	}
	blobs, err := s.Repo.Blobs(s.Ctx, readme)
	if err != nil {
		return false, err
	}
	list, broken := task.ParseList(task.ReadmePath(name), blobs[0])
	return broken == nil && list.Status == task.ListArchived, nil
}
