package tasks

import (
	"context"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// BeginWorkRequest names a task to start, or narrows the choice of the next ready one.
type BeginWorkRequest struct {
	Ref      string   `json:"task_id"`
	Labels   []string `json:"labels" split:"true" jsonschema:"Narrows the next task, as do assignee and parent_id."`
	Assignee string   `json:"assignee"`
	Parent   string   `json:"parent_id"`
	Force    bool     `json:"force" jsonschema:"Override another's claim."`
	Where    string   `json:"-"`
}

// Filter gives the tasks among which the next is chosen.
func (r BeginWorkRequest) Filter() query.Filter {
	return query.Filter{Where: r.Where, Labels: r.Labels, Assignee: r.Assignee, Parent: r.Parent}
}

// BeginWorkOp describes BeginWork.
var BeginWorkOp = op.New("task_begin_work", op.Adds, BeginWork,
	"Claim a task and set it in_progress, before you work on it. Without task_id, takes the next ready one; data is null if there is none.")

// BeginWork is Start or, if no task is named, ClaimNext.
func BeginWork(ctx context.Context, e engine.Engine, req BeginWorkRequest) (engine.Reply[*engine.Detail], error) {
	if req.Ref == "" {
		return ClaimNext(ctx, e, req.Filter())
	}
	reply, err := Start(ctx, e, StartRequest{Ref: req.Ref, Force: req.Force})
	return engine.Recast(reply, &reply.Data), err
}

type StartRequest struct {
	Ref   string
	Force bool
}

// Start claims a task and sets it in progress.
func Start(ctx context.Context, e engine.Engine, req StartRequest) (engine.Reply[engine.Detail], error) {
	return engine.Update(ctx, e, func(tx *engine.Tx) (engine.Detail, error) {
		tx.Action = engine.Action{Force: req.Force}
		return startTask(tx, req.Ref)
	})
}

func startTask(tx *engine.Tx, ref string) (engine.Detail, error) {
	started, err := tx.Load(ref)
	if err != nil {
		return engine.Detail{}, err
	}
	tx.DescribeTasks("start", started.Meta)
	if err := tx.SetStatus(started, task.Step{To: task.InProgress}); err != nil {
		return engine.Detail{}, err
	}
	tx.Advise("Note progress with %s, and finish with %s.",
		tx.CommandHint("progress "+started.ID+" TEXT"), tx.CommandHint("done "+started.ID+" --note TEXT"))
	return tx.Detail(started.ID)
}

type CompleteRequest struct {
	Refs  []string `json:"task_id" type:"string" required:"true"`
	Note  string   `json:"closure_note" jsonschema:"What was done and how it was checked; 20+ characters."`
	Check []int    `json:"check" split:"true" jsonschema:"Criteria to tick, by number."`
	Force bool     `json:"force" jsonschema:"Override another's claim."`
}

// CompleteOp describes Complete.
var CompleteOp = op.New("task_complete", op.Adds|op.Idempotent, Complete,
	"Complete a task, once its criteria are verified and your code is committed.")

// Complete finishes tasks, ticking the given criteria first.
func Complete(ctx context.Context, e engine.Engine, req CompleteRequest) (engine.Reply[[]engine.Task], error) {
	return setStatus(ctx, e, SetStatusRequest{Refs: req.Refs, Status: string(task.Completed), Note: req.Note, Force: req.Force}, req.Check)
}

type SetStatusRequest struct {
	Refs   []string `json:"task_id"`
	Status string   `json:"status"`
	Reason string   `json:"reason"`
	Until  string   `json:"until"` // the day on which a deferral ends; blank is none
	Note   string   `json:"closure_note"`
	Force  bool     `json:"force"`
	Seen   []Seen   `json:"-"`
}

// SetStatusOp describes SetStatus. It is not a tool, since task_update sets a status.
var SetStatusOp = op.New("task_status", op.Overwrites, SetStatus, "Give tasks a status.")

// SetStatus gives several tasks a status in one commit: all of them, or none.
func SetStatus(ctx context.Context, e engine.Engine, req SetStatusRequest) (engine.Reply[[]engine.Task], error) {
	return setStatus(ctx, e, req, nil)
}

func setStatus(ctx context.Context, e engine.Engine, req SetStatusRequest, check []int) (engine.Reply[[]engine.Task], error) {
	return UpdateAtClaim(ctx, e, req.Refs, false, func(tx *engine.Tx) ([]engine.Task, error) {
		tx.Action = engine.Action{Force: req.Force, Reason: req.Reason}
		to, err := task.ParseStatus(req.Status)
		if err != nil {
			return nil, err
		}
		until, err := deferralEnd(tx.Session, to, req.Until)
		if err != nil {
			return nil, err
		}
		nodes, err := FindAll(tx.Scope, req.Refs)
		if err != nil {
			return nil, err
		}
		if err := checkSeen(tx, req.Seen); err != nil {
			return nil, err
		}
		var metas []task.Meta
		for _, n := range nodes {
			whole, err := tx.Store.Task(ctx, n)
			if err == nil {
				err = BodyEdit{Check: check}.Apply(&whole.Body)
			}
			if err != nil {
				return nil, err
			}
			whole.Until = ""
			if err := tx.SetStatus(whole, task.Step{To: to, Reason: req.Reason, Until: until, Note: req.Note}); err != nil {
				return nil, err
			}
			metas = append(metas, n.Meta)
		}
		// The verb must be true of every task: "reopen" only if all were finished.
		from := metas[max(0, slices.IndexFunc(metas, func(m task.Meta) bool { return !m.Status.Finished() }))].Status
		tx.DescribeTasks(engine.StatusVerb(from, tx.StatusFor(to)), metas...)
		rows, err := tx.RowsOf(task.IDs(nodes))
		if err == nil && (to.Finished() || to == task.Review) {
			AdviseAfter(tx.Scope, task.IDs(nodes))
		}
		return rows, err
	})
}

// FindAll is Find for several references, without repeats.
func FindAll(s *engine.Scope, refs []string) ([]*task.Node, error) {
	if len(refs) == 0 {
		return nil, fault.New(fault.Invalid, "no task is named").On("task_id")
	}
	var nodes []*task.Node
	for _, ref := range refs {
		n, err := s.Find(ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(nodes, n) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// AdviseAfter says what finishing some tasks has opened up.
func AdviseAfter(s *engine.Scope, finished []string) {
	graph := s.Store.Graph()
	var parents []*task.Node
	for _, id := range finished {
		if up := graph.Get(id).Up; up != nil && !up.Status.Finished() && len(up.ActiveChildren()) == 0 && !slices.Contains(parents, up) {
			parents = append(parents, up)
			s.Advise("Every subtask of %s (%s) is finished. Check it as a whole, then complete it.", up.ID, up.Title)
		}
	}
	active, _ := choose(s, query.Filter{}, false)
	if next, _, _ := pickNext(s, forCaller(s, query.Filter{}, active.Chosen)); next != nil && !slices.Contains(parents, next) {
		s.Advise("Next is %s (%s). Take it with %s.", next.ID, next.Title, s.CommandHint("next --claim"))
	}
}
