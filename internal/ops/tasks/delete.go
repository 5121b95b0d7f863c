package tasks

import (
	"context"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/task"
)

type DeleteRequest struct {
	Ref       string `json:"task_id" required:"true"`
	Reason    string `json:"reason" jsonschema:"Why, in 20+ characters. Kept as a comment."`
	Recursive bool   `json:"recursive" jsonschema:"Delete its subtasks too."`
	Force     bool   `json:"force" jsonschema:"Override another's claim."`
	Seen      []Seen `json:"-"`
}

// DeleteOp describes Delete.
var DeleteOp = op.New("task_delete", op.Overwrites, Delete,
	"Delete a task that should never have existed, and the references to it. To drop planned work, set its status to cancelled instead.")

// Delete moves a task, and with recursive everything beneath it, out of its
// list. The reply shows the task as it was.
func Delete(ctx context.Context, e engine.Engine, req DeleteRequest) (engine.Reply[engine.Task], error) {
	reply, err := DeleteMany(ctx, e, []string{req.Ref}, req)
	if err != nil {
		return engine.Reply[engine.Task]{}, err
	}
	return engine.Recast(reply, reply.Data[0]), nil
}

// DeleteMany is Delete for several tasks in one commit. The request's own Ref is ignored.
func DeleteMany(ctx context.Context, e engine.Engine, refs []string, req DeleteRequest) (engine.Reply[[]engine.Task], error) {
	return engine.Update(ctx, e, func(tx *engine.Tx) ([]engine.Task, error) {
		tx.Action = engine.Action{Force: req.Force, Reason: req.Reason}
		named, err := FindAll(tx.Scope, refs)
		if err == nil {
			err = checkSeen(tx, req.Seen)
		}
		if err != nil {
			return nil, err
		}
		tops := topmost(named)
		for _, n := range tops {
			beneath := slices.DeleteFunc(slices.Collect(n.Descendants()), func(sub *task.Node) bool { return slices.Contains(named, sub) })
			if len(beneath) > 0 && !req.Recursive {
				return nil, fault.New(fault.TransitionBlocked, "%s has %s: %s", n.ID, engine.Count(len(beneath), "subtask"), task.Few(task.IDs(beneath))).
					On("recursive").Remedy("Pass recursive (--recursive) to delete them too, or move them out first.")
			}
		}
		if err := tx.Enforce(task.StrictReason("deleting a task", req.Reason)); err != nil {
			return nil, err
		}
		rows := tx.Rows(named)
		for i, n := range named {
			rows[i].Ready, rows[i].Claim, rows[i].WaitingFor = false, nil, ""
			if strings.TrimSpace(req.Reason) == "" {
				continue
			}
			if err := StageComment(tx, task.TaskCommentsDir(n.ID), "Deleted: "+req.Reason); err != nil {
				return nil, err
			}
		}
		describeTrees(tx, "delete", tops)
		return rows, StageDeletion(tx, withSubtasks(tops))
	})
}

// StageDeletion stages the removal of tasks, and of every reference to them.
func StageDeletion(tx *engine.Tx, doomed []*task.Node) error {
	graph := tx.Store.Graph()
	gone := make(map[*task.Node]bool, len(doomed))
	for _, n := range doomed {
		gone[n] = true
		if err := tx.Remove(n.Meta); err != nil {
			return err
		}
	}
	var freed []string
	for n := range graph.Ordered() {
		lost := slices.DeleteFunc(slices.Clone(n.Needs), func(needed *task.Node) bool { return !gone[needed] })
		if gone[n] || len(lost) == 0 && !gone[n.Up] {
			continue
		}
		freed = append(freed, n.ID)
		err := tx.Amend(n, func(t *task.Task) {
			if t.DependsOn = task.Without(t.DependsOn, task.IDs(lost)...); gone[n.Up] {
				t.Parent = ""
			}
		})
		if err != nil {
			return err
		}
	}
	if len(freed) > 0 {
		tx.Warn("references to what was deleted were removed from %s", task.Few(freed))
	}
	return nil
}
