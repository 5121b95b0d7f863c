package engine

import (
	"gittasks/internal/claims"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// respectClaim refuses to start, move, delete or change the status of a task that someone else has claimed.
func (tx *Tx) respectClaim(r *taskRevision) error {
	if r.before == nil {
		return nil
	}
	binding := r.after == nil || r.restated || r.after.Status != r.before.Status ||
		r.after.Parent != r.before.Parent || r.after.List != r.before.List
	if !binding {
		return nil
	}
	claim := tx.claimOn(r.before.ID)
	// The owner is allowed to do this, but may have meant the branch where the work is.
	if claim != nil && tx.Owns(claim) && claim.Status != r.before.Status && r.after != nil && r.after.Status != r.before.Status &&
		(!claim.Status.Finished() || !r.after.Status.Finished()) {
		tx.WarnOfOtherCopy(claim)
	}
	if r.after != nil && r.after.Status == task.InProgress && (r.restated || r.before.Status != task.InProgress) {
		return tx.override(claim, claim != nil && !tx.Holds(claim))
	}
	return tx.RespectOwner(r.before.ID)
}

// WarnOfOtherCopy warns that the claim's own branch or clone keeps the task's old status.
func (tx *Tx) WarnOfOtherCopy(claim *claims.Claim) {
	switch {
	case tx.Tag.Shared: // There is only one copy.
	case claim.Remote:
		tx.Warn("the other clone still shows %s as %s", claim.Task, claim.Status)
	case claim.Branch != "" && claim.Branch != tx.Workspace().Branch:
		if _, exists, _ := tx.Repo.Branch(tx.Ctx, claim.Branch); exists {
			tx.Warn("the branch %s still shows %s as %s; reach it with %s", claim.Branch, claim.Task, claim.Status, tx.TagHint(claim.Branch))
		}
	}
}

// claimOn gives the unexpired claim on a task, or nil. It also marks the transaction as depending on claims, so
// that other clones' are fetched before it commits.
func (tx *Tx) claimOn(id string) *claims.Claim {
	tx.Claims.Rely()
	if claim := tx.Claims.Of(id); claim != nil && !claim.Expired {
		return claim
	}
	return nil
}

// RespectOwner refuses to go on with a task that is claimed by someone else.
func (tx *Tx) RespectOwner(id string) error {
	claim := tx.claimOn(id)
	// Whoever has failed has stopped, and what comes next is for a person to decide.
	return tx.override(claim, claim != nil && !tx.Owns(claim) && (claim.Status != task.Failed || tx.Caller.Agent))
}

// override refuses a change that a claim is in the way of, or only warns if the action may override claims.
func (tx *Tx) override(claim *claims.Claim, inTheWay bool) error {
	switch {
	case !inTheWay:
	case tx.Action.overridesClaims():
		tx.Warn("%s was %s", claim.Task, tx.claimView(claim).Summary())
	default:
		refusal := fault.New(fault.Claimed, "%s is claimed: it is %s", claim.Task, tx.claimView(claim).Summary()).On("task_id").UnlessForced()
		if claim.Status == task.Review {
			refusal = refusal.Remedy("If you are reviewing it, use %s or %s.", tx.CommandHint("approve "+claim.Task), tx.CommandHint("reject "+claim.Task+" --reason TEXT"))
		}
		if claim.Status == task.Blocked {
			refusal = refusal.Remedy("To unblock it for %s, use %s.", claim.Owner, tx.CommandHint("answer "+claim.Task+" TEXT"))
		}
		refusal = refusal.Remedy("Take the next ready task instead, with %s.", tx.CommandHint("next --claim"))
		if tx.claimView(claim).OtherConversation {
			return refusal.Remedy("That conversation is still open. Once it has ended, you can take the task over.")
		}
		return refusal.Remedy("If %s has stopped, pass force (--force).", claim.Owner)
	}
	return nil
}

// updateClaim makes a task's claim follow a change of its status.
func (tx *Tx) updateClaim(r *taskRevision) error {
	if r.after == nil {
		if r.before != nil {
			tx.Claims.End(r.before.ID)
		}
		return nil
	}
	id, status, workspace := r.after.ID, r.after.Status, tx.Workspace()
	changed := r.before == nil || status != r.before.Status
	if r.before != nil {
		tx.bringClaimAlong(r)
	}
	held := tx.Claims.Of(id)
	switch {
	case r.before == nil && (status != task.InProgress || tx.Action.Kind == Import), !changed && !r.restated:
	case tx.Action.Kind == Respond:
		tx.keepOwner(held, status)
	case status == task.InProgress && held == nil && tx.Action.Kind == Rescue: // Someone else may have started it.
	case status == task.Pending, status.Finished() && tx.Claims.OnDefault():
		tx.Claims.End(id)
	case status == task.InProgress && !changed && held != nil && !held.Expired && tx.Holds(held):
	case status == task.InProgress, status.Finished() && changed, status == task.Review && changed && held == nil && tx.Caller.Agent && tx.Action.Kind == Edit:
		if err := tx.checkNotTaken(r.after.Meta); err != nil {
			return err
		}
		claim := claims.Claim{Task: id, Owner: tx.Caller.Name, Agent: tx.Caller.Agent, Conversation: tx.party.ID, Base: workspace.Commit, Status: status, Time: tx.Now}
		claim.MoveTo(workspace)
		tx.Claims.Take(claim)
	case held == nil || !changed:
	case held.Expired && !tx.Owns(held):
		tx.Claims.End(id)
	case !held.Remote:
		kept := *held
		kept.Status, kept.Time, kept.Expired = status, tx.Now, false
		tx.Claims.Keep(kept)
	}
	return nil
}
