package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/proc"
	"gittasks/internal/task"
)

// errHost marks a failure that is the host's and not the task's.
var errHost = errors.New("cannot work")

// perform runs the agent, unless that is done, and then checks its work. Its error is why the step did not succeed.
func (a *attempt) perform(ctx context.Context, done bool) error {
	l, prompt, err := a.prepare(a.folder, a.id, a.there.Dir)
	if err != nil {
		return err
	}
	var said transcript
	if done {
		said = a.readLog(a.Output.Offset, presets()[a.Output.Preset])
		a.noteDenials(said)
	} else if said, err = a.runAgent(ctx, l, prompt); err != nil {
		return err
	}
	after, err := a.readTask()
	if err != nil {
		return err
	}
	// An agent that says why it is stuck has a better reason than a denial.
	if err := a.checkStatus(after); err != nil && after.Reason != "" {
		return err
	} else if err := cmp.Or(a.checkDenials(said), err); err != nil {
		return err
	}
	if err := a.commitCode(); err != nil {
		return err
	}
	note := "Completed by the runner: the agent exited 0"
	if a.Verify != "" {
		note += ", and the verification passed"
		_, err := a.execute(ctx, "the verification", preset{}, func(ctx context.Context) (*exec.Cmd, error) {
			cmd := proc.Shell(ctx, a.Verify)
			a.setEnvironment(cmd, l, invocation{})
			return cmd, nil
		})
		if err != nil {
			return err
		}
	}
	if a.ManageStatus {
		if err := completeStep(a.noCancel, a.there, a.id, a.Traversal, note+"."); err != nil {
			return err
		}
	}
	// A reviewer may also have responded during the verification.
	switch after, err = a.readTask(); {
	case err != nil:
		return err
	case len(a.Leftovers.Unsure) > 0 && (after.Status == task.Completed || after.Status == task.Review):
		return a.askAboutLeftovers(after.Task)
	case after.Status == task.Completed:
		return nil
	case after.Status == task.Review:
		return a.wait(after.Task)
	case after.Rejection != nil:
		return a.perform(ctx, false)
	}
	return fmt.Errorf("the task was set to %s while its work was being checked", after.Status)
}

// runAgent runs the agent. If a person answered it or rejected its work so soon
// that it had yet to exit, and the task is in progress, it is run again.
func (a *attempt) runAgent(ctx context.Context, l launch, prompt string) (transcript, error) {
	before, err := a.readTask()
	if err == nil && a.ManageStatus {
		_, err = tasks.Start(ctx, a.there, tasks.StartRequest{Ref: a.id})
	}
	if err := cmp.Or(err, a.noteLeftovers(nil)); err != nil {
		return transcript{}, err
	}
	a.Leftovers.AgentRan, a.Output = true, agentOutput{Preset: a.Agent, Offset: a.logSize()}
	if err := a.saveRecord(); err != nil {
		return transcript{}, err
	}
	host := a.preset()
	said, failure := a.execute(ctx, "the agent", host, func(ctx context.Context) (*exec.Cmd, error) { return a.agentCommand(ctx, l, prompt) })
	a.noteDenials(said)
	if err := a.noteLeftovers(said.changed); err != nil {
		return said, cmp.Or(failure, err)
	}
	after, err := a.readTask()
	switch {
	case failure != nil && said.hostIsAtFault(host):
		return said, fmt.Errorf("%s %w: %s", a.Agent, errHost, cmp.Or(said.cause(), failure.Error()))
	case err == nil && after.Question != nil && ctx.Err() == nil:
		return said, a.wait(after.Task)
	case failure != nil || err != nil:
		return said, cmp.Or(failure, err)
	case after.Status == task.InProgress && responses(after) > responses(before):
		if err := setStatusAndRelease(a.noCancel, a.there, a.id, task.Pending, ""); err != nil {
			return said, err
		}
		return a.runAgent(ctx, l, prompt)
	}
	return said, nil
}

func (a *attempt) noteDenials(said transcript) {
	a.result.Denied = nil
	for _, d := range said.denied {
		a.result.Denied = append(a.result.Denied, d.String())
	}
}

// checkDenials fails work whose check was denied.
func (a *attempt) checkDenials(said transcript) error {
	checks := said.deniedChecks()
	switch {
	case len(checks) == 0:
		return nil
	case presets()[a.Output.Preset].limits == bySandbox:
		return fmt.Errorf("the agent's sandbox denied %s, so its work may be unchecked; widen it after --, as with --add-dir DIR or -c sandbox_workspace_write.network_access=true", task.Few(checks))
	}
	return fmt.Errorf("the agent was denied %s, so its work may be unchecked; to allow a command, pass --allow COMMAND", task.Few(checks))
}

// checkStatus fails unless the agent has handed the task in, or the runner is to.
func (a *attempt) checkStatus(after engine.Detail) error {
	switch status := after.Status; {
	case status == task.Completed, status == task.Review, status == task.InProgress && a.ManageStatus:
		return nil
	case after.Reason != "":
		return fmt.Errorf("the agent left the task %s: %s", status, after.Reason)
	case status == task.Pending && !a.ManageStatus:
		return errors.New("the agent exited 0, but left the task pending; for a program that does not know git-tasks, pass --manage-status")
	}
	return fmt.Errorf("the agent exited 0, but left the task %s", after.Status)
}

// execute runs a command within the timeout, adding its output to the task's log, and then reads that output.
func (a *attempt) execute(ctx context.Context, what string, host preset, prepare func(context.Context) (*exec.Cmd, error)) (transcript, error) {
	a.result.Log = a.folder.path(logFile)
	log, err := os.OpenFile(a.result.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return transcript{}, err
	}
	defer func() { _ = log.Close() }() // its writers were other processes
	if _, err := fmt.Fprintf(log, "--- %s, started %s\n", what, time.Now().UTC().Format(time.RFC3339)); err != nil {
		return transcript{}, err
	}
	start := a.logSize()
	limited, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	cmd, err := prepare(limited)
	if err != nil {
		return transcript{}, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	err = supervise(cmd, a.folder)
	said := a.readLog(start, host)
	switch {
	case err == nil:
		return said, nil
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		// A host that never got to act says why in its own events, if at all.
		said.lastLines = nil
		return said, fmt.Errorf("%s did not end within %s", what, a.Timeout)
	case said.cause() == "":
		return said, fmt.Errorf("%s failed: %w", what, err)
	}
	// Only a reason's first line is committed, since a program may print anything.
	return said, fmt.Errorf("%s failed: %w\n%s", what, err, said.cause())
}

func (a *attempt) logSize() int64 {
	info, err := os.Stat(a.folder.path(logFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

// readLog reads the task's log from an offset to its end. A log that has been deleted says nothing.
func (a *attempt) readLog(offset int64, host preset) transcript {
	log, err := os.Open(a.folder.path(logFile))
	if err != nil {
		return transcript{}
	}
	defer func() { _ = log.Close() }()
	return readTranscript(io.NewSectionReader(log, offset, math.MaxInt64-offset), host)
}
