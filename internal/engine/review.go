package engine

import (
	"slices"
	"strings"

	"gittasks/internal/claims"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// StatusFor gives the status that a task takes when the caller asks for one. Where the team reviews agents' work,
// an agent that completes a task sends it to review.
func (tx *Tx) StatusFor(asked task.Status) task.Status {
	if asked == task.Completed && tx.Caller.Agent && tx.Store.Config.ReviewAgents && tx.Action.Kind == Edit {
		return task.Review
	}
	return asked
}

// steers reports whether a change is one that a claim does not keep out: a response or its undoing, or a
// person's cancelling of an agent's task. The owner hears of it as news.
func (tx *Tx) steers(r *taskRevision) bool {
	if tx.Action.Kind == Respond || tx.Undoing.Response {
		return true
	}
	if tx.Caller.Agent || r.before == nil || r.after == nil || r.after.Status != task.Cancelled || r.before.Status.Finished() {
		return false
	}
	claim := tx.claimOn(r.before.ID)
	return claim != nil && claim.Agent && !claim.Status.Finished()
}

// checkReview applies the rules for handing work in, and for accepting it. Force relaxes none of them.
func (tx *Tx) checkReview(r *taskRevision) error {
	if r.before == nil || r.after.Status == r.before.Status || !r.after.Status.HandsOver() || tx.Action.Kind != Edit && tx.Action.Kind != Respond {
		return nil
	}
	t := *r.after
	if t.Status == task.Completed && tx.Caller.Agent && r.before.Status == task.Review && tx.OwnerOf(&r.before.Meta) == tx.Caller.Name {
		return fault.New(fault.TransitionBlocked, "%s is your own work, and an agent cannot approve that", t.ID).On("task_id").
			Remedy("Leave it in review for someone else, and take the next ready task with %s.", tx.CommandHint("next --claim"))
	}
	if tx.StatusFor(t.Status) != t.Status {
		return fault.New(fault.TransitionBlocked, "this project reviews agents' work, so an agent cannot set %s completed", t.ID).On("status").
			Remedy("Send it to review with %s.", tx.CommandHint("done "+t.ID+" --note TEXT"))
	}
	rejection := r.before.Rejection()
	if rejection != nil && (t.Closure == "" || slices.ContainsFunc(t.Progress, func(e task.Entry) bool { return strings.HasSuffix(e.Text, "closure was:\n\n"+t.Closure) })) {
		return tx.Enforce(fault.New(fault.TransitionBlocked, "%s needs a new note, because %s rejected it: %s", t.ID, rejection.By, rejection.Text).
			On("closure_note").Remedy("Say what you have changed since, and how it was checked, in closure_note (--note)."))
	}
	if t.Status == task.Review && tx.StatusFor(task.Completed) == task.Review {
		return tx.CheckSubmission(t)
	}
	return nil
}

// CheckSubmission refuses to send to review what could not be approved: a task with no note, or with subtasks still to do.
func (tx *Tx) CheckSubmission(t task.Task) error {
	open := slices.DeleteFunc(tx.Store.Graph().Get(t.ID).ActiveChildren(), func(n *task.Node) bool { return n.Status == task.Review })
	if len(open) > 0 {
		return fault.New(fault.TransitionBlocked, "%s cannot go to review while these subtasks are active: %s", t.ID, task.Few(task.IDs(open))).On("task_id").
			Remedy("Finish or cancel them first, or move them out from under %s.", t.ID)
	}
	if unticked := t.Unticked(); unticked != "" {
		tx.Warn("%s", unticked)
	}
	return tx.Enforce(task.StrictClosure("submitting", t))
}

// OwnerOf names whose work a task is: its claim's owner, or else whoever sent it to review. It gives "" if neither is known.
func (s *Scope) OwnerOf(m *task.Meta) string {
	if claim := s.Claims.Of(m.ID); claim != nil {
		return claim.Owner
	}
	return m.Submitter()
}

// keepOwner makes a claim follow a status that someone else gave its task. Another clone does that for its own claims.
func (tx *Tx) keepOwner(held *claims.Claim, status task.Status) {
	switch {
	case held == nil:
	case held.Remote:
		if tx.Tag.Shared && status == task.InProgress {
			held.Status = status // This is not stored. The reply shows what later reads will.
		}
	case status == task.Pending, status.Finished() && tx.Claims.OnDefault():
		tx.Claims.End(held.Task)
	default:
		kept := *held
		kept.Status, kept.Time, kept.Expired = status, tx.Now, false
		if status.Finished() {
			kept.Base = tx.Workspace().Commit
		}
		tx.Claims.Keep(kept)
	}
}
