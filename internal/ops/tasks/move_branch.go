package tasks

import (
	"cmp"
	"context"
	"path"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// branchMove is the move of some tasks to another branch. It takes a commit on each
// branch. The target's comes first, so that an interruption leaves the task in
// both places and never in neither.
type branchMove struct {
	refs  []string
	to    Destination
	force bool

	from   *store.Snapshot
	named  []*task.Node
	nodes  []*task.Node      // those, with everything beneath them
	files  map[string]string // what was read of them, by path
	source gitstore.Place
	target *gitstore.Place // nil until the tasks arrive
}

func moveToBranch(ctx context.Context, e engine.Engine, refs []string, to Destination, force bool) (engine.Reply[[]engine.Detail], error) {
	c := &branchMove{refs: refs, to: to, force: force}
	return engine.WithSession(ctx, e, func(s *engine.Session) (moved []engine.Detail, err error) {
		// What would refuse the removal has to refuse the whole move.
		if e.DryRun {
			_, err = engine.UpdateInSession(s, e, c.leave)
		} else {
			err = engine.Rehearse(s, e, func(tx *engine.Tx) error {
				_, err := c.leave(tx)
				return err
			})
		}
		if err != nil {
			return moved, err
		}
		left := *s.Notes
		if moved, err = engine.UpdateInSession(s, e.OnTag(to.Tag), c.arrive); err != nil {
			return moved, err
		}
		arrived := *s.Notes
		if e.DryRun {
			s.Notes.Changes, s.Notes.Warnings = append(arrived.Changes, left.Changes...), append(arrived.Warnings, left.Warnings...)
			return moved, nil
		}
		if _, err := engine.UpdateInSession(s, e, c.leave); err != nil {
			return moved, fault.From(err).Remedy("%s is now on %s too. Delete it here to finish the move or, if it has changed here, delete it there and move it again.", task.Few(task.IDs(c.named)), arrived.Branch)
		}
		left, *s.Notes = *s.Notes, arrived
		for _, warning := range left.Warnings {
			s.Warn("%s", warning)
		}
		s.Advise("It left %s in commit %.7s.", left.Tag, left.Commit)
		return moved, nil
	})
}

// leave stages the removal. Once the tasks have arrived, it insists that they
// are as they were, and sends their claims after them.
func (c *branchMove) leave(tx *engine.Tx) (struct{}, error) {
	tx.Action = engine.Action{Force: c.force}
	named, err := FindAll(tx.Scope, c.refs)
	if err != nil {
		return struct{}{}, err
	}
	tops := topmost(named)
	nodes := withSubtasks(tops)
	if c.target == nil {
		c.nodes, c.files, c.source = nodes, map[string]string{}, tx.Tag.Place
		c.from, c.named = tx.Store, named
	}
	var held []claims.Claim
	for _, n := range nodes {
		data, err := tx.Store.Read(tx.Ctx, n.Path)
		if err != nil {
			return struct{}{}, err
		}
		if c.target != nil && c.files[n.Path] != string(data) {
			return struct{}{}, fault.New(fault.Conflict, "%s changed while it was being moved", n.Path)
		}
		c.files[n.Path] = string(data)
		if claim := tx.Claims.Of(n.ID); claim != nil && !claim.Remote && c.target != nil {
			held = append(held, *claim)
		}
	}
	tx.Describe("move", task.Few(task.IDs(tops))+" to "+c.to.Tag, task.IDs(nodes)...)
	if err := StageDeletion(tx, nodes); err != nil {
		return struct{}{}, err
	}
	if err := tx.ApplyRules(); err != nil {
		return struct{}{}, err
	}
	for _, claim := range held {
		c.carry(&claim)
		tx.Claims.Keep(claim)
	}
	return struct{}{}, nil
}

// keepDependencies refuses to move what a task that stays behind depends on, because that task would lose the dependency.
func (c *branchMove) keepDependencies() error {
	if c.force {
		return nil
	}
	moving := make(map[*task.Node]bool, len(c.nodes))
	for _, n := range c.nodes {
		moving[n] = true
	}
	for n := range c.from.Graph().Ordered() {
		if i := slices.IndexFunc(n.Needs, func(needed *task.Node) bool { return moving[needed] }); i >= 0 && !moving[n] {
			return fault.New(fault.TransitionBlocked, "%s depends on %s, and would stay behind without that dependency", n.ID, n.Needs[i].ID).On("to_tag").UnlessForced().
				Remedy("Move %s too, or pass force (--force) to drop the dependency.", n.ID)
		}
	}
	return nil
}

func (c *branchMove) arrive(tx *engine.Tx) ([]engine.Detail, error) {
	tx.Action, c.target = engine.Action{Force: c.force}, &tx.Tag.Place
	graph, list, tops := tx.Store.Graph(), tx.Tag.List, topmost(c.named)
	if err := tx.CheckListOpen(list); err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		if store.Known(graph, n.ID) {
			return nil, fault.New(fault.Conflict, "%s already knows %s, and two copies would clash in a merge", c.to.Tag, n.ID).On("to_tag").
				Remedy("Merge this branch into that one, which brings the task up to date there.").
				Remedy("To change its list there, move it with %s.", tx.TagHint(c.to.Tag))
		}
	}
	if err := c.keepDependencies(); err != nil {
		return nil, err
	}
	var order Ordering
	placed := map[*task.Node]*task.Meta{}
	for _, top := range tops {
		meta := top.Meta
		meta.List, meta.Parent, placed[top] = list, "", &meta
		if err := order.Place(graph, &meta, Position{}); err != nil {
			return nil, err
		}
	}
	for _, n := range c.nodes {
		err := CopyTask(tx, c.from, n, path.Join(task.ListDir(list), path.Base(n.Path)), func(t *task.Task) {
			if top := placed[n]; top != nil {
				t.Parent, t.Rank = "", top.Rank
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if err := order.Save(tx); err != nil {
		return nil, err
	}
	if err := stageMoves(tx, task.IDs(tops), list, c.to); err != nil {
		return nil, err
	}
	describeTrees(tx, "move", tops)
	if err := tx.EnsureStore("", ""); err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		if claim := tx.Claims.Of(n.ID); claim != nil && !claim.Remote {
			c.carry(claim) // for the reply; leave stores it
		}
	}
	return detailsOf(tx, c.named)
}

// carry puts a claim on the target's branch, unless it is for work on a third one.
func (c *branchMove) carry(claim *claims.Claim) {
	if claim.Branch == c.source.Branch {
		claim.MoveTo(claims.Workspace{Place: *c.target, Caller: cmp.Or(claim.From, claim.Worktree)})
	}
}
