package lists

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
	"gittasks/tags"
)

// UpdateRequest is a change to a list's README, or to its name. A blank value
// leaves its field alone, and Clear names the fields to empty.
type UpdateRequest struct {
	Name        string `json:"name" jsonschema:"Default: the current tag."`
	NewName     string `json:"new_name" jsonschema:"Renames the list, not its branch."`
	Description string `json:"description"`
	tasks.BodyEdit
	Status   string   `json:"status" enum:"active,completed,archived"`
	Reason   string   `json:"reason" jsonschema:"20+ characters, to archive."`
	Note     string   `json:"closure_note" jsonschema:"20+ characters, to complete."`
	Branches []string `json:"branches" split:"true" jsonschema:"Replaces the patterns of other branches on which the list is current."`
	Clear    []string `json:"clear" split:"true" jsonschema:"Fields to empty, such as description or branches."`
	Force    bool     `json:"force" jsonschema:"Rename even if others have claimed its tasks."`

	Title                       string       `json:"-"`
	AddBranches, RemoveBranches []string     `json:"-"`
	Expect                      tasks.Expect `json:"-"`
}

func (e UpdateRequest) apply(list *task.List) (err error) {
	if err := tasks.CheckClear(e.Clear, "title", "description", "branches", "spec", "closure"); err != nil {
		return err
	}
	if !tasks.IsBlank(e.Title) || task.Includes(e.Clear, "title") {
		if list.Title, err = tasks.SingleLine("title", e.Title); err != nil {
			return err
		}
	}
	if !tasks.IsBlank(e.Description) || task.Includes(e.Clear, "description") {
		if list.Description, err = tasks.SingleLine("description", e.Description); err != nil {
			return err
		}
	}
	if len(e.Branches) > 0 || task.Includes(e.Clear, "branches") {
		list.Branches = nil
	}
	for _, pattern := range slices.Concat(e.Branches, e.AddBranches) {
		if pattern = strings.TrimSpace(pattern); pattern == "" || slices.Contains(list.Branches, pattern) {
			continue
		}
		if err := tags.CheckPattern(pattern); err != nil {
			return err
		}
		list.Branches = append(slices.Clip(list.Branches), pattern)
	}
	list.Branches = task.Without(list.Branches, e.RemoveBranches...)
	if e.Status != "" {
		if list.Status, err = task.ParseListStatus(e.Status); err != nil {
			return err
		}
	}
	if err := e.Apply(&list.Body, e.Clear...); err != nil {
		return err
	}
	list.Body = task.Task{Body: list.Body}.Take(task.Step{Note: e.Note}).Body
	return nil
}

// updateList runs a change of a tag's list, and replies with the tag.
func updateList(ctx context.Context, e engine.Engine, name string, use func(*engine.Tx, task.List) error) (engine.Reply[TagDetail], error) {
	return engine.Update(ctx, e.OnTag(name), func(tx *engine.Tx) (TagDetail, error) {
		if err := use(tx, tx.Store.List(tx.Tag.List)); err != nil {
			return TagDetail{}, err
		}
		if len(tx.Store.Edits()) > 0 {
			if err := tx.EnsureStore("", ""); err != nil {
				return TagDetail{}, err
			}
		}
		return tagDetail(e, tx.Scope)
	})
}

// UpdateOp describes Update.
var UpdateOp = op.New("tag_update", op.Overwrites|op.Idempotent, Update,
	"Change a tag's description, spec, closure or branch patterns, or complete, archive, restore or rename its list. Give only what changes.")

// Update changes a tag's list in one commit. Archiving and restoring are
// changes of its status.
func Update(ctx context.Context, e engine.Engine, req UpdateRequest) (engine.Reply[TagDetail], error) {
	var renamed engine.Engine
	reply, err := updateList(ctx, e, req.Name, func(tx *engine.Tx, before task.List) error {
		tx.Action = engine.Action{Force: req.Force, Reason: req.Reason}
		list := before
		if req.Expect.Title != nil {
			list.Title = listTitle(tx.Tag, before) // as the editor showed it
		}
		if err := req.Expect.Merge(&list.Title, &list.Body, func() error { return req.apply(&list) }); err != nil {
			return err
		}
		if err := checkList(tx, before, list); err != nil {
			return err
		}
		tx.Describe(listVerb(before.Status, list.Status), tx.Tag.Name)
		if before.Status == task.ListCompleted && list.Status == task.ListActive {
			reopened := task.Task{Meta: task.Meta{Status: task.Completed}, Body: list.Body}
			list.Body = reopened.Take(task.Step{To: task.Pending, Author: tx.Caller.Name, Time: tx.Now}).Body
		}
		if before.Status != list.Status && strings.TrimSpace(req.Reason) != "" {
			list.Body = list.Logged(tx.NewEntry("Now " + string(list.Status) + ": " + req.Reason))
		}
		if len(task.DiffList(before, list)) > 0 {
			if err := tx.SaveList(list); err != nil {
				return err
			}
		}
		if req.NewName == "" || req.NewName == list.Name {
			return nil
		}
		renamed = engine.Engine{Dir: e.Dir, Tag: tx.Tag.Name}
		return renameList(tx, list, req.NewName)
	})
	if err == nil && renamed.Tag != "" && !e.DryRun {
		reply.Data.Current = repin(ctx, renamed, reply.Data.Name) || reply.Data.Current
	}
	return reply, err
}

func listVerb(from, to task.ListStatus) string {
	switch {
	case from == to:
		return "edit-list"
	case to == task.ListArchived:
		return "archive-list"
	case to == task.ListCompleted:
		return "complete-list"
	case from == task.ListArchived:
		return "restore-list"
	}
	return "reopen-list"
}

// checkList applies the rules to a change of a list's README.
func checkList(tx *engine.Tx, before, after task.List) error {
	if after.Name == "" && (after.Status != before.Status && after.Status != task.ListActive || len(task.Without(after.Branches, before.Branches...)) > 0) {
		// A merge would carry the change to every other branch.
		return refuseRoot(tx, "have a status or branch patterns").
			Remedy("Merge or delete the branch when its work is over.")
	}
	switch after.Status {
	case before.Status, task.ListActive:
	case task.ListArchived:
		return tx.Enforce(task.StrictReason("archiving a list", tx.Action.Reason))
	case task.ListCompleted:
		active := slices.DeleteFunc(inList(tx.Store, after.Name), func(n *task.Node) bool { return n.Status.Finished() })
		if len(active) > 0 {
			return fault.New(fault.TransitionBlocked, "%s cannot be completed while these tasks are active: %s", after.Name, task.Few(task.IDs(active))).
				On("status").Remedy("Complete or cancel them first, or archive the list instead.")
		}
		done := task.Task{Meta: task.Meta{ID: after.Name, Status: task.Completed}, Body: after.Body}
		if unticked := done.Unticked(); unticked != "" {
			tx.Warn("%s", unticked)
		}
		for _, finding := range tx.Store.Graph().StrictTransition(done) {
			if err := tx.Enforce(finding); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseRoot(tx *engine.Tx, what string) *fault.Error {
	return fault.New(fault.Invalid, "%s is the root list, which all branches share; only a list of its own can %s", tx.Tag.Name, what).On("name")
}

// Progress appends an entry to a list's own log, and ticks the given criteria.
func Progress(ctx context.Context, e engine.Engine, req tasks.ProgressRequest) (engine.Reply[TagDetail], error) {
	return updateList(ctx, e, "", func(tx *engine.Tx, list task.List) error {
		if err := tasks.RequireText("content", req.Text); err != nil {
			return err
		}
		list.Body = list.Logged(tx.NewEntry(req.Text))
		if err := (tasks.BodyEdit{Check: req.Check}).Apply(&list.Body); err != nil {
			return err
		}
		tx.Describe("progress", "the list "+tx.Tag.Name)
		return tx.SaveList(list)
	})
}

// Comment adds a comment to a list.
func Comment(ctx context.Context, e engine.Engine, req tasks.CommentRequest) (engine.Reply[TagDetail], error) {
	return updateList(ctx, e, "", func(tx *engine.Tx, list task.List) error {
		tx.Describe("comment", "the list "+tx.Tag.Name)
		return tasks.StageComment(tx, task.ListCommentsDir(list.Name), req.Text)
	})
}

// DeleteComment removes one of a list's comments.
func DeleteComment(ctx context.Context, e engine.Engine, req tasks.DeleteCommentRequest) (engine.Reply[TagDetail], error) {
	return updateList(ctx, e, "", func(tx *engine.Tx, list task.List) error {
		tx.Describe("uncomment", "the list "+tx.Tag.Name)
		return tasks.StageCommentRemoval(tx, task.ListCommentsDir(list.Name), req.CommentID)
	})
}

// Source gives a list's README as it is stored, or as it would be made. The
// file's ID is the tag's name.
func Source(ctx context.Context, e engine.Engine, req ShowRequest) (engine.Reply[tasks.File], error) {
	return engine.View(ctx, e.OnTag(req.Name), func(s *engine.Scope) (tasks.File, error) {
		data, err := readReadme(s)
		return tasks.File{ID: s.Tag.Name, Path: s.Store.ReadmePath(s.Tag.List), Content: string(data)}, err
	})
}

func readReadme(s *engine.Scope) ([]byte, error) {
	data, err := s.Store.Read(s.Ctx, s.Store.ReadmePath(s.Tag.List))
	if err == nil && data == nil {
		return task.RenderList(s.Store.List(s.Tag.List))
	}
	return data, err
}

// Rewrite replaces a README from Source with an edited copy. Changes that others have made meanwhile are merged
// in.
func Rewrite(ctx context.Context, e engine.Engine, req tasks.RewriteRequest) (engine.Reply[TagDetail], error) {
	return updateList(ctx, e, req.ID, func(tx *engine.Tx, before task.List) error {
		tx.Action = engine.Action{Force: req.Force, Reason: req.Reason}
		file := tx.Store.ReadmePath(before.Name)
		current, err := readReadme(tx.Scope)
		if err != nil {
			return err
		}
		content, err := tasks.MergeEdit(file, []byte(req.Content), req.Edited, current)
		if err != nil || bytes.Equal(content, current) {
			return err
		}
		if err := tx.WriteFile(file, content); err != nil {
			return err
		}
		after := tx.Store.List(before.Name)
		tx.Describe(listVerb(before.Status, after.Status), tx.Tag.Name)
		return checkList(tx, before, after)
	})
}
