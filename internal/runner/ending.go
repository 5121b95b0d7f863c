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
	found, err := a.readTask()
	switch claim := found.Claim; {
	case err != nil:
		if err.Error() == cause.Error() {
			a.result.Reason = ""
		}
		return err
	case a.heldElsewhere(claim):
		a.result.Outcome, a.result.Reason = Skipped, "it is "+claim.Summary()
		err = a.removeWorktree()
	case a.OnFailure == Pause:
		// A task that did not pass must not stay completed, or others would build on it.
		if a.result.Outcome = Paused; found.Status == task.Completed {
			err = setStatusAndRelease(a.noCancel, a.there, a.id, task.Review, a.result.Reason)
		}
	default:
		err = a.markFailed(found)
	}
	if err != nil {
		return err
	}
	onBase, err := tasks.Show(a.noCancel, a.Engine, tasks.ShowRequest{Ref: a.id})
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

// markFailed records the failure on the run's own branch. It never reopens a cancelled task,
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
		return setStatusAndRelease(a.noCancel, a.there, a.id, status, reason)
	}
	if err := setStatusAndRelease(a.noCancel, a.there, a.id, task.Pending, ""); err != nil {
		return err
	}
	if err := a.removeWorktree(); err != nil {
		return err
	}
	if onBase, err := tasks.Show(a.noCancel, a.Engine, tasks.ShowRequest{Ref: a.id}); err != nil || !workable(onBase.Data.Status) {
		return err
	}
	return setStatusAndRelease(a.noCancel, a.Engine, a.id, status, reason)
}

// removeWorktree removes a job's worktree, once all that it holds is on the job's branch.
func (a *attempt) removeWorktree() error {
	if err := a.commitJob(); err != nil || a.Job == nil {
		return err
	}
	_, err := closeJob(a.noCancel, a.Engine, *a.Job)
	return err
}

// release ends an attempt that says nothing about the task. It makes the task
// pending again if it is still being worked on here. Any other status is somebody's decision, and stays.
func (a *attempt) release(outcome Outcome) error {
	a.result.Outcome = outcome
	found, err := a.readTask()
	if err != nil || !workable(found.Status) || a.heldElsewhere(found.Claim) {
		return err
	}
	if err := setStatusAndRelease(a.noCancel, a.there, a.id, task.Pending, ""); err != nil || outcome != Stopped {
		return err
	}
	return a.removeWorktree()
}

// finish ends the attempt at a finished task. If its branch must be kept,
// so is the record, which shows a later run that the runner made that branch.
func (a *attempt) finish() error {
	if a.Job != nil {
		if gone, err := closeJob(a.noCancel, a.Engine, *a.Job); err != nil || !gone {
			return err
		}
	}
	return os.Remove(a.folder.path(recordFile))
}
