package lists

import (
	"context"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/task"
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
}

// TagName is a list in this checkout that is not archived, or a local branch.
type TagName struct {
	Name string
	// Active counts the unfinished tasks. It is nil when the name may lead to another branch, which is not read.
	Active *int
}

// GetOutline names the tags, the current one first.
func GetOutline(ctx context.Context, e engine.Engine) (engine.Reply[Outline], error) {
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
		for _, branch := range branches {
			if branch.Name == branch.Short && branch.Name != root.Place.Branch && !root.Shared {
				named[branch.Name] = nil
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
			Branch: root.Work.Branch, Current: s.Tag.Name, Tags: []TagName{{s.Tag.Name, named[s.Tag.Name]}},
		}
		for name, count := range named {
			if name != s.Tag.Name {
				o.Tags = append(o.Tags, TagName{name, count})
			}
		}
		slices.SortFunc(o.Tags[1:], func(a, b TagName) int { return strings.Compare(a.Name, b.Name) })
		return o, nil
	})
}
