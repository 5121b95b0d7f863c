package tasks

import (
	"context"
	"sync"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// Query is a Filter, and how to arrange and page what it finds.
type Query struct {
	query.Filter
	Tree bool `json:"tree" jsonschema:"Add ancestors and depth."` // as far up as Parent
	// AllBranches adds the tasks that unmerged branches have changed.
	AllBranches bool `json:"all_branches"`

	Limit int `json:"limit" jsonschema:"Default 25."` // 0 is no limit, but MCP never passes it
	// Cursor is a reply's NextCursor. CursorAfter gives one for a page cut shorter.
	Cursor string `json:"cursor"`
}

// CursorAfter gives the cursor that continues a listing after a row.
func CursorAfter(row engine.Task) string { return query.Cursor(row.ID, row.Branch) }

// Listing is what a query chooses, one part for each branch.
type Listing struct {
	Parts  []query.Selection
	Scopes map[string]*engine.Scope // by a part's Branch
}

// ListOp describes ListWithTimes.
var ListOp = op.New("task_list", op.Reads, ListWithTimes, "List or search tasks, without their texts. Hides finished ones unless asked.")

// List gives tasks in the order that the query asks for, or else in tree order, or for a search the best matches first.
func List(ctx context.Context, e engine.Engine, q Query) (engine.Reply[[]engine.Task], error) {
	return list(ctx, e, q, false)
}

// ListWithTimes is List, and reads the history to say when each task last changed.
func ListWithTimes(ctx context.Context, e engine.Engine, q Query) (engine.Reply[[]engine.Task], error) {
	return list(ctx, e, q, true)
}

func list(ctx context.Context, e engine.Engine, q Query, withTimes bool) (engine.Reply[[]engine.Task], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]engine.Task, error) {
		var history sync.WaitGroup
		defer history.Wait()
		if withTimes {
			history.Go(func() { _, _ = s.Store.LastChanged(ctx) }) // AddChanged gets the same answer, or meets the error again.
		}
		listing, err := Select(s, q)
		if err != nil {
			return nil, err
		}
		page, next, err := query.Page(listing.Parts, q.Cursor, q.Limit)
		if err != nil {
			return nil, err
		}
		s.Notes.Total, s.Notes.NextCursor = new(query.Count(listing.Parts)), next
		rows := []engine.Task{}
		for _, part := range page {
			var depths map[*task.Node]int
			if q.Tree && part.Branch == "" {
				depths = part.Depths()
			}
			scope := listing.Scopes[part.Branch]
			more := scope.Rows(part.Chosen)
			for i, n := range part.Chosen {
				more[i].Branch, more[i].Depth = part.Branch, depths[n]
			}
			if withTimes {
				scope.AddChanged(more)
			}
			if len(rows) == 0 { // Thousands of rows are not worth copying.
				rows = more
			} else {
				rows = append(rows, more...)
			}
		}
		if s.Store.Graph().Len() == 0 && len(rows) == 0 {
			s.Advise("There are no tasks here yet. Add one with %s, or bring in another tool's with `git tasks import .`.", s.CommandHint("add TITLE"))
		}
		return rows, nil
	})
}

// Select gives all that a query chooses in the current tag and, if it asks, on other branches.
func Select(s *engine.Scope, q Query) (Listing, error) {
	here, err := choose(s, q.Filter, q.Tree)
	listing := Listing{Parts: []query.Selection{here}, Scopes: map[string]*engine.Scope{"": s}}
	if err == nil && q.AllBranches {
		err = listing.addOtherBranches(s, q.Filter)
	}
	return listing, err
}

// choose applies a filter in the current tag. The reply names the tag of the filter's parent.
func choose(s *engine.Scope, f query.Filter, tree bool) (query.Selection, error) {
	if f.Parent != "" {
		if _, err := s.Find(f.Parent); err != nil {
			return query.Selection{}, fault.From(err).On("parent_id")
		}
	}
	if tree {
		return s.Source().ChooseTree(s.Ctx, f)
	}
	return s.Source().Choose(s.Ctx, f)
}

// ShowRequest names a task to read.
type ShowRequest struct {
	Ref string `json:"task_id" required:"true" jsonschema:"ID, unique prefix or alias; . is the list itself."`
}

// Show gives one task in full.
func Show(ctx context.Context, e engine.Engine, req ShowRequest) (engine.Reply[engine.Detail], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (engine.Detail, error) {
		detail, err := s.FullDetail(req.Ref)
		if err == nil {
			pointToWork(s, detail)
		}
		return detail, err
	})
}

// pointToWork says where to read a task that is being worked on elsewhere, since this branch's copy lacks its progress and closure.
func pointToWork(s *engine.Scope, detail engine.Detail) {
	claim := detail.Claim
	if s.Tag.Shared || claim == nil || claim.Branch == "" || claim.Branch == s.Tag.Place.Branch || claim.Status == detail.Status {
		return
	}
	if _, err := s.Repo.Resolve(s.Ctx, claim.Branch); err == nil { // The branch may be deleted, or not fetched.
		s.Advise("This is the task as this branch has it. Read the work on %s with %s.", claim.Branch, s.TagHint(claim.Branch))
	}
}
