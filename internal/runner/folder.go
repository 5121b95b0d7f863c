package runner

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"gittasks/internal/atomicfile"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// The files of a task's folder.
const (
	promptFile  = "prompt.md"
	logFile     = "agent.log"
	recordFile  = "attempt.json"
	attemptLock = "attempt.lock"
	runLock     = "run.lock"
	summaryFile = "summary.json" // of the latest run with this task as its root
)

// folder holds what the runner keeps about one task, under the git directory.
type folder string

func folderOf(stateDir, id string) folder {
	return folder(filepath.Join(stateDir, "runs", claims.RefPart(id)))
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) writeJSON(name string, value any) error {
	return atomicfile.WriteJSON(f.path(name), value, 0o600)
}

// lock takes one of the folder's locks, or says that another runner has it.
func (f folder) lock(name, id string) (unlock func(), err error) {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(f.path(name))
	if taken, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !taken {
		return nil, fault.New(fault.Claimed, "another runner is working on %s", id).Remedy("Wait for it to end, or stop it.")
	}
	return func() { _ = lock.Unlock() }, nil // the process's end releases it too
}

// record is an attempt that has begun and not yet succeeded. It is written
// before anything else is done, so that a later run knows what it may resume.
type record struct {
	Version int    `json:"version"`
	Base    string `json:"base"`
	Job     *Job   `json:"job,omitempty"`
	// Owner is the name under which its agent claims the task.
	Owner string `json:"owner"`
	// Left is the task's status on the base when the attempt had failed. Any
	// other status there is a person's later decision.
	Left task.Status `json:"left,omitempty"`
	// Submitted is set once the work has passed and waits for a review.
	Submitted bool      `json:"submitted,omitempty"`
	Leftovers leftovers `json:"leftovers,omitzero"`
	// Output lets a later run find the denials of an agent that completed its task and was then interrupted.
	Output agentOutput `json:"output,omitzero"`
}

// agentOutput says where the latest agent's output begins in the log, and which preset printed it.
type agentOutput struct {
	Preset string `json:"preset"`
	Offset int64  `json:"offset"`
}

// record gives the open attempt, or nil.
func (f folder) record() (*record, error) {
	data, err := os.ReadFile(f.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var r record
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return nil, fault.New(fault.BrokenFile, "%s: %w", f.path(recordFile), err).Remedy("Remove that file to start the task afresh.")
	}
	return &r, nil
}

// retries reports whether a run should take up a task with this status again. It should if the task failed,
// is as the attempt left it, or has yet to be checked.
func (r *record) retries(status task.Status) bool {
	return r != nil && !status.Finished() && (status == task.Failed || status == r.Left || r.unchecked(status))
}

// unchecked reports whether the agent sent the task to review, and the runner was stopped before it had checked the work.
func (r *record) unchecked(status task.Status) bool {
	return r != nil && status == task.Review && r.Left == "" && !r.Submitted
}

// ownsClaim reports whether a claim is the attempt's agent's.
func (r *record) ownsClaim(claim *engine.Claim) bool {
	switch {
	case r == nil || claim.Remote:
		return false
	case r.Job != nil:
		return claim.Branch == r.Job.Branch
	}
	return claim.Branch == r.Base && claim.Owner == r.Owner
}
