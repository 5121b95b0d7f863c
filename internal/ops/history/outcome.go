package history

import (
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// Outcome is the main thing that a change did: the status that it gave, its kind, or one of the constants.
type Outcome string

// The outcomes that are neither a status nor a kind of change.
const (
	Edited    Outcome = "edited"
	Commented Outcome = "commented" // only comments and progress entries changed
	NoTask    Outcome = "other"     // a list, a design run or another file changed
)

// Group is the changes that had one outcome.
type Group struct {
	Outcome Outcome
	Changes []engine.Change
}

// ByOutcome sorts changes into groups, those that a reviewer most needs to see first.
func ByOutcome(changes []engine.Change) (groups []Group) {
	members := map[Outcome][]engine.Change{}
	for _, change := range changes {
		outcome := outcomeOf(change)
		members[outcome] = append(members[outcome], change)
	}
	for _, outcome := range []Outcome{
		Outcome(task.Completed), Outcome(task.Review), Outcome(task.Failed), Outcome(task.Blocked), Outcome(task.Cancelled), Outcome(engine.Deleted),
		Outcome(task.InProgress), Outcome(task.Deferred), Outcome(task.Pending),
		Outcome(engine.Added), Outcome(engine.Restored), Outcome(engine.Moved), Edited, Commented, NoTask,
	} {
		if len(members[outcome]) > 0 {
			groups = append(groups, Group{outcome, members[outcome]})
		}
	}
	return groups
}

func outcomeOf(c engine.Change) Outcome {
	status := slices.IndexFunc(c.Fields, func(f task.FieldChange) bool { return f.Field == "status" })
	isEdit := func(f task.FieldChange) bool { return f.Field != "comment" && f.Field != "progress" }
	switch {
	case c.ID == "":
		return NoTask
	case status >= 0 && slices.Contains(task.Statuses(), task.Status(c.Fields[status].New)):
		return Outcome(c.Fields[status].New)
	case c.Kind != engine.Changed:
		return Outcome(c.Kind)
	case len(c.Fields) == 0 || slices.ContainsFunc(c.Fields, isEdit):
		return Edited
	}
	return Commented
}
