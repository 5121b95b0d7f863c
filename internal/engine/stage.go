package engine

import (
	"path"

	"gittasks/internal/config"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// taskRevision is one task before and after a transaction. The rules compare the two, so they refuse only faults
// that the transaction introduces.
type taskRevision struct {
	before, after *task.Task // nil for a task that is new, or removed
	// restated is set when the status was asked for, even if it is the same:
	// starting a task that is in progress takes it over.
	restated bool
	action   Action
	// unread is the staged file from which after is still to be read.
	unread string
}

// WriteFile stages a file's content, or with nil its removal, outside the rules for tasks.
func (tx *Tx) WriteFile(file string, data []byte) error {
	edited, err := tx.Store.With(tx.Ctx, file, data)
	if err == nil {
		tx.Store = edited
	}
	return err
}

// RenameFile stages a file's move, with its bytes unchanged, outside the rules for tasks.
func (tx *Tx) RenameFile(from, to string) error {
	data, err := tx.Store.Read(tx.Ctx, from)
	if err != nil || from == to {
		return err
	}
	if err := tx.WriteFile(from, nil); err != nil {
		return err
	}
	return tx.WriteFile(to, data)
}

// Save stages a task, new or changed. To move its file, use Relocate.
func (tx *Tx) Save(t task.Task) error {
	data, err := tx.Store.Read(tx.Ctx, t.Path)
	if err != nil {
		return err
	}
	r, err := tx.revisionOf(t.ID, t.Path, data)
	if err != nil {
		return err
	}
	if r.after = &t; data == nil {
		data, err = task.Render(t)
	} else {
		data, err = task.Splice(data, t)
	}
	if err != nil {
		return err
	}
	return tx.WriteFile(t.Path, data)
}

// SaveFile stages a task's file byte for byte, under the same rules as Save.
func (tx *Tx) SaveFile(file string, content []byte) error {
	t, err := task.Parse(file, content)
	if err != nil {
		return fault.New(fault.Invalid, "%w", err)
	}
	if err := tx.reviseFile(t.ID, file, &t); err != nil {
		return err
	}
	return tx.WriteFile(file, content)
}

// SaveOneOfMany is SaveFile for a transaction of thousands of tasks. The rules read each file as they come to
// it, so that the tasks are not all held in memory beside their files.
func (tx *Tx) SaveOneOfMany(file string, content []byte) error {
	id := task.Locate(file).ID
	if err := tx.reviseFile(id, file, nil); err != nil {
		return err
	}
	tx.revisions[task.Fold(id)].unread = file
	return tx.WriteFile(file, content)
}

// readAfter completes a revision that SaveOneOfMany began.
func (tx *Tx) readAfter(r *taskRevision) error {
	if r.unread == "" {
		return nil
	}
	after, err := tx.Store.Task(tx.Ctx, &task.Node{Meta: task.Meta{Path: r.unread}})
	r.after, r.unread = &after, ""
	return err
}

// Relocate stages the move of a task's file to another list.
func (tx *Tx) Relocate(t task.Task, list string) (task.Task, error) {
	from := t.Path
	t.List, t.Path = list, path.Join(task.ListDir(list), path.Base(from))
	return t, tx.MoveFile(t.ID, from, t.Path, &t)
}

// Remove stages a task's deletion. Its file is kept unchanged, so that a merge
// follows it there and does not mistake some new task for it.
func (tx *Tx) Remove(t task.Meta) error {
	return tx.MoveFile(t.ID, t.Path, path.Join(task.DeletedDir, path.Base(t.Path)), nil)
}

// Erase removes a task as if it had never been there: no file is kept.
func (tx *Tx) Erase(t task.Meta) error {
	if err := tx.reviseFile(t.ID, t.Path, nil); err != nil {
		return err
	}
	return tx.WriteFile(t.Path, nil)
}

// MoveFile stages the move of a task's file. The task becomes after, which is nil for a deletion.
func (tx *Tx) MoveFile(id, from, to string, after *task.Task) error {
	if err := tx.reviseFile(id, from, after); err != nil {
		return err
	}
	return tx.RenameFile(from, to)
}

// reviseFile records what the task in a file is about to become.
func (tx *Tx) reviseFile(id, file string, after *task.Task) error {
	data, err := tx.Store.Read(tx.Ctx, file)
	if err != nil {
		return err
	}
	r, err := tx.revisionOf(id, file, data)
	if err == nil {
		r.after = after
	}
	return err
}

// revisionOf finds or begins a task's revision, from its file's present content.
func (tx *Tx) revisionOf(id, file string, data []byte) (*taskRevision, error) {
	if r, ok := tx.revisions[task.Fold(id)]; ok {
		r.action, r.unread = tx.Action, ""
		return r, nil
	}
	r := &taskRevision{action: tx.Action}
	if data != nil {
		before, err := task.Parse(file, data)
		if err != nil {
			return nil, fault.New(fault.BrokenFile, "%w", err)
		}
		r.before = &before
	}
	tx.revisions[task.Fold(id)], tx.unchecked = r, append(tx.unchecked, r)
	return r, nil
}

// Amend reads a whole task, applies a change to it, and stages the result.
func (tx *Tx) Amend(n *task.Node, change func(*task.Task)) error {
	t, err := tx.Store.Task(tx.Ctx, n)
	if err != nil {
		return err
	}
	change(&t)
	return tx.Save(t)
}

// SetStatus stages a task with a change of status by the caller.
func (tx *Tx) SetStatus(t task.Task, step task.Step) error {
	step.Author, step.Time = tx.Caller.Name, tx.Now
	if t.DeferralOver(tx.Today()) {
		t.Until = "" // or deferring it again would do nothing
	}
	if tx.StatusFor(step.To) != step.To && t.Status != step.To {
		step.To = task.Review
		tx.Advise("This project reviews agents' work, so %s is in review. It is completed when someone else approves it.", t.ID)
	}
	if err := tx.Save(t.Take(step)); err != nil {
		return err
	}
	tx.revisions[task.Fold(t.ID)].restated = true
	return nil
}

// EnsureStore stages the files that make a store, where they are missing. It does not replace
// settings that were deleted by hand, which may have been a slip.
func (tx *Tx) EnsureStore(name, description string) error {
	if tx.storeDeleted {
		return fault.New(fault.Conflict, "%s has been deleted, and that is not committed", task.Dir).
			Remedy("To bring it back, run at the top of the worktree: git checkout HEAD -- %s", task.Dir).
			Remedy("To start afresh, commit the deletion first.")
	}
	for file, content := range map[string][]byte{
		task.ConfigPath:     config.Render(name, description),
		task.AttributesPath: []byte(task.Attributes),
	} {
		existing, err := tx.Store.Read(tx.Ctx, file)
		if err == nil && existing == nil {
			err = tx.WriteFile(file, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SaveList stages a list's README.
func (tx *Tx) SaveList(list task.List) error {
	file := tx.Store.ReadmePath(list.Name)
	data, err := tx.Store.Read(tx.Ctx, file)
	switch {
	case err != nil:
	case data == nil:
		data, err = task.RenderList(list)
	default:
		data, err = task.SpliceList(data, list)
	}
	if err != nil {
		return err
	}
	return tx.WriteFile(file, data)
}
