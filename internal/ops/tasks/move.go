package tasks

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/task"
)

// Destination is where a task goes, with everything beneath it.
type Destination struct {
	Parent string // beneath this task
	Top    bool   // to the top level
	Position
	Tag string // to the top level of this tag's list, unless Parent or After says more
}

type MoveRequest struct {
	Ref    string  `json:"task_id" required:"true"`
	Parent *string `json:"parent_id" jsonschema:"The new parent, or an empty string for the top level."`
	After  string  `json:"after" jsonschema:"The sibling to follow."`
	First  bool    `json:"first" jsonschema:"Put it before its siblings."`
	Tag    string  `json:"to_tag" jsonschema:"The list or branch to move it to."`
	Force  bool    `json:"force" jsonschema:"Override another's claim."`
}

// MoveOp describes Move.
var MoveOp = op.New("task_move", op.Overwrites|op.Idempotent, Move, "Move a task, with its subtasks, to another parent, position or tag.")

// Move changes a task's parent, its place among its siblings, or its list.
func Move(ctx context.Context, e engine.Engine, req MoveRequest) (engine.Reply[engine.Detail], error) {
	reply, err := MoveMany(ctx, e, []string{req.Ref}, req)
	if err != nil {
		return engine.Reply[engine.Detail]{}, err
	}
	return engine.Recast(reply, reply.Data[0]), nil
}

// MoveMany is Move for several tasks in one commit. They arrive in the order
// in which they are named. The request's own Ref is ignored.
func MoveMany(ctx context.Context, e engine.Engine, refs []string, req MoveRequest) (engine.Reply[[]engine.Detail], error) {
	to := Destination{Position: Position{After: req.After, First: req.First}, Tag: req.Tag}
	if req.Parent != nil {
		to.Parent, to.Top = *req.Parent, *req.Parent == ""
	}
	switch {
	case to == Destination{}:
		return engine.Reply[[]engine.Detail]{}, fault.New(fault.Usage, "there is nowhere to move the task to").
			Remedy("To move it to another list or branch, give to_tag (--to-tag).").
			Remedy(`To put it under another task, give parent_id (--parent). "" is the top level.`).
			Remedy("To reorder it among its siblings, give after (--after) or first (--first).")
	case to.First && to.After != "":
		return engine.Reply[[]engine.Detail]{}, fault.New(fault.Usage, "the task cannot go to two places").
			Remedy("Give either a sibling to follow or the first place.")
	}
	reply, err := engine.Update(ctx, e, func(tx *engine.Tx) ([]engine.Detail, error) {
		tx.Action = engine.Action{Force: req.Force}
		named, err := FindAll(tx.Scope, refs)
		if err != nil {
			return nil, err
		}
		moving, list := named, ""
		if to.Tag != "" {
			target, err := tx.Tag.Resolve(ctx, tx.Repo, tx.Store, to.Tag)
			if err != nil {
				return nil, fault.From(err).On("to_tag")
			}
			if !target.Beside(tx.Tag) {
				return nil, errOtherBranch
			}
			moving, list = topmost(named), target.List // A subtask goes along, and stays one.
		}
		for i := 0; i < len(moving) && !req.Force; i++ {
			if err := tx.RespectOwner(moving[i].ID); err != nil {
				return nil, err
			}
		}
		tx.DescribeTasks("move", metasOf(moving)...)
		if err := stageMoves(tx, task.IDs(moving), list, to); err != nil {
			return nil, err
		}
		tx.Notes.Tag = tx.Tag.Name
		return detailsOf(tx, named)
	})
	if errors.Is(err, errOtherBranch) {
		return moveToBranch(ctx, e, refs, to, req.Force)
	}
	return reply, err
}

var errOtherBranch = errors.New("the tag is on another branch")

func detailsOf(tx *engine.Tx, nodes []*task.Node) (details []engine.Detail, err error) {
	details = make([]engine.Detail, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		details[i], err = tx.Detail(nodes[i].ID)
	}
	return details, err
}

// stageMoves stages several moves, to a list if the destination has a tag.
func stageMoves(tx *engine.Tx, ids []string, list string, to Destination) error {
	if to.Position != (Position{}) { // Each goes in ahead of those before it.
		ids = slices.Clone(ids)
		slices.Reverse(ids)
	}
	for _, id := range ids {
		n := tx.Store.Graph().Get(id)
		if to.Tag == "" {
			list = n.List
		}
		if err := stageMove(tx, n, list, to); err != nil {
			return err
		}
		// A cycle must be refused before the next move walks the tree.
		if err := tx.ApplyRules(); err != nil {
			return err
		}
	}
	return nil
}

// stageMove stages a task's move within the snapshot.
func stageMove(tx *engine.Tx, n *task.Node, list string, to Destination) error {
	graph := tx.Store.Graph()
	placed := n.Meta
	if placed.List, placed.Parent = list, graph.ParentOf(n); list != n.List && (n.Up == nil || n.Up.List != list) {
		placed.Parent = ""
	}
	if to.After != "" {
		sibling, err := tx.FindRelated(to.After, "after")
		if err != nil {
			return err
		}
		if sibling == n {
			return fault.New(fault.Invalid, "%s cannot go after itself", n.ID).On("after").Remedy("Name the task that it should follow.")
		}
		to.After, placed.List, placed.Parent = sibling.ID, sibling.List, graph.ParentOf(sibling)
	}
	if to.Top {
		placed.Parent = ""
	} else if to.Parent != "" {
		parent, err := tx.FindRelated(to.Parent, "parent_id")
		if err != nil {
			return err
		}
		placed.List, placed.Parent = parent.List, parent.ID
	}
	if to.Tag != "" && placed.List != list {
		return fault.New(fault.Invalid, "the task to go under or after is not in %s", to.Tag).On("to_tag")
	}
	if strings.EqualFold(placed.Parent, n.Parent) && placed.List == n.List && to.Position == (Position{}) {
		return nil
	}
	var order Ordering
	if err := order.Place(graph, &placed, to.Position); err != nil {
		return err
	}
	if err := tx.Amend(n, func(t *task.Task) { t.Parent, t.Rank = placed.Parent, placed.Rank }); err != nil {
		return err
	}
	if placed.List != n.List {
		if err := tx.CheckListOpen(placed.List); err != nil {
			return err
		}
		if err := RelocateAll(tx, slices.AppendSeq([]*task.Node{n}, n.Descendants()), placed.List); err != nil {
			return err
		}
	}
	return order.Save(tx)
}

func RelocateAll(tx *engine.Tx, nodes []*task.Node, list string) error {
	for _, n := range nodes {
		whole, err := tx.Store.Task(tx.Ctx, n)
		if err != nil {
			return err
		}
		if _, err := tx.Relocate(whole, list); err != nil {
			return err
		}
	}
	return nil
}
