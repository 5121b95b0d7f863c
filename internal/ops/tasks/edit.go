package tasks

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// UpdateRequest is any change to one task that leaves it where it is. A blank
// value leaves its field alone, and Clear names the fields to empty.
type UpdateRequest struct {
	Ref   string `json:"task_id" required:"true"`
	Title string `json:"title"`
	Fields
	BodyEdit
	Status       string   `json:"status" enum:"pending,in_progress,review,blocked,deferred,completed,failed,cancelled"`
	Reason       string   `json:"reason" jsonschema:"20+ characters, to block, fail, or rewrite a started spec."`
	Until        string   `json:"until" jsonschema:"Defer to this date."`
	Note         string   `json:"closure_note"`
	AddLabels    []string `json:"add_labels" split:"true"`
	RemoveLabels []string `json:"remove_labels" split:"true"`
	DependsOn    []string `json:"depends_on" split:"true" jsonschema:"Replaces them all."`
	Clear        []string `json:"clear" split:"true" jsonschema:"Fields to empty, such as due."`
	Force        bool     `json:"force" jsonschema:"Override another's claim."`

	AddDependencies, RemoveDependencies []string `json:"-"`
	Expect                              Expect   `json:"-"`
}

// Apply makes the changes that need no other task: all but the status and the new dependencies.
func (r UpdateRequest) Apply(t *task.Task) (err error) {
	if err := CheckClear(r.Clear, clearable()...); err != nil {
		return err
	}
	for _, key := range task.Without(r.Clear, "spec", "closure") {
		if err := t.Set(task.Fold(key), ""); err != nil {
			return err
		}
	}
	if !IsBlank(r.Title) {
		if t.Title, err = SingleLine("title", r.Title); err != nil {
			return err
		}
	}
	for _, label := range r.AddLabels {
		if label, err = SingleLine("labels", label); err != nil {
			return err
		} else if label != "" {
			t.Labels = task.With(t.Labels, label)
		}
	}
	for _, label := range r.RemoveLabels {
		t.Labels = task.Without(t.Labels, strings.TrimSpace(label))
	}
	return cmp.Or(r.apply(t), r.BodyEdit.Apply(&t.Body, r.Clear...))
}

// Update changes a task's fields, criteria, dependencies and status in one commit.
func Update(ctx context.Context, e engine.Engine, req UpdateRequest) (engine.Reply[engine.Detail], error) {
	if !IsBlank(req.Until) {
		req.Status = cmp.Or(req.Status, string(task.Deferred))
	}
	// A status belongs with the work, whoever holds the task. Other edits follow only the caller's own claim.
	return UpdateAtClaim(ctx, e, []string{req.Ref}, req.Status == "", func(tx *engine.Tx) (engine.Detail, error) {
		edited, err := editTask(tx, req)
		if err != nil {
			return engine.Detail{}, err
		}
		return tx.Detail(edited.ID)
	})
}

func editTask(tx *engine.Tx, edit UpdateRequest) (task.Task, error) {
	before, err := tx.Load(edit.Ref)
	if err != nil {
		return before, err
	}
	tx.Action = engine.Action{Force: edit.Force, Reason: edit.Reason}
	tx.DescribeTasks("edit", before.Meta)
	t := before
	if unassign, err := edit.spellOut(tx.Session); err != nil {
		return t, err
	} else if unassign {
		edit.Clear = task.With(edit.Clear, "assignee")
	}
	if err := edit.Expect.Merge(&t.Title, &t.Body, func() error { return edit.Apply(&t) }); err != nil {
		return t, err
	}
	if err := editDependencies(tx, &t, before.DependsOn, edit); err != nil {
		return t, err
	}
	rewritten := before.Rewrites(t.Spec) || !IsBlank(edit.Spec) && edit.Status == "" && t.Spec != before.Spec
	if rewritten && strings.TrimSpace(edit.Reason) != "" {
		t.Body = t.Logged(tx.NewEntry("Rewrote the spec: " + edit.Reason))
	}
	if edit.Status == "" {
		// Without a rewrite, the reason replaces the explanation of the task's present status.
		step := task.Step{To: t.Status, Note: edit.Note}
		if !rewritten {
			step.Reason = edit.Reason
		}
		t = t.Take(step)
		return t, tx.Save(t)
	}
	status, err := task.ParseStatus(edit.Status)
	if err != nil {
		return t, err
	}
	until, err := deferralEnd(tx.Session, status, edit.Until)
	if err != nil {
		return t, err
	}
	if status != before.Status || reflect.DeepEqual(t, before) {
		tx.DescribeTasks(engine.StatusVerb(before.Status, tx.StatusFor(status)), t.Meta)
	}
	step := task.Step{To: status, Reason: edit.Reason, Note: edit.Note, Until: until}
	return t.Take(step), tx.SetStatus(t, step)
}

func editDependencies(tx *engine.Tx, t *task.Task, had []string, edit UpdateRequest) error {
	if len(edit.DependsOn) > 0 {
		t.DependsOn = nil
	}
	// A reference that the task has is taken as it stands: it may name a task that is gone.
	resolve := func(ref string) (string, error) {
		if task.Includes(had, ref) {
			return ref, nil
		}
		n, err := tx.FindRelated(ref, "depends_on")
		if err != nil {
			return "", err
		}
		return n.ID, nil
	}
	var wanted []string
	for _, ref := range slices.Concat(edit.DependsOn, edit.AddDependencies) {
		id, err := resolve(ref)
		if err != nil {
			return err
		}
		t.DependsOn, wanted = task.With(t.DependsOn, id), append(wanted, id)
	}
	for _, ref := range edit.RemoveDependencies {
		id, err := resolve(ref)
		if err != nil {
			return err
		}
		if task.Includes(wanted, id) { // It was only given under another name.
			continue
		}
		if !task.Includes(had, id) {
			tx.Warn("%s did not depend on %s", t.ID, id)
		}
		t.DependsOn = task.Without(t.DependsOn, id)
	}
	return nil
}

// File is a task's file, for an editor.
type File struct {
	ID      string `json:"id"`
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Source gives a task's file as it is stored.
func Source(ctx context.Context, e engine.Engine, req ShowRequest) (engine.Reply[File], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (File, error) {
		n, err := s.Find(req.Ref)
		if err != nil {
			return File{}, err
		}
		data, err := s.Store.Read(ctx, n.Path)
		return File{ID: n.ID, Path: n.Path, Content: string(data)}, err
	})
}

type RewriteRequest struct {
	File
	Edited []byte
	Reason string
	Force  bool
}

// Rewrite replaces a file from Source with an edited copy, under the usual
// rules. Changes that others have made meanwhile are merged in.
func Rewrite(ctx context.Context, e engine.Engine, req RewriteRequest) (engine.Reply[engine.Detail], error) {
	return engine.Update(ctx, e, func(tx *engine.Tx) (engine.Detail, error) {
		tx.Action = engine.Action{Force: req.Force, Reason: req.Reason}
		n, err := tx.Find(req.ID)
		if err != nil {
			return engine.Detail{}, err
		}
		if _, err := task.Parse(n.Path, req.Edited); err != nil {
			return engine.Detail{}, fault.New(fault.Invalid, "%w", err)
		}
		current, err := tx.Store.Read(ctx, n.Path)
		if err != nil {
			return engine.Detail{}, err
		}
		content, err := MergeEdit(n.Path, []byte(req.Content), req.Edited, current)
		if err != nil {
			return engine.Detail{}, err
		}
		tx.DescribeTasks("edit", n.Meta)
		if err := tx.SaveFile(n.Path, content); err != nil {
			return engine.Detail{}, err
		}
		return tx.Detail(n.ID)
	})
}

// IsList reports whether a reference to a task stands for the current list's README.
func IsList(ref string) bool { return strings.TrimSpace(ref) == "." }

// MergeEdit gives an editor's result, with what others changed meanwhile merged in.
func MergeEdit(file string, base, edited, current []byte) ([]byte, error) {
	if bytes.Equal(current, base) {
		return edited, nil
	}
	merged, clean, err := task.Merge(file, base, edited, current)
	if err != nil || !clean {
		return nil, staleError(file)
	}
	return merged, nil
}
