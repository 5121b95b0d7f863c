// Package runner runs a headless agent on each task of a tree, in order of
// dependency, and checks what comes of it.
//
// It may import engine and what lies below it, and no other front end.
package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/todo"
	"gittasks/tags"
)

// Outcome is what came of a step.
type Outcome string

// The outcomes. Only Completed and Closed are successes.
const (
	Started     Outcome = "started" // only ever an event
	Completed   Outcome = "completed"
	Closed      Outcome = "closed" // a parent that no agent was run on
	Failed      Outcome = "failed"
	Paused      Outcome = "paused"
	Conflicted  Outcome = "conflict"
	Interrupted Outcome = "interrupted"
	Skipped     Outcome = "skipped"
	Waiting     Outcome = "waiting" // for the answer to a question
	InReview    Outcome = "review"
	Stopped     Outcome = "stopped" // the host can do no task, as when it is logged out

	// Settled is only ever an event: the task was finished already, and is no step.
	Settled Outcome = "settled"
)

// Result is the outcome of one step.
type Result struct {
	ID      string  `json:"id"`
	Title   string  `json:"title"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	Log     string  `json:"log,omitempty"`
	// Denied is the commands and tools that the host did not let the agent use.
	Denied []string `json:"denied,omitempty"`
	// Branch and Worktree are set when they are kept.
	Branch   string `json:"branch,omitempty"`
	Worktree string `json:"worktree,omitempty"`
}

// Summary is a whole run.
type Summary struct {
	Version   int    `json:"version"`
	Root      string `json:"root"`
	Succeeded bool   `json:"succeeded"`
	// Waiting is set when nothing failed, and all that is left waits for an answer or a review.
	Waiting bool     `json:"waiting,omitempty"`
	Steps   []Result `json:"steps"`
	Path    string   `json:"path"`
}

// Request is a run to be made.
type Request struct {
	Settings
	Engine engine.Engine
	Root   string
	Getenv func(string) string
	// Report hears of each step as it starts and ends, with the number that
	// are yet to end. It is called from one goroutine.
	Report func(event Result, left int)
}

// run is a Request under way.
type run struct {
	Request
	base       gitstore.Place
	shared     bool // whether the backlog is shared
	stateDir   string
	listTag    string
	name       string // under which the agents act
	executable string
}

// Planned is a step, and where its prompt was written, if it was.
type Planned struct {
	Step
	Prompt string `json:"prompt,omitempty"`
}

// Plan gives the steps in order. With prompts, it writes each one's prompt
// under the git directory. It changes nothing else.
func Plan(ctx context.Context, request Request, prompts bool) (engine.Reply[[]Planned], error) {
	r, schedule, err := begin(ctx, request)
	planned := make([]Planned, len(schedule.Data.Steps))
	for i, step := range schedule.Data.Steps {
		planned[i].Step = step
		if step.After = nil; err == nil {
			planned[i].Hindrance = r.obstacle(step)
		}
		if prompts && err == nil {
			planned[i].Prompt = r.folder(step.ID).path(promptFile)
			_, _, err = r.prepare(r.folder(step.ID), step.ID, r.base.Worktree)
		}
	}
	return engine.Recast(schedule, planned), err
}

// Run works a tree until it is finished, or until what is left cannot run. A
// failed step is no error: the summary tells of it.
func Run(ctx context.Context, request Request) (engine.Reply[Summary], error) {
	r, schedule, err := begin(ctx, request)
	if err == nil {
		err = r.checkPlace(ctx)
	}
	if err != nil {
		return engine.Reply[Summary]{}, err
	}
	home := r.folder(r.Root)
	unlock, err := home.lock(runLock, r.Root)
	if err != nil {
		return engine.Reply[Summary]{}, err
	}
	defer unlock()

	r.warmUp(ctx)
	w := &work{run: r, schedule: schedule, tried: map[string]bool{}, results: []Result{}}
	if err = w.do(ctx); err != nil && len(w.tried) == 0 {
		return engine.Reply[Summary]{}, err
	} else if err != nil {
		w.warnings = append(w.warnings, "the run could not go on: "+explain(err))
	}
	summary := Summary{Version: 1, Root: r.Root, Steps: w.results, Path: home.path(summaryFile), Succeeded: err == nil}
	var advice []string
	for _, step := range summary.Steps {
		summary.Succeeded = summary.Succeeded && step.Outcome.Succeeded()
		if step.Outcome.Waits() {
			advice = append(advice, step.nextStep())
		}
	}
	summary.Waiting = err == nil && ctx.Err() == nil && len(advice) > 0 && w.onlyWaits()
	reply := engine.Recast(w.schedule, summary)
	if reply.Warnings = append(reply.Warnings, w.warnings...); !summary.Succeeded {
		reply.NextSteps = slices.Concat(reply.NextSteps, advice, []string{"Run the same command again to resume."})
	}
	return reply, home.writeJSON(summaryFile, summary)
}

// Succeeded reports whether an outcome is a success.
func (o Outcome) Succeeded() bool { return o == Completed || o == Closed }

// Waits reports whether an outcome leaves the task with a person, which is no failure.
func (o Outcome) Waits() bool { return o == Waiting || o == InReview }

func begin(ctx context.Context, request Request) (*run, engine.Reply[Schedule], error) {
	if err := request.check(); err != nil {
		return nil, engine.Reply[Schedule]{}, err
	}
	request.Engine.Caller.Name = cmp.Or(request.Engine.Caller.Name, request.Agent, "runner")
	schedule, err := readSchedule(ctx, request.Engine, request.Root, request.Traversal)
	if err != nil {
		return nil, schedule, err
	}
	r := &run{Request: request, base: schedule.Data.Place, shared: schedule.Data.Shared, stateDir: schedule.Data.StateDir, listTag: schedule.Data.ListTag}
	r.Root, r.name = schedule.Data.Root.ID, schedule.Data.Caller
	// The run stays on its branch, whatever is checked out meanwhile.
	if r.Engine.Tag = r.listTag; r.base.Branch != "" {
		r.Engine.Tag = tags.BranchPrefix + r.base.Branch
	}
	r.executable, err = os.Executable()
	return r, schedule, err
}

// checkPlace refuses, before any agent starts, a run that could not record its results.
func (r *run) checkPlace(ctx context.Context) error {
	if err := cmp.Or(r.checkProgram(), checkWritable(ctx, r.Engine)); err != nil {
		return err
	}
	if r.Jobs == 0 {
		if r.base.Worktree == "" {
			return fault.New(fault.Usage, "the branch %s is not checked out", r.base.Branch).Remedy("Check it out, or pass --jobs 1.")
		}
		return nil
	}
	if r.base.Branch == "" {
		return fault.New(fault.Usage, "--jobs needs a branch to merge into, and HEAD is detached").Remedy("Make one: git switch -c NAME")
	}
	if r.Worktrees == "" {
		// Not under the git directory, which agents' sandboxes keep read-only.
		state := todo.UserStateDir(r.Getenv)
		if state == "" {
			return fault.New(fault.Usage, "there is no home folder in which to put worktrees").Remedy("Pass --worktrees DIR.")
		}
		sum := sha256.Sum256([]byte(r.stateDir))
		r.Worktrees = filepath.Join(state, "git-tasks", "worktrees", fmt.Sprintf("%x", sum[:6]))
	}
	var err error
	r.Worktrees, err = filepath.Abs(r.Worktrees)
	return err
}

func (r *run) folder(id string) folder { return folderOf(r.stateDir, id) }
