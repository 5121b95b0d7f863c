package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// work is the state of a run's one scheduling goroutine.
type work struct {
	*run
	schedule engine.Reply[Schedule]
	tried    map[string]bool
	running  int
	stopping bool
	results  []Result
	warnings []string
}

// do starts steps as they become free to run. It asks for the schedule again
// after each one, since agents and people change the tree meanwhile.
func (w *work) do(ctx context.Context) error {
	ended := make(chan Result)
	err := w.resume(ctx)
	for {
		if err == nil {
			err = w.refresh(ctx)
		}
		for _, step := range w.schedule.Data.Steps {
			w.requeueIfAnswered(step)
			free := w.running < max(w.Jobs, 1) && !w.stopping && err == nil && ctx.Err() == nil
			if free && !w.tried[step.ID] && w.obstacle(step) == "" {
				w.tried[step.ID] = true
				w.running++
				w.report(Result{ID: step.ID, Title: step.Title, Outcome: Started, Log: w.folder(step.ID).path(logFile)})
				go func() {
					result := w.attempt(ctx, step.ID)
					result.Title = step.Title
					ended <- result
				}()
			}
		}
		if w.running == 0 {
			w.skipRest()
			return err
		}
		result := <-ended
		w.running--
		w.end(result)
	}
}

// requeueIfAnswered makes a step runnable again if its agent left it with a person, who has since responded.
func (w *work) requeueIfAnswered(step Step) {
	// A step that ran nothing has no log, and would only end the same way again.
	at := slices.IndexFunc(w.results, func(r Result) bool { return r.ID == step.ID && r.Outcome.Waits() && r.Log != "" })
	status := step.Status
	if step.Claim != nil {
		status = step.Claim.Status
	}
	if at >= 0 && status != task.Blocked && status != task.Review {
		w.results = slices.Delete(w.results, at, at+1)
		delete(w.tried, step.ID)
	}
}

// onlyWaits reports whether each step succeeded, waits for a person, or waits for one that does.
func (w *work) onlyWaits() bool {
	return !slices.ContainsFunc(w.results, func(r Result) bool {
		behindOthers := r.Outcome == Skipped && slices.ContainsFunc(w.schedule.Data.Steps, func(s Step) bool {
			return s.ID == r.ID && slices.ContainsFunc(s.After, func(id string) bool {
				return slices.ContainsFunc(w.schedule.Data.Tree, func(m Member) bool { return m.ID == id })
			})
		})
		return !r.Outcome.Succeeded() && !r.Outcome.Waits() && !behindOthers
	})
}

// resume deals with what earlier runs left in the tree, before any agent starts.
func (w *work) resume(ctx context.Context) error {
	var begun []string
	for _, member := range w.schedule.Data.Tree {
		f := w.folder(member.ID)
		if earlier, err := f.record(); err != nil {
			return err
		} else if earlier == nil {
			continue
		}
		unlock, err := f.lock(attemptLock, member.ID)
		if fault.Is(err, fault.Claimed) {
			continue
		} else if err != nil {
			return err
		}
		err = endStrays(f)
		if unlock(); err != nil {
			return err
		}
		begun = append(begun, member.ID)
	}
	// The agents of a killed run may have changed tasks until just now.
	if err := w.read(ctx); err != nil {
		return err
	}
	for _, member := range w.schedule.Data.Tree {
		if !slices.Contains(begun, member.ID) || w.stopping || ctx.Err() != nil {
			continue
		}
		switch earlier, _ := w.folder(member.ID).record(); {
		case member.Status.Finished():
			w.tried[member.ID] = true
			w.end(w.attempt(ctx, member.ID))
		case member.Waiting && earlier.retries(member.Status) && !workable(member.Status):
			// Its subtasks must run first, and they cannot while it is marked as failed.
			if err := setStatusAndRelease(ctx, w.Engine, member.ID, task.Pending, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *work) refresh(ctx context.Context) error {
	if err := w.Engine.FetchClaims(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	var closed engine.Reply[[]engine.Task]
	var err error
	// A step that was stopped in place may have left its task completed but not verified.
	if w.Traversal != task.DepthFirst && (w.Jobs > 0 || !w.stopping && ctx.Err() == nil) {
		closed, err = closeParents(context.WithoutCancel(ctx), w.Engine, w.Root, w.Traversal)
	}
	err = cmp.Or(err, w.read(ctx))
	for _, parent := range closed.Data {
		w.end(Result{ID: parent.ID, Title: parent.Title, Outcome: Closed})
	}
	return err
}

func (w *work) read(ctx context.Context) error {
	schedule, err := readSchedule(context.WithoutCancel(ctx), w.Engine, w.Root, w.Traversal)
	if err == nil {
		w.schedule = schedule
	}
	return err
}

func (w *work) end(result Result) {
	if result.Branch != "" && (result.Outcome == Settled || result.Outcome.Succeeded()) {
		w.warnings = append(w.warnings, fmt.Sprintf("%s is finished, but its branch %s is kept, being unmerged or checked out", result.ID, result.Branch))
	}
	if len(result.Denied) > 0 && (result.Outcome.Succeeded() || result.Outcome.Waits()) {
		w.warnings = append(w.warnings, fmt.Sprintf("the agent on %s was denied: %s", result.ID, task.Few(result.Denied)))
	}
	if result.Outcome != Settled {
		w.results = append(w.results, result)
	}
	w.report(result)
	// Without jobs, all steps share a checkout, so whatever paused one would pause the next.
	paused := result.Outcome == Paused && (w.OnFailure != Continue || w.Jobs == 0)
	w.stopping = w.stopping || paused || result.Outcome == Stopped || result.Outcome == Failed && w.OnFailure != Continue
}

func (w *work) report(event Result) {
	left := w.running
	for _, step := range w.schedule.Data.Steps {
		if !w.tried[step.ID] {
			left++
		}
	}
	w.Report(event, left)
}

// skipRest says why each step was not run, and the root was not finished.
func (w *work) skipRest() {
	skip := func(step Step) {
		result, waits := waitingResult(step.Task)
		if !waits {
			result.Outcome, result.Reason = Skipped, cmp.Or(w.obstacle(step), "the run ended first")
		}
		w.results = append(w.results, result)
	}
	for _, step := range w.schedule.Data.Steps {
		if !w.tried[step.ID] {
			skip(step)
		}
	}
	unexplained := !slices.ContainsFunc(w.results, func(r Result) bool { return !r.Outcome.Succeeded() })
	if root := w.schedule.Data.Root; unexplained && !root.Status.Finished() {
		skip(root)
	}
}

// obstacle says why a step cannot run now, or gives "". What an earlier
// attempt left, a status or a claim, is no obstacle.
func (r *run) obstacle(step Step) string {
	earlier, _ := r.folder(step.ID).record() // a run refuses a broken one as it begins
	switch claim := step.Claim; {
	case len(step.After) > 0:
		return "it waits for " + task.Few(step.After)
	case step.Hindrance != "":
		return step.Hindrance
	case claim != nil && !claim.Expired && !earlier.ownsClaim(claim):
		return "it is " + claim.Summary()
	case !workable(step.Status) && !earlier.retries(step.Status):
		return "it is " + string(step.Status)
	}
	return ""
}
