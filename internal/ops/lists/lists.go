// Package lists has the operations on tags and on the lists that they name.
package lists

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/op"
	"gittasks/internal/store"
	"gittasks/internal/task"
	"gittasks/tags"
)

// Tag is a tag without its long texts.
type Tag struct {
	// Name is what to pass as the tag.
	Name string `json:"name"`
	// List is the tag's folder in the store, and null for a branch's root list.
	List engine.Optional `json:"list"`
	// Branch is where the tag's changes are committed, and null on a detached HEAD.
	Branch      engine.Optional `json:"branch"`
	Current     bool            `json:"current"`
	ReadOnly    bool            `json:"read_only"`
	Description string          `json:"description"`
	Status      task.ListStatus `json:"status"`
	Branches    []string        `json:"branches"`
	Created     *time.Time      `json:"created"`
	Counts      engine.Counts   `json:"counts"`
}

// TagDetail is a tag with its list's README and comments.
type TagDetail struct {
	Tag
	Title string `json:"title"`
	Path  string `json:"path"` // of the README, which may not exist yet
	engine.Texts
}

// Brief gives the tag without its texts, for a caller that has them already.
func (d TagDetail) Brief() any { return d.Tag }

// ListRequest widens the listing of tags.
type ListRequest struct {
	Archived bool `json:"archived" jsonschema:"Archived lists too."`
	Remote   bool `json:"remote" jsonschema:"Remote-tracking branches too."` // those with no local branch
}

// ListOp describes List.
var ListOp = op.New("tag_list", op.Reads, List,
	"List the tags, which are the git branches and the task lists in this checkout, with their completion figures.")

// List lists the branches, and the lists in this checkout, by name.
func List(ctx context.Context, e engine.Engine, q ListRequest) (engine.Reply[[]Tag], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]Tag, error) {
		rows := []Tag{}
		counter, hidden := newCounter(s, q.Remote), 0
		visit := func(tag tags.Tag, tasks *store.Snapshot, err error) error {
			if err != nil {
				s.Warn("the tag %s cannot be read: %v", tag.Name, err)
				return ctx.Err()
			}
			counts, err := counter.count(tag, tasks)
			if err != nil {
				return err
			}
			row := viewTag(tag, tasks, counts)
			if row.Current = tag.Same(s.Tag); row.Status != task.ListArchived || q.Archived || row.Current {
				rows = append(rows, row)
			} else {
				hidden++
			}
			return nil
		}
		if err := eachTag(e, s, q.Remote, counter.load, visit); err != nil {
			return nil, err
		}
		if hidden > 0 {
			s.Advise("Not shown: %s. Pass archived (--archived) to see them.", engine.Count(hidden, "archived list"))
		}
		slices.SortFunc(rows, func(a, b Tag) int { return strings.Compare(a.Name, b.Name) })
		s.Notes.Total = new(len(rows))
		return rows, nil
	})
}

// eachTag visits every tag. A past revision has lists, but no branches.
func eachTag(e engine.Engine, s *engine.Scope, remote bool, load tags.Loader, visit func(tags.Tag, *store.Snapshot, error) error) error {
	if e.At == "" {
		return tags.Each(s.Ctx, s.Repo, s.Tag, s.Store, remote, load, visit)
	}
	for _, list := range append([]string{""}, s.Store.Lists()...) {
		if err := visit(s.Tag.In(list), s.Store, nil); err != nil {
			return err
		}
	}
	return nil
}

func viewTag(tag tags.Tag, tasks *store.Snapshot, counts map[string]engine.Counts) Tag {
	list := tasks.List(tag.List)
	view := Tag{
		Name: tag.Name, List: engine.Optional(tag.List), Branch: engine.Optional(tag.Place.Branch), ReadOnly: tag.ReadOnly,
		Description: list.Description, Status: list.Status, Branches: engine.NonNil(list.Branches), Created: engine.TimeOrNil(&list.Created), Counts: counts[tag.List],
	}
	if view.Counts.Statuses == nil {
		view.Counts.Statuses = map[task.Status]int{}
	}
	return view
}

// ShowRequest names a tag to read.
type ShowRequest struct {
	Name string `json:"name" jsonschema:"Default: the current tag."`
}

// ShowOp describes Show.
var ShowOp = op.New("tag_get", op.Reads, Show, "Read a tag's own spec, progress, closure, comments and figures.")

// Show gives a tag in full. Here and in the other operations for tags, the
// name "" is the current tag.
func Show(ctx context.Context, e engine.Engine, req ShowRequest) (engine.Reply[TagDetail], error) {
	return engine.View(ctx, e.OnTag(req.Name), func(s *engine.Scope) (TagDetail, error) { return tagDetail(e, s) })
}

// tagDetail is the view of a scope's tag. The engine says which tag is current.
func tagDetail(e engine.Engine, s *engine.Scope) (TagDetail, error) {
	list := s.Store.List(s.Tag.List)
	texts, err := s.Texts(list.Body, task.ListCommentsDir(s.Tag.List))
	if err != nil {
		return TagDetail{}, err
	}
	detail := TagDetail{
		Tag: viewTag(s.Tag, s.Store, s.Counts()), Title: listTitle(s.Tag, list), Path: s.Store.ReadmePath(s.Tag.List), Texts: texts,
	}
	chosen, err := e.ChosenTag(s.Session)
	if err == nil {
		detail.Current, err = s.Tag.IsCurrent(s.Ctx, s.Repo, s.Store, chosen)
	}
	return detail, err
}

type UseRequest struct {
	Name string `json:"name"`
	// Keep, if not nil, is given the pin, for a caller that holds its own and passes it as
	// Engine.Pin from then on. The worktree's pin then stays as it is.
	Keep func(tags.Pin) `json:"-"`
}

// UseOp describes Use.
var UseOp = op.New("tag_use", op.Adds|op.Idempotent, Use,
	"Make a tag current for this server's later calls, until the worktree changes branch. Without name, follow the branch again. "+
		"Changes no file. Over HTTP, pass tag with each call instead.")

// Use pins a tag in this worktree until it changes branch. The name ""
// clears the pin. The reply shows the tag that is then current.
func Use(ctx context.Context, e engine.Engine, req UseRequest) (engine.Reply[TagDetail], error) {
	outranked := e.Tag
	e.Tag, e.At, e.Pin = strings.TrimSpace(req.Name), "", tags.Pin{}
	reply, err := engine.WithSession(ctx, e, func(session *engine.Session) (TagDetail, error) {
		if e.Tag != "" {
			tag, _, err := e.ResolveTag(session)
			if err != nil {
				return TagDetail{}, err
			}
			if e.Pin, err = tags.NewPin(ctx, session.Repo, tag.Name); err != nil {
				return TagDetail{}, err
			}
			session.Advise("%s stays current until this worktree changes branch, or you clear it with %s.", tag.Name, session.CommandHint("tag use --clear"))
		}
		if req.Keep == nil {
			if err := e.Pin.Save(session.Repo); err != nil {
				return TagDetail{}, err
			}
		}
		s, err := e.LoadScope(session)
		if err != nil {
			return TagDetail{}, err
		}
		if outranked != "" && outranked != s.Tag.Name {
			s.Warn("the tag %s, from --tag or GIT_TASKS_TAG, wins over a pin wherever it is set", outranked)
		}
		return tagDetail(e, s)
	})
	if err == nil && req.Keep != nil {
		req.Keep(e.Pin)
	}
	return reply, err
}

func listTitle(tag tags.Tag, list task.List) string { return cmp.Or(list.Title, tag.Name) }
