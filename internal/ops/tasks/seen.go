package tasks

import (
	"context"
	"strings"

	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Seen is a task as a page showed it to someone who then acted on it. A page shows
// the work of every branch, and may be behind, so it can mislead as a command cannot.
type Seen struct {
	Ref string
	// Stage is the status under which it was listed, or "" if that does not matter.
	Stage task.Status
	// Subtasks counts everything beneath it, or is nil if that does not matter.
	Subtasks *int

	// away is set when the change goes to another branch than the page's.
	away bool
}

// checkSeen refuses a change that may do more than its caller can have meant: a task has moved on since it
// was seen, or is claimed under the caller's own name somewhere else. It must come before anything is staged.
func checkSeen(tx *engine.Tx, seen []Seen) error {
	if tx.Action.Force {
		return nil
	}
	for _, was := range seen {
		n, err := tx.Find(was.Ref)
		if err != nil {
			return err
		}
		now, claim := tx.Row(n), tx.Claims.Of(n.ID)
		var why string
		switch moved := was.Stage != "" && was.Stage != now.Stage; {
		case moved && now.Claim != nil:
			why = "has changed meanwhile: it is " + now.Claim.Summary()
		case moved:
			why = "has changed meanwhile: it is " + strings.ReplaceAll(string(now.Stage), "_", " ")
		case was.Subtasks != nil && now.Subtasks != nil && now.Subtasks.Total > *was.Subtasks:
			why = "has gained " + engine.Count(now.Subtasks.Total-*was.Subtasks, "subtask") + " meanwhile"
		case claim != nil && !claim.Expired && tx.Owns(claim) && (was.away || !tx.Holds(claim)):
			why = "is claimed under your name: it is " + engine.ClaimOf(claim).Summary()
		default:
			continue
		}
		return fault.New(fault.Claimed, "%s %s", n.ID, why).On("task_id").UnlessForced()
	}
	return nil
}

// AtShownStatus aims an engine at the branch that has the status under which its tag lists a request's
// tasks, and notes that in the request. For a task that was started on another local branch, that is the claim's.
func AtShownStatus(ctx context.Context, e engine.Engine, req *SetStatusRequest) (engine.Engine, error) {
	reply, err := engine.View(ctx, e, func(s *engine.Scope) (string, error) {
		nodes, _ := FindAll(s, req.Refs) // The operation reports what is not there.
		places := map[string]bool{}
		var away *claims.Claim
		for _, n := range nodes {
			if claim := claimElsewhere(s, n); claim != nil && n.Status == task.Pending {
				away, places[claim.Branch] = claim, true
			} else {
				places[""] = true
			}
		}
		switch {
		case away == nil:
			return "", nil
		case len(places) > 1:
			return "", fault.New(fault.Conflict, "%s is being worked on on the branch %s, so its status cannot change in one commit with the others", away.Task, away.Branch).
				On("task_id").Remedy("Change it on its own.")
		}
		return away.Branch, nil
	})
	for i := range req.Seen {
		req.Seen[i].away = reply.Data != ""
	}
	return e.OnTag(reply.Data), err
}

// WhereHolderReads aims an engine at a branch from which a comment on a task reaches its
// holder. Every branch reads the default branch's comments, and no other's.
func WhereHolderReads(ctx context.Context, e engine.Engine, ref string) (engine.Engine, error) {
	reply, err := engine.View(ctx, e, func(s *engine.Scope) (string, error) {
		if n, _ := s.Find(ref); n != nil && !s.Claims.OnDefault() {
			if claim := claimElsewhere(s, n); claim != nil {
				return claim.Branch, nil
			}
		}
		return "", nil
	})
	return e.OnTag(reply.Data), err
}

// claimElsewhere gives the claim of a task that is being worked on in another local branch's copy, or nil.
func claimElsewhere(s *engine.Scope, n *task.Node) *claims.Claim {
	claim := s.Claims.Of(n.ID)
	if s.Tag.Shared || claim == nil || claim.Remote || claim.Expired || claim.Status.Finished() || claim.Branch == "" || claim.Branch == s.Workspace().Branch {
		return nil
	}
	return claim
}
