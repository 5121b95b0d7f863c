package engine

import (
	"cmp"

	"gittasks/internal/claims"
	"gittasks/internal/conversation"
	"gittasks/internal/news"
	"gittasks/internal/task"
)

// Owns reports whether a claim is under the caller's name, and not another live conversation's.
func (s *Session) Owns(claim *claims.Claim) bool {
	return claim.Owner == s.Caller.Name && s.party.ActsFor(claim.Conversation, cmp.Or(claim.From, claim.Worktree))
}

// Party is the conversation that the caller acts for.
func (s *Session) Party() conversation.Party { return s.party }

// Holds reports whether a claim is the caller's own, in the place where the caller works.
func (s *Scope) Holds(claim *claims.Claim) bool {
	return s.Owns(claim) && claim.HeldBy(s.Caller.Name, s.Workspace()) || s.Carries(claim)
}

// Carries reports whether the caller took a claim where its conversation began, and has
// since entered this worktree, which has the task too. The work then goes on here.
func (s *Scope) Carries(claim *claims.Claim) bool {
	here := s.Workspace()
	return s.party.Left != "" && claim.Conversation == s.party.ID && claim.Worktree == s.party.Left &&
		here.Worktree == here.Caller && !claim.Status.Finished() && s.Store.Graph().Get(claim.Task) != nil
}

// CarryStart starts a task again in a worktree that the caller has entered, if that was cut from before the start.
func (tx *Tx) CarryStart(ref string) error {
	n, _ := tx.Store.Find(ref, tx.Tag.List) // the operation reports a task that is not there
	if n == nil || n.Status != task.Pending {
		return nil
	}
	if claim := tx.Claims.Of(n.ID); claim == nil || claim.Status != task.InProgress || !tx.Carries(claim) {
		return nil
	}
	pending, err := tx.Store.Task(tx.Ctx, n)
	if err == nil {
		err = tx.SetStatus(pending, task.Step{To: task.InProgress})
	}
	if err != nil {
		return err
	}
	return tx.ApplyRules()
}

// HeldByNamesake reports whether another open conversation with the caller's name has a task.
func (s *Scope) HeldByNamesake(id string) bool {
	claim := s.Claims.Of(id)
	return claim != nil && claim.Owner == s.Caller.Name && !s.Owns(claim)
}

// markAsides adds a trailer for each changed task that a namesake holds, which would otherwise take the commit for its own.
func (tx *Tx) markAsides() {
	for _, id := range tx.tasks {
		if tx.HeldByNamesake(id) {
			tx.Extra = append(tx.Extra, news.AsideTrailer(id))
		}
	}
}

// claimView is ClaimOf, as the caller sees it.
func (s *Session) claimView(claim *claims.Claim) *Claim {
	view := ClaimOf(claim)
	if view != nil {
		view.OtherConversation = claim.Owner == s.Caller.Name && !s.Owns(claim)
	}
	return view
}

// bringClaimAlong keeps a claim with the caller who holds it. After git switch -c, or in a worktree that
// the agent has entered, it moves to the new branch. After its conversation has ended, it passes to the caller's.
func (tx *Tx) bringClaimAlong(r *taskRevision) {
	claim, here := tx.Claims.Of(r.before.ID), tx.Workspace()
	if claim == nil || claim.Status.Finished() || !tx.Holds(claim) {
		return
	}
	moved := *claim
	switch {
	// A claim does not outlast a branch that has its task pending.
	case tx.Carries(claim) && r.after.Status != task.Pending:
		moved.MoveTo(here)
		moved.Base, moved.Expired = here.Commit, false
	case claim.Status == r.before.Status && here.Branch != "" && here.Branch != claim.Branch:
		moved.Branch, moved.Expired = here.Branch, false
	}
	// A claim of no conversation, such as the runner's, passes to one only when that starts the task.
	if tx.party.ID != "" && tx.Action.Kind == Edit && (claim.Conversation != "" || r.restated) {
		moved.Conversation = tx.party.ID
	}
	if moved != *claim {
		tx.Claims.Keep(moved)
	}
}
