package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"gittasks/cli/render"
	"gittasks/cli/term"

	"github.com/spf13/cobra"

	"gittasks/internal/fault"
	"gittasks/internal/runner"
	"gittasks/internal/task"
)

type runOptions struct {
	runner.Settings
	config, instructionsFile string
	plan, dryRun             bool
}

func (a *app) runCommand() *cobra.Command {
	o := runOptions{Settings: runner.Defaults()}
	var root string
	var program []string
	c := a.command("run ID [-- PROGRAM ARGUMENT...]", "Run a headless agent on each task of a tree", &root, &program).help(
		"Runs an agent on one task at a time, dependencies first. A step succeeds if the agent exits 0 in time, the task is then\n"+
			"completed, its code is committed, no check was denied, and the verification passes. A task that asks a question or goes to\n"+
			"review waits while the others run; if only such tasks are left, the exit code is 3. Running again resumes.\n\n"+
			"A program of your own gets the prompt in place of {prompt}, or else on stdin. With --agent, what follows -- is added to its arguments.",
		"run k3f9 --plan", `run k3f9 --agent claude --verify "go test ./..."`, "run k3f9 --jobs 4 --on-failure continue -- my-agent --headless {prompt}")
	c.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args = args[:dash]
		}
		return between(1, 1)(cmd, args)
	}
	c.flag(&o.Agent, "agent", "the agent's `NAME`: "+strings.Join(runner.Presets(), ", "))
	c.flag(&o.Command, "command", "run the shell `LINE` as the agent")
	c.Flags().StringArrayVar(&o.Allow, "allow", nil, "also let claude, gemini or opencode run what begins with `COMMAND`, or * for anything; repeatable")
	c.flag(&o.Instructions, "instructions", "standing instructions, as `TEXT`")
	c.flag(&o.instructionsFile, "instructions-file", "read the standing instructions from `FILE`")
	c.flag((*string)(&o.Traversal), "traversal", "`ORDER`: "+strings.Join(task.Names(task.Traversals()), ", "))
	c.flag((*string)(&o.OnFailure), "on-failure", "`POLICY`: stop, pause or continue")
	c.flag(&o.Timeout, "timeout", "the `TIME` that an agent, or a verification, may take")
	c.flag(&o.Verify, "verify", "a shell `COMMAND` that must pass after each task")
	c.flag(&o.ManageStatus, "manage-status", "start and complete tasks for the agent")
	c.flag(&o.Jobs, "jobs", "run up to `N` tasks at once, each in its own worktree, and merge them back")
	c.flag(&o.Worktrees, "worktrees", "put those worktrees in `DIR` (default: under your state folder)")
	c.flag(&o.config, "config", "read these settings from a YAML or JSON `FILE`; flags win")
	c.flag(&o.plan, "plan", "only print the order")
	return c.flag(&o.dryRun, "dry-run", "only write the prompts").does(func(ctx context.Context) error {
		settings, err := a.runSettings(c.Command, o, program)
		if err != nil {
			return err
		}
		request := runner.Request{Settings: settings, Engine: a.engine(), Root: root, Getenv: a.getenv}
		request.Engine.FollowClaims = false // the runner chooses the worktree of each change
		// A run is no part of the conversation of an agent that starts it.
		request.Engine.Caller.Origin = nil
		if o.plan || o.dryRun {
			reply, err := runner.Plan(ctx, request, o.dryRun)
			return answer(a, reply, err, a.printRunPlan)
		}
		defer a.pushInBackground()()
		request.Engine.Pusher = a.pusher
		return a.run(ctx, request)
	})
}

// runSettings lays the flags that were given over the settings file.
func (a *app) runSettings(cmd *cobra.Command, o runOptions, program []string) (s runner.Settings, err error) {
	flags := cmd.Flags()
	if s = runner.Defaults(); o.config != "" {
		text, err := a.readText(o.config)
		if err != nil {
			return s, err
		}
		if err := s.Load(o.config, text); err != nil {
			return s, err
		}
	}
	if flags.Changed("agent") || flags.Changed("command") || len(program) > 0 {
		s.Agent, s.Command, s.Args = o.Agent, o.Command, program
	}
	for name, take := range map[string]func(){
		"instructions": func() { s.Instructions = o.Instructions }, "traversal": func() { s.Traversal = o.Traversal },
		"on-failure": func() { s.OnFailure = o.OnFailure }, "timeout": func() { s.Timeout = o.Timeout },
		"verify": func() { s.Verify = o.Verify }, "manage-status": func() { s.ManageStatus = o.ManageStatus },
		"allow": func() { s.Allow = o.Allow }, "jobs": func() { s.Jobs = o.Jobs }, "worktrees": func() { s.Worktrees = o.Worktrees },
	} {
		if flags.Changed(name) {
			take()
		}
	}
	if s.Worktrees != "" {
		s.Worktrees = a.path(s.Worktrees)
	}
	if o.instructionsFile == "" {
		return s, nil
	}
	if flags.Changed("instructions") {
		return s, fault.New(fault.Usage, "--instructions and --instructions-file cannot both be given")
	}
	s.Instructions, err = a.readText(o.instructionsFile)
	return s, err
}

func (a *app) run(ctx context.Context, request runner.Request) error {
	// Ctrl-C also ends a program that reads our output, and the agents must still be stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	board := a.newRunBoard()
	request.Report = board.report
	reply, err := runner.Run(ctx, request)
	board.close()
	if err = answer(a, reply, err, a.printRunSummary); err != nil || reply.Data.Succeeded {
		return err
	}
	if reply.Data.Waiting {
		return exitCode(3)
	}
	return exitCode(1)
}

func outcomeStyle(outcome runner.Outcome) term.Style {
	switch outcome {
	case runner.Completed, runner.Closed:
		return term.Green
	case runner.Failed, runner.Conflicted, runner.Stopped:
		return term.Red
	case runner.Paused, runner.Interrupted, runner.Waiting, runner.InReview:
		return term.Yellow
	}
	return term.Dim
}

func (a *app) printRunPlan(steps []runner.Planned) {
	rows := make([][]term.Cell, len(steps))
	for i, step := range steps {
		note := step.Hindrance
		if step.Prompt != "" {
			note = step.Prompt
		} else if len(step.After) > 0 && note == "" {
			note = "after " + task.Few(step.After)
		}
		rows[i] = []term.Cell{term.Dim.Cell(fmt.Sprint(i+1, ".")), term.Cyan.Cell(step.ID), render.StatusStyle(step.Status).Cell(string(step.Status)), term.Plain.Cell(step.Title), term.Dim.Cell(note)}
	}
	a.out.Table(rows, 3)
}

func (a *app) printRunSummary(summary runner.Summary) {
	if len(summary.Steps) == 0 {
		a.out.Line("Nothing is left to run.")
		return
	}
	succeeded, waiting := 0, 0
	for _, step := range summary.Steps {
		if step.Outcome.Succeeded() {
			succeeded++
			continue
		}
		if step.Outcome.Waits() {
			waiting++
		}
		a.out.Linef("%s %s %s", a.out.Paint(outcomeStyle(step.Outcome), string(step.Outcome)), a.out.Paint(term.Cyan, step.ID), term.SafeLine(step.Title))
		for _, fact := range [][2]string{{"why", step.Reason}, {"log", step.Log}, {"branch", step.Branch}, {"worktree", step.Worktree}} {
			if fact[1] != "" {
				a.out.Linef("  %s %s", a.out.Paint(term.Dim, fmt.Sprintf("%-8s", fact[0])), term.SafeLine(fact[1]))
			}
		}
	}
	tally := fmt.Sprintf("%d of %d steps succeeded", succeeded, len(summary.Steps))
	if waiting > 0 {
		tally += fmt.Sprintf(", with %d waiting for you", waiting)
	}
	a.out.Linef("%s. The summary is in %s", tally, term.SafeLine(summary.Path))
}
