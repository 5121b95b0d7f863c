package history

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/rescue"
	"gittasks/internal/task"
)

// RescueRequest is the input of Rescue. With neither IDs nor All, it only lists.
type RescueRequest struct {
	IDs     []string `json:"ids"`
	All     bool     `json:"all"`
	Discard bool     `json:"discard"`
	Force   bool     `json:"force"`
}

// RescueOp describes Rescue. It is for people, and so is not a tool.
var RescueOp = op.New("rescue", op.Overwrites, Rescue, "List, restore or discard what the branches have lost.")

// Lost lists what Rescue does, but spares the search unless the check that every read makes has found something missing.
func Lost(ctx context.Context, e engine.Engine) (engine.Reply[[]rescue.Loss], error) {
	return engine.View(ctx, e, func(s *engine.Scope) ([]rescue.Loss, error) {
		if missing, err := s.Copies().Missing(ctx, s.Tag.Place); err != nil || missing == (rescue.Tally{}) {
			return nil, err
		}
		return s.Copies().Find(ctx, s.Tag.Place)
	})
}

// Rescue lists the changes that the branches have lost, or restores or discards
// some of them. It replies with those that it listed or dealt with.
func Rescue(ctx context.Context, e engine.Engine, req RescueRequest) (engine.Reply[[]rescue.Loss], error) {
	return engine.WithSession(ctx, e, func(session *engine.Session) ([]rescue.Loss, error) {
		acts := req.All || len(req.IDs) > 0
		switch {
		case req.All && len(req.IDs) > 0, req.Discard && !acts:
			return nil, fault.New(fault.Usage, "give either IDs or --all").Remedy("See what is lost with `git tasks rescue`.")
		case acts && e.ReadOnly:
			return nil, e.RefuseReadOnly()
		case req.Discard && session.Caller.Agent:
			return nil, fault.New(fault.Invalid, "only a person can discard lost work").Remedy("Tell a person what `git tasks rescue` lists.")
		}
		// The search is slow, so it comes before the lock is taken.
		s, err := e.LoadScope(session)
		if err != nil {
			return nil, err
		}
		losses, err := s.Copies().Find(ctx, s.Tag.Place)
		if err != nil || !acts {
			return losses, err
		}
		if !req.All {
			if losses, err = namedLosses(losses, req); err != nil {
				return nil, err
			}
		}
		if !req.Discard {
			losses, err = engine.UpdateInSession(session, e, func(tx *engine.Tx) ([]rescue.Loss, error) {
				if tx.Tag.Place.Branch != s.Tag.Place.Branch {
					return nil, fault.New(fault.Conflict, "the checkout changed branch during the search").Remedy("Try again.")
				}
				return restore(tx, losses, req)
			})
		}
		if err == nil && !e.DryRun {
			err = s.Copies().Forget(losses)
		}
		return engine.NonNil(losses), err
	})
}

// namedLosses picks losses by their IDs, or the starts of them.
func namedLosses(losses []rescue.Loss, req RescueRequest) ([]rescue.Loss, error) {
	var all, wanted []string
	for _, loss := range losses {
		all = append(all, loss.ID)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, ref := range req.IDs {
		matches := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return ref == "" || !strings.HasPrefix(task.Fold(id), task.Fold(ref)) })
		switch {
		case len(matches) == 0:
			return nil, fault.New(fault.NotFound, "nothing of %q is lost", ref).Remedy("See what is lost with `git tasks rescue`.")
		case len(matches) > 1 && !strings.EqualFold(matches[0], ref):
			return nil, fault.New(fault.Ambiguous, "%q could be %s", ref, task.Few(matches)).Remedy("Give more of the ID.")
		}
		wanted = task.With(wanted, matches[0])
	}
	// A task comes back with the lost tasks that it refers to.
	for i := 0; i < len(wanted) && !req.Discard; i++ {
		for _, loss := range losses {
			if loss.ID == wanted[i] {
				wanted = task.With(wanted, loss.Needs...)
			}
		}
	}
	return slices.DeleteFunc(losses, func(loss rescue.Loss) bool { return !task.Includes(wanted, loss.ID) }), nil
}

func restore(tx *engine.Tx, losses []rescue.Loss, req RescueRequest) ([]rescue.Loss, error) {
	tx.Action = engine.Action{Kind: engine.Rescue, Force: req.Force}
	var ours []rescue.Loss
	for _, loss := range losses {
		switch {
		case loss.Homeless && task.Includes(req.IDs, loss.ID):
			return nil, fault.New(fault.NotFound, "%s is on %s, and not on this branch", loss.ID, loss.Home).
				Remedy("Restore it there: git tasks rescue %s --tag %s", loss.ID, loss.Home)
		case loss.Homeless || req.All && loss.Home != "":
			tx.Warn("what belongs on %s was left; restore it with `git tasks rescue --all --tag %s`", loss.Home, loss.Home)
		default:
			ours = append(ours, loss)
		}
	}
	graph := tx.Store.Graph()
	restored, err := rescue.Restore(ours, func(file string) (rescue.Version, error) {
		if place := task.Locate(file); place.Kind == task.TaskFile || place.Kind == task.DeletedFile {
			if n := graph.Get(place.ID); n != nil {
				file = n.Path
			} else if kept, deleted := tx.Store.Deleted(place.ID); deleted {
				file = kept
			} else if graph.Absence(place.ID) == task.Unreadable {
				_, err := tx.Store.Find(place.ID, "")
				return rescue.Version{}, err
			}
		}
		data, err := tx.Store.Read(tx.Ctx, file)
		if data == nil {
			file = ""
		}
		return rescue.Version{Path: file, Text: string(data)}, err
	})
	if err != nil {
		return nil, err
	}
	if len(restored.Done) < len(ours) {
		tx.Warn("some of it is still in the files, but in no commit; keep it with `git add %s && git commit`", task.Dir)
	}
	if len(restored.Done) == 0 {
		return nil, nil
	}
	if err := stageRestored(tx, restored); err != nil {
		return nil, fault.From(err).Remedy("Nothing was restored. Name the others by ID, or forget this one with --discard.")
	}
	var ids []string
	for _, loss := range restored.Done {
		if tx.Store.Graph().Get(loss.ID) != nil {
			ids = append(ids, loss.ID)
		}
	}
	tx.Describe("rescue", "the lost work of "+engine.Count(len(ids), "task"), ids...)
	return restored.Done, nil
}

func stageRestored(tx *engine.Tx, restored rescue.Restored) error {
	for _, edit := range restored.Edits {
		if err := stageEdit(tx, edit.Before, edit.After); err != nil {
			return err
		}
	}
	for _, conflict := range restored.Conflicts {
		place := task.Locate(conflict.Path)
		dir := task.TaskCommentsDir(place.ID)
		if place.Kind == task.ReadmeFile {
			dir = task.ListCommentsDir(place.List)
		}
		tx.Warn("the %s in %s has changed since, so the lost one is kept as a comment", conflict.Field, path.Base(conflict.Path))
		if err := tasks.StageComment(tx, dir, fmt.Sprintf("A lost version of the %s:\n\n%s", conflict.Field, conflict.Text)); err != nil {
			return err
		}
	}
	if err := tx.EnsureStore("", ""); err != nil {
		return err
	}
	return tx.ApplyRules()
}

func stageEdit(tx *engine.Tx, before, after rescue.Version) error {
	from := task.Locate(before.Path)
	switch {
	case after.Path == "" && from.Kind == task.TaskFile:
		return tx.Erase(task.Meta{ID: from.ID, Path: before.Path})
	case after.Path == "":
		return tx.WriteFile(before.Path, nil)
	case before.Path == "" || before.Path == after.Path:
	case from.Kind == task.TaskFile:
		if err := tx.MoveFile(from.ID, before.Path, after.Path, nil); err != nil {
			return err
		}
	default:
		if err := tx.WriteFile(before.Path, nil); err != nil {
			return err
		}
	}
	if task.Locate(after.Path).Kind == task.TaskFile {
		return tx.SaveFile(after.Path, []byte(after.Text))
	}
	return tx.WriteFile(after.Path, []byte(after.Text))
}
