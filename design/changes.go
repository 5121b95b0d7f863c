package design

import (
	"path"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// Change says what an edit did to a run: where the run stood before and after, and what was written at the steps between.
type Change struct {
	ID, Title string
	Fields    []task.FieldChange
}

// ChangeIn reads an edit. It reports false for a file that is no run, or cannot be read as one.
func ChangeIn(edit gitstore.Edit) (Change, bool) {
	change := Change{ID: runID(edit.Path)}
	if path.Dir(edit.Path) != task.DesignDir || change.ID == "" {
		return change, false
	}
	var runs [2]*Run
	var places [2]string
	for side, data := range [][]byte{edit.Old, edit.New} {
		if data == nil {
			continue
		}
		run, err := Parse(change.ID, edit.Path, data)
		if err != nil {
			return change, false
		}
		runs[side], change.Title = run, excerpt(run.endGoal)
		_, places[side] = run.state()
	}
	if places[0] != places[1] {
		change.Fields = append(change.Fields, task.FieldChange{Field: "step", Old: places[0], New: places[1]})
	}
	if before, after := runs[0], runs[1]; before != nil && after != nil {
		for i := range min(len(before.entries), len(after.entries)) {
			log := after.entries[i].log
			for _, ev := range log[min(len(before.entries[i].log), len(log)):] {
				change.Fields = append(change.Fields, task.FieldChange{Field: "note", New: ev.text})
			}
		}
	}
	return change, true
}

// Stage is the status of a task that has come as far as the entry. One that was escalated is blocked.
func (e EntryStatus) Stage() task.Status {
	return map[string]task.Status{
		stateQueued: task.Pending, stateActive: task.InProgress, stateDone: task.Completed, stateEscalated: task.Blocked, stateAbandoned: task.Cancelled,
	}[e.State]
}

// Stage is completed only for a run all of whose entries are done.
func (s Status) Stage() task.Status {
	if s.State == stateActive {
		return task.InProgress
	}
	stage := task.Completed
	for _, e := range s.Entries {
		if e.State != stateDone {
			stage = e.Stage()
		}
	}
	return stage
}
