package runner

import (
	"errors"
	"fmt"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// errWaiting ends an attempt at a task that a person must now answer or review. The attempt's result says which.
var errWaiting = errors.New("the task waits for a person")

// waitingResult gives the result of a task that waits for a person, if it does.
func waitingResult(t engine.Task) (Result, bool) {
	result := Result{ID: t.ID, Title: t.Title}
	switch {
	case t.Question != nil:
		result.Outcome, result.Reason = Waiting, "it asks: "+t.Question.Text
	case t.Status == task.Review:
		result.Outcome, result.Reason = InReview, "it waits for a review"
	}
	return result, result.Outcome != ""
}

// wait ends the attempt with the task as it is. Its claim stays, and so does a job's
// worktree, since that is where an answer or a verdict is written.
func (a *attempt) wait(t engine.Task) error {
	waiting, _ := waitingResult(t)
	a.result.Outcome, a.result.Reason, a.Submitted = waiting.Outcome, waiting.Reason, t.Status == task.Review
	if err := errors.Join(a.commitJob(), a.saveRecord()); err != nil {
		return err
	}
	return errWaiting
}

// responses counts the answers and rejections that a task has had.
func responses(t engine.Detail) (n int) {
	for _, comment := range t.Comments {
		if strings.HasPrefix(comment.Text, engine.AnswerPrefix) {
			n++
		}
	}
	for _, entry := range t.Progress {
		if strings.HasPrefix(entry.Text, "Rejected: ") {
			n++
		}
	}
	return n
}

// nextStep says how a person deals with a result that waits for one.
func (r Result) nextStep() string {
	if r.Outcome == Waiting {
		return fmt.Sprintf("Answer with `git tasks answer %s TEXT`.", r.ID)
	}
	return fmt.Sprintf("Review with `git tasks approve %s` or `git tasks reject %[1]s --reason TEXT`.", r.ID)
}
