package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/secret"
	"gittasks/internal/task"
	"gittasks/tags"
)

// Schedule is what is left of a run over one tree.
type Schedule struct {
	Root  Step
	Steps []Step
	Tree  []Member

	// Caller is the name under which this engine claims tasks.
	Caller string
	Place  gitstore.Place
	// ListTag names the root's list in any checkout.
	ListTag string
	// Shared is set when every branch sees the same tasks.
	Shared   bool
	StateDir string
}

// Member is any task of a run's tree.
type Member struct {
	ID     string
	Status task.Status
	// Waiting is set when it has active subtasks.
	Waiting bool
}

// Step is a task that an agent is to be run on.
type Step struct {
	engine.Task
	// After is the unfinished tasks that it waits for, in the tree or outside.
	After []string `json:"after"`
	// Hindrance is why it cannot run even then, apart from its own status and claim.
	Hindrance string `json:"hindrance,omitempty"`
}

// readSchedule gives the steps that are left in a tree, in an order in which they can run.
func readSchedule(ctx context.Context, e engine.Engine, ref string, traversal task.Traversal) (engine.Reply[Schedule], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Schedule, error) {
		root, err := s.Find(ref)
		if err == nil {
			err = reopenUnmergedJobs(s, root)
		}
		if err != nil {
			return Schedule{}, err
		}
		root = s.Store.Graph().Get(root.ID)
		schedule := Schedule{Root: runStep(s, root, task.DepthFirst), Steps: []Step{}, Caller: s.Caller.Name, Place: s.Tag.Work, Shared: s.Tag.Shared, ListTag: tags.Root, StateDir: s.Repo.StateDir()}
		if root.List != "" {
			schedule.ListTag += "/" + root.List
		}
		for _, n := range s.Store.Graph().Schedule(root, traversal) {
			schedule.Steps = append(schedule.Steps, runStep(s, n, traversal))
		}
		for _, n := range withDescendants(root) {
			schedule.Tree = append(schedule.Tree, Member{ID: n.ID, Status: n.Status, Waiting: len(n.ActiveChildren()) > 0})
		}
		return schedule, nil
	})
}

// reopenUnmergedJobs makes the scope show as pending what jobs have completed and the run has yet to verify
// and merge. A shared backlog hears of a completion at once, but nothing may be built on it until then.
func reopenUnmergedJobs(s *engine.Scope, root *task.Node) error {
	stored := s.Store
	for _, n := range withDescendants(root) {
		if n.Status != task.Completed || n.HandedOver().Branch != jobBranch(n.ID) || stored.Graph().CodeElsewhere(n) == nil {
			continue
		}
		if _, exists, err := s.Repo.Branch(s.Ctx, jobBranch(n.ID)); err != nil {
			return err
		} else if !exists { // The job is another clone's.
			continue
		}
		whole, wholeErr := stored.Task(s.Ctx, n)
		data, err := stored.Read(s.Ctx, n.Path)
		if whole.Status = task.Pending; cmp.Or(wholeErr, err) == nil {
			data, err = task.Splice(data, whole)
		}
		if err := cmp.Or(wholeErr, err); err != nil {
			return err
		}
		if s.Store, err = s.Store.With(s.Ctx, n.Path, data); err != nil {
			return err
		}
	}
	return nil
}

// statusOnBase gives a task's title, and its status as the run's own branch knows it.
func statusOnBase(ctx context.Context, e engine.Engine, id string) (task.Meta, error) {
	reply, err := engine.View(ctx, e, func(s *engine.Scope) (task.Meta, error) {
		n, err := s.Find(id)
		if err == nil {
			err = reopenUnmergedJobs(s, n)
		}
		if err != nil {
			return task.Meta{}, err
		}
		return s.Store.Graph().Get(n.ID).Meta, nil
	})
	return reply.Data, err
}

func withDescendants(n *task.Node) []*task.Node {
	return slices.AppendSeq([]*task.Node{n}, n.Descendants())
}

func runStep(s *engine.Scope, n *task.Node, traversal task.Traversal) Step {
	return Step{Task: s.Row(n), After: engine.NonNil(s.Store.Graph().Awaits(n, traversal)), Hindrance: hindranceOf(s, n, traversal)}
}

// workable reports whether a status leaves a task open to an agent.
func workable(status task.Status) bool { return status == task.Pending || status == task.InProgress }

func hindranceOf(s *engine.Scope, n *task.Node, traversal task.Traversal) string {
	if s.Claims.Hold(n) == task.HeldOnDefault {
		return s.Claims.Stops(n)
	}
	if work := s.Claims.Shown(n.ID); work != s.Claims.Of(n.ID) {
		return "it is " + engine.ClaimOf(work).Summary()
	}
	if s.Store.Graph().InCycle(n) {
		return "it is on a cycle"
	}
	if ancestor := n.HeldBackBy(); ancestor != nil {
		return fmt.Sprintf("its ancestor %s is %s", ancestor.ID, ancestor.Status)
	}
	if traversal != task.DirectChildren {
		return ""
	}
	// The agent would do everything beneath the task.
	for below := range n.Descendants() {
		switch claim := s.Claims.Of(below.ID); {
		case below.Status.Finished():
		case !claimIsHere(s, below.ID) && (claim.Remote || claim.Branch != jobBranch(n.ID)):
			return fmt.Sprintf("its subtask %s is %s", below.ID, engine.ClaimOf(claim).Summary())
		case !workable(below.Status):
			return fmt.Sprintf("its subtask %s is %s", below.ID, below.Status)
		}
	}
	return ""
}

// checkIdleOn refuses unless the engine's checkout is on a branch, with no merge or the like under way.
func checkIdleOn(ctx context.Context, e engine.Engine, branch string) error {
	_, err := engine.WithSession(ctx, e, func(s *engine.Session) (struct{}, error) { return struct{}{}, rewrite.CheckIdleOn(ctx, s.Repo, branch) })
	return err
}

// checkWritable gives the refusal that any change of the tag would meet.
func checkWritable(ctx context.Context, e engine.Engine) error {
	_, err := engine.View(ctx, e, func(s *engine.Scope) (struct{}, error) { return struct{}{}, e.CheckWritable(s) })
	return err
}

// closeParents completes the parents in a tree that no agent is run on, once
// everything beneath and before them is finished.
func closeParents(ctx context.Context, e engine.Engine, ref string, traversal task.Traversal) (engine.Reply[[]engine.Task], error) {
	return engine.Update(ctx, e, func(tx *engine.Tx) ([]engine.Task, error) {
		var closed []task.Meta
		var ids []string
		for more := true; more; {
			root, err := tx.Find(ref)
			if err != nil {
				return nil, err
			}
			graph := tx.Store.Graph()
			more = false
			for _, n := range withDescendants(root) {
				if !workable(n.Status) || traversal.Runs(root, n) || len(n.Children) == 0 || len(graph.Awaits(n, task.DepthFirst)) > 0 || !claimIsHere(tx.Scope, n.ID) ||
					graph.CodeElsewhere(n) != nil {
					continue
				}
				if err := conclude(tx, n, task.Step{To: task.Completed, Note: "Closed by the runner: every subtask is finished."}); err != nil {
					return nil, err
				}
				closed, ids, more = append(closed, n.Meta), append(ids, n.ID), true
			}
		}
		tx.DescribeTasks("complete", closed...)
		return tx.RowsOf(ids)
	})
}

// completeStep completes a task that an agent was run on, with the subtasks
// that the traversal gave to that agent. Where agents' work is reviewed, it sends them to review instead.
func completeStep(ctx context.Context, e engine.Engine, ref string, traversal task.Traversal, note string) error {
	return concludeTree(ctx, e, ref, "complete", func(tx *engine.Tx, root, n *task.Node) error {
		if !workable(n.Status) || n != root && traversal != task.DirectChildren {
			return nil
		}
		step := task.Step{To: task.Completed, Note: note}
		if tx.Store.Config.ReviewAgents {
			step.To = task.Review
			tx.DescribeTasks("submit", root.Meta)
		}
		return conclude(tx, n, step)
	})
}

// setStatusAndRelease gives a task a status after its agent has stopped, and ends the
// claims that the agent took on it and beneath it.
func setStatusAndRelease(ctx context.Context, e engine.Engine, ref string, status task.Status, reason string) error {
	return concludeTree(ctx, e, ref, engine.StatusVerb("", status), func(tx *engine.Tx, root, n *task.Node) error {
		step := task.Step{To: status, Reason: reason}
		if n != root {
			if step = (task.Step{To: task.Pending}); n.Status != task.InProgress || tx.Claims.Of(n.ID) == nil || !claimIsHere(tx.Scope, n.ID) {
				return nil
			}
		}
		err := conclude(tx, n, step)
		if err == nil {
			err = tx.ApplyRules()
		}
		tx.Claims.End(n.ID)
		return err
	})
}

func concludeTree(ctx context.Context, e engine.Engine, ref, action string, each func(tx *engine.Tx, root, n *task.Node) error) error {
	_, err := engine.Update(ctx, e, func(tx *engine.Tx) (struct{}, error) {
		root, err := tx.Find(ref)
		if err != nil {
			return struct{}{}, err
		}
		tx.DescribeTasks(action, root.Meta)
		for _, n := range withDescendants(root) {
			if err := each(tx, root, n); err != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, nil
	})
	return err
}

// conclude stages a status for the runner. It may override the claim of an
// agent that ran here, whatever that called itself, and no other.
func conclude(tx *engine.Tx, n *task.Node, step task.Step) error {
	if !claimIsHere(tx.Scope, n.ID) {
		return fault.New(fault.Claimed, "%s is %s", n.ID, engine.ClaimOf(tx.Claims.Of(n.ID)).Summary())
	}
	whole, err := tx.Store.Task(tx.Ctx, n)
	if err != nil {
		return err
	}
	tx.Action = engine.Action{Kind: engine.Conclude}
	// Below a reason's first line comes a program's output, such as the secret that a hook found.
	step.Reason, _, _ = strings.Cut(step.Reason, "\n")
	// A command may hold a secret too, and a refusal would leave the task claimed.
	step.Note, step.Reason = secret.Redact(step.Note), secret.Redact(step.Reason)
	return tx.SetStatus(whole, step)
}

// claimIsHere reports whether a task is unclaimed, or claimed in this workspace under any name.
func claimIsHere(s *engine.Scope, id string) bool {
	claim := s.Claims.Of(id)
	return claim == nil || claim.Expired || claim.HeldBy(claim.Owner, s.Workspace())
}
