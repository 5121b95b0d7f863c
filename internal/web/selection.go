package web

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/ops/documents"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

// This file has the forms that act on one task or on a selection, in one commit.

// each splits a field that has a value for each task. An ID is part of a file's name, so it has no slash.
func each(values string) []string { return strings.Split(values, "/") }

// forSeveral gives the descriptor of an operation's form for several tasks, whose task_id names them all.
func forSeveral[Req, Data any](one op.Info, run op.Func[Req, Data]) op.Op[Req, Data] {
	return op.New(one.Name, one.Effect, run, one.Description)
}

func updateSeveral() handler {
	run := func(ctx context.Context, e engine.Engine, req tasks.UpdateRequest) (engine.Reply[[]engine.Task], error) {
		return tasks.UpdateMany(ctx, e, tasks.UpdateManyRequest{Refs: each(req.Ref), Change: req})
	}
	return submit(forSeveral(documents.UpdateOp.Info, run), nil, func(_ tasks.UpdateRequest, reply engine.Reply[[]engine.Task]) outcome {
		if !reply.Committed {
			return say("Nothing needed changing.")
		}
		return say("Changed %s.", naming(reply.Data))
	})
}

func moveSeveral() handler {
	run := func(ctx context.Context, e engine.Engine, req tasks.MoveRequest) (engine.Reply[[]engine.Detail], error) {
		return tasks.MoveMany(ctx, e, each(req.Ref), req)
	}
	return submit(forSeveral(tasks.MoveOp.Info, run), chosenPlace, placed)
}

func deleteSeveral() handler {
	run := func(ctx context.Context, e engine.Engine, req tasks.DeleteRequest) (engine.Reply[[]engine.Task], error) {
		return tasks.DeleteMany(ctx, e, each(req.Ref), req)
	}
	asSeen := func(f form, req *tasks.DeleteRequest) error {
		req.Seen = f.takeSeen()
		return nil
	}
	return submit(forSeveral(tasks.DeleteOp.Info, run), asSeen, func(_ tasks.DeleteRequest, reply engine.Reply[[]engine.Task]) outcome {
		return say("Deleted %s.", naming(reply.Data))
	})
}

// naming gives the ID of one task, or the count of several.
func naming(rows []engine.Task) string {
	if len(rows) == 1 {
		return rows[0].ID
	}
	return engine.Count(len(rows), "task")
}

// takeSeen takes the fields that say how the page showed the tasks.
func (f form) takeSeen() []tasks.Seen {
	stages, counts := each(f.take("seen_status")), each(f.take("seen_subtasks"))
	var seen []tasks.Seen
	for i, ref := range each(f.Get("task_id")) {
		was := tasks.Seen{Ref: ref}
		if i < len(stages) {
			if stage, err := task.ParseStatus(stages[i]); err == nil {
				was.Stage = stage
			}
		}
		if i < len(counts) {
			if count, err := strconv.Atoi(counts[i]); err == nil {
				was.Subtasks = &count
			}
		}
		seen = append(seen, was)
	}
	return seen
}

// statusAsShown changes the status that the page showed, on whichever branch has it.
// The dialog's one text is the closure note of work that is handed in.
func statusAsShown(f form, req *tasks.SetStatusRequest) (err error) {
	if status, _ := task.ParseStatus(f.Get("status")); status.HandsOver() {
		req.Note = f.take("reason")
	}
	req.Seen = f.takeSeen()
	req.Refs = each(f.take("task_id"))
	*f.engine, err = tasks.AtShownStatus(f.ctx, *f.engine, req)
	return err
}

func moved(_ tasks.SetStatusRequest, reply engine.Reply[[]engine.Task]) outcome {
	said := say("Moved %s to %s.", naming(reply.Data), label(reply.Data[0].Status))
	if len(reply.Data) == 1 {
		said.Task, said.Link = reply.Data[0].ID, taskIn(reply.Tag, reply.Data[0].ID)
	}
	return said
}

// chosenPlace reads the dialog's choice of place. A drag or a key sends the request's own fields.
func chosenPlace(f form, req *tasks.MoveRequest) error {
	place, other := f.take("place"), strings.TrimSpace(f.take("other"))
	switch {
	case place == "first":
		req.First = true
	case place == "top":
		req.Parent = new("")
	case place != "" && other == "":
		return fault.New(fault.Invalid, "the other task is not named").On("other").Remedy("Type its ID, or words of its title and choose it.")
	case place == "under":
		req.Parent = &other
	case place == "after":
		req.After = other
	}
	return nil
}

func placed(_ tasks.MoveRequest, reply engine.Reply[[]engine.Detail]) outcome {
	t := reply.Data[0]
	said, what, where := outcome{Task: t.ID}, t.ID, "at the top level"
	if len(reply.Data) > 1 {
		what = engine.Count(len(reply.Data), "task")
	}
	for _, ancestor := range t.Ancestors {
		said.Open, where = append(said.Open, ancestor.ID), "under "+ancestor.Title
	}
	if said.Message = fmt.Sprintf("Placed %s %s.", what, where); !reply.Committed {
		said.Message = "Nothing needed moving."
	}
	return said
}
