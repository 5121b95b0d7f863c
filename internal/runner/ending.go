package runner

import (
	"os"

	"gittasks/internal/engine"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

// failed applies the failure policy. A job's branch is kept either way.
func (a *attempt) failed(cause error) error {
	a.result.Outcome, a.result.Reason, a.Submitted = Failed, cause.Error(), false
	found, err := a.look()
	switch claim := found.Claim; {
	case err != nil:
		if err.Error() == cause.Error() {
			a.result.Reason = ""
		}
		return err
	case a.heldElsewhere(claim):
		a.result.Outcome, a.result.Reason = Skipped, "it is "+claim.Summary()
		err = a.shelve()
	case a.OnFailure == Pause:
		// A task that did not pass must not stay completed, or others would build on it.
		if a.result.Outcome = Paused; found.Status == task.Completed {
			err = Abandon(a.steady, a.there, a.id, task.Review, a.result.Reason)
		}
	default:
		err = a.markFailed(found)
	}
	if err != nil {
		return err
	}
	onBase, err := tasks.Show(a.steady, a.Engine, tasks.ShowRequest{Ref: a.id})
	if err != nil {
		return err
	}
	// The output has been judged. If a person now completes the task, its denials no longer count.
	a.Left, a.Output = onBase.Data.Status, agentOutput{}
	return a.saveRecord()
}

func (a *attempt) heldElsewhere(claim *engine.Claim) bool {
	return claim != nil && !claim.Expired && (claim.Remote || claim.Branch != a.branch())
}

// markFailed tells the base of the failure. It never reopens a cancelled task,
// nor one that a person has finished there while its job ran.
func (a *attempt) markFailed(found engine.Detail) error {
	status, reason := task.Failed, a.result.Reason
	if found.Status == task.Cancelled {
		status = task.Cancelled
	}
	if a.Job == nil {
		if status == task.Cancelled {
			return nil
		}
		return Abandon(a.steady, a.there, a.id, status, reason)
	}
	if err := Abandon(a.steady, a.there, a.id, task.Pending, ""); err != nil {
		return err
	}
	if err := a.shelve(); err != nil {
		return err
	}
	if onBase, err := tasks.Show(a.steady, a.Engine, tasks.ShowRequest{Ref: a.id}); err != nil || !Workable(onBase.Data.Status) {
		return err
	}
	return Abandon(a.steady, a.Engine, a.id, status, reason)
}

// shelve removes a job's worktree, once all that it holds is on the job's branch.
func (a *attempt) shelve() error {
	if err := a.commitJob(); err != nil || a.Job == nil {
		return err
	}
	_, err := CloseJob(a.steady, a.Engine, *a.Job)
	return err
}

// release ends an attempt that says nothing about the task. It makes the task
// pending, unless that is finished, waits for a person, or is another's.
func (a *attempt) release(outcome Outcome) error {
	a.result.Outcome = outcome
	found, err := a.look()
	if _, waits := waitingResult(found.Task); err != nil || waits || found.Status.Finished() || a.heldElsewhere(found.Claim) {
		return err
	}
	if err := Abandon(a.steady, a.there, a.id, task.Pending, ""); err != nil || outcome != Stopped {
		return err
	}
	return a.shelve()
}

// clearAway ends the attempt at a finished task. A branch that must be kept
// keeps the record too, by which it is known for the runner's own.
func (a *attempt) clearAway() error {
	if a.Job != nil {
		if gone, err := CloseJob(a.steady, a.Engine, *a.Job); err != nil || !gone {
			return err
		}
	}
	return os.Remove(a.folder.path(recordFile))
}
