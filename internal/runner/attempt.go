package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

// attempt is one go at one task. Each of its stages can be repeated, so a run
// that was killed anywhere is resumed by going through them all again.
type attempt struct {
	*run
	id     string
	folder folder
	record
	// there is the engine for the checkout in which the agent works.
	there engine.Engine
	// noCancel is not cancelled by an interrupt, so that the outcome can still be recorded.
	noCancel context.Context
	result   Result
}

func (r *run) attempt(ctx context.Context, id string) Result {
	began := time.Now()
	a := &attempt{run: r, id: id, folder: r.folder(id), noCancel: context.WithoutCancel(ctx), result: Result{ID: id, Outcome: Completed}}
	unlock, err := a.folder.lock(attemptLock, id)
	if fault.Is(err, fault.Claimed) {
		return Result{ID: id, Outcome: Skipped, Reason: err.Error()}
	}
	if err == nil {
		defer unlock()
		err = a.stages(ctx)
	}
	if err != nil && !errors.Is(err, errWaiting) {
		// An error of the runner's own pauses the step, and does not fail the task.
		if a.result.Reason = strings.TrimPrefix(a.result.Reason+"; "+explain(err), "; "); a.result.Outcome != Interrupted && a.result.Outcome != Stopped {
			a.result.Outcome = Paused
		}
	}
	if a.Job != nil {
		if kept, _ := branchExists(a.noCancel, a.Engine, a.Job.Branch); kept {
			a.result.Branch = a.Job.Branch
		}
		if a.hasWorktree() {
			a.result.Worktree = a.Job.Worktree
		}
	}
	a.result.Seconds = time.Since(began).Round(100 * time.Millisecond).Seconds()
	return a.result
}

// explain puts an error and its remedies on one line.
func explain(err error) string {
	return strings.Join(append([]string{err.Error()}, fault.From(err).Remediation...), ". ")
}

func (a *attempt) stages(ctx context.Context) error {
	if err := endStrays(a.folder); err != nil {
		return err
	}
	onBase, err := statusOnBase(a.noCancel, a.Engine, a.id)
	if err != nil {
		return err
	}
	earlier, err := a.folder.record()
	if err != nil {
		return err
	}
	a.result.Title = onBase.Title
	status := onBase.Status
	// A finished task needs nothing more, unless it was done in place and has yet to be verified.
	if status.Finished() && (status == task.Cancelled || earlier == nil || earlier.Job != nil || earlier.Left != "" || earlier.Submitted) {
		if a.result.Outcome = Settled; earlier == nil {
			return nil
		}
		a.record = *earlier
		if err := a.commitJob(); err != nil {
			return err
		}
		return a.finish()
	}
	if err := a.choosePlace(earlier, status); err != nil {
		return err
	}
	done, err := a.open(status, earlier)
	if err != nil {
		return err
	}
	switch failure := a.perform(ctx, done); {
	case failure == nil:
	case errors.Is(failure, errWaiting):
		return failure
	case ctx.Err() != nil:
		return a.release(Interrupted)
	case errors.Is(failure, errHost):
		a.result.Reason = failure.Error()
		return a.release(Stopped)
	default:
		return a.failed(failure)
	}
	if a.Job != nil {
		if err := mergeJob(a.noCancel, a.Engine, *a.Job); fault.Is(err, fault.Conflict) {
			a.result.Outcome, a.result.Reason = Conflicted, fmt.Sprintf("%v; merge %s yourself, or resolve it in its worktree", err, a.Job.Branch)
			return nil
		} else if err != nil {
			return err
		}
	}
	return a.finish()
}

// choosePlace records the attempt, and keeps the job of an earlier one.
func (a *attempt) choosePlace(earlier *record, onBase task.Status) error {
	a.record = record{Version: 1, Base: a.base.Branch, Owner: a.name}
	if earlier != nil {
		a.Submitted, a.Leftovers, a.Output = earlier.Submitted, earlier.Leftovers, earlier.Output
	}
	switch {
	case earlier != nil && earlier.Job != nil && earlier.Base != a.base.Branch:
		return fmt.Errorf("its work on %s was begun from the branch %s, so resume it there", earlier.Job.Branch, earlier.Base)
	case earlier != nil && earlier.Job != nil:
		a.Job = earlier.Job
	case a.Jobs > 0 && onBase != task.Completed:
		job := Job{Task: a.id, Branch: jobBranch(a.id), Worktree: filepath.Join(a.Worktrees, claims.RefPart(a.id))}
		if taken, err := branchExists(a.noCancel, a.Engine, job.Branch); err != nil || taken {
			return cmp.Or(err, fmt.Errorf("the branch %s exists, and is not the runner's own", job.Branch))
		}
		a.Job = &job
	case a.base.Worktree == "":
		return fmt.Errorf("it is yet to be verified in a checkout of %s, so resume it there", a.base.Branch)
	}
	a.there = a.Engine
	if a.there.Dir, a.there.Tag = a.base.Worktree, a.listTag; a.Job != nil {
		a.there.Dir = a.Job.Worktree
	}
	return a.saveRecord()
}

// branch is the one on which the agent works.
func (a *attempt) branch() string {
	if a.Job != nil {
		return a.Job.Branch
	}
	return a.base.Branch
}

// readTask reads the task where the agent works. Agents and people can leave that
// checkout on another branch or in a merge. That is an error, since the task there may be another version.
func (a *attempt) readTask() (engine.Detail, error) {
	if err := checkIdleOn(a.noCancel, a.there, a.branch()); err != nil {
		return engine.Detail{}, err
	}
	found, err := tasks.Show(a.noCancel, a.there, tasks.ShowRequest{Ref: a.id})
	return found.Data, err
}

// open prepares the checkout in which the agent works, and resets any status that an
// earlier attempt left. It reports whether the agent has already completed the task, or sent it to review.
func (a *attempt) open(onBase task.Status, earlier *record) (done bool, err error) {
	if a.Job != nil {
		if onBase != task.Pending && !a.shared { // A shared backlog has one status, which is taken back below.
			err = setStatusAndRelease(a.noCancel, a.Engine, a.id, task.Pending, "")
		}
		if err = cmp.Or(err, openJob(a.noCancel, a.Engine, *a.Job)); err != nil {
			return false, err
		}
	}
	found, err := a.readTask()
	switch {
	case err != nil:
		return false, err
	case found.Question != nil, found.Status == task.Review && a.Submitted:
		return false, a.wait(found.Task)
	case found.Status == task.Completed, earlier.unchecked(found.Status):
		return true, nil
	}
	a.Submitted = false
	if err := a.saveRecord(); err != nil || found.Status == task.Pending {
		return false, err
	}
	return false, setStatusAndRelease(a.noCancel, a.there, a.id, task.Pending, "")
}

func (a *attempt) hasWorktree() bool {
	_, err := os.Stat(a.Job.Worktree)
	return err == nil
}

func (a *attempt) saveRecord() error { return a.folder.writeJSON(recordFile, a.record) }

// commitJob commits what the agent left in a job.
func (a *attempt) commitJob() error {
	if a.Job == nil || !a.hasWorktree() {
		return nil
	}
	return saveJob(a.noCancel, a.Engine, *a.Job, a.codeSubject())
}
