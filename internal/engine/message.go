package engine

import (
	"cmp"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/backend/shared"
	"gittasks/internal/branchwork"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// The trailers of a mutation's commit.
const (
	trailerTask   = "Task"
	trailerAction = "Task-Action"
	TrailerAgent  = "Task-Agent"
	trailerOwner  = "Task-Owner"
	// trailerBranch names the code branch that a change to a shared backlog came from.
	trailerBranch = "Task-Branch"
)

// Message is what a mutation's commit will say.
type Message struct {
	Action string
	Object string
	tasks  []string
	Extra  []string // more of them, each "Key: value"
}

// Describe sets the action, a verb such as "complete", and what follows it in
// the subject. The IDs become Task trailers.
func (m *Message) Describe(action, object string, ids ...string) {
	m.Action, m.Object, m.tasks = action, object, ids
}

// CameFrom names the code branch behind a change to a shared backlog. It also says where that branch stands, since its name may be used again.
// If that cannot be found out, the change is still made, and is known by the name alone.
func (m *Message) CameFrom(s *Session, work gitstore.Place) {
	m.Extra = append(m.Extra, trailerBranch+": "+work.Branch)
	if stamp, err := branchwork.StampOf(s.Ctx, s.Repo, work); err == nil && stamp.Tip != "" {
		m.Extra = append(m.Extra, branchwork.Trailer+": "+stamp.String())
	}
}

// DescribeTasks is describe for an action on whole tasks.
func (m *Message) DescribeTasks(action string, tasks ...task.Meta) {
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	object := Count(len(tasks), "task")
	if len(tasks) == 1 {
		object = tasks[0].ID + " " + tasks[0].Title
	} else if len(tasks) <= 4 {
		object = strings.Join(ids, ", ")
	}
	m.Describe(action, object, ids...)
}

// Text lays out the message. Users' text only ever reaches it as part of one
// line, so it cannot add a trailer, and its keywords are escaped.
func (m *Message) Text(prefix string, caller Caller) string {
	// Beyond this many tasks, the diff is the better list.
	const mostTasks = 100
	action := cmp.Or(m.Action, "update")
	var lines []string
	for _, id := range m.tasks[:min(len(m.tasks), mostTasks)] {
		if line := trailerTask + ": " + OneLine(id); Truncate(line, widestLine) == line {
			lines = append(lines, line)
		}
	}
	lines = append(lines, trailerAction+": "+action, TrailerAgent+": "+caller.Name)
	if caller.Owner != "" {
		lines = append(lines, trailerOwner+": "+caller.Owner)
	}
	for _, trailer := range m.Extra {
		lines = append(lines, wrapTrailer(OneLine(trailer))...)
	}
	return Subject(prefix, action+" "+m.Object) + "\n\n" + escapeKeywords(strings.Join(lines, "\n")) + "\n"
}

// widestLine is what commit linters allow below the subject.
const widestLine = 100

// wrapTrailer continues a long trailer on indented lines, which git joins again.
func wrapTrailer(rest string) (lines []string) {
	for indent := ""; rest != ""; indent = " " {
		line := Truncate(rest, widestLine-1)
		if space := strings.LastIndexByte(line, ' '); line != rest && space > len(line)/2 {
			line = line[:space]
		}
		lines, rest = append(lines, indent+line), strings.TrimSpace(rest[len(line):])
	}
	return lines
}

// Subject is a commit's first line. The prefix is the team's own setting, and
// is left as it is. The summary may hold anyone's text.
func Subject(prefix, summary string) string {
	const most = 72
	if prefix = OneLine(prefix); prefix != "" {
		prefix += ": "
	}
	line := strings.TrimRight(Truncate(prefix+OneLine(secret.Redact(summary)), most), ". ")
	// Escaping comes last, because cutting can make a keyword: GH-1st becomes GH-1.
	own := min(len(prefix), len(line))
	return line[:own] + escapeKeywords(line[own:])
}

const ImportAction = "import"

// StatusVerb names a change of status in a commit.
func StatusVerb(from, to task.Status) string {
	if to == task.Pending && from.Finished() {
		return "reopen"
	}
	return map[task.Status]string{
		task.Pending: "reset", task.InProgress: "start", task.Review: "submit", task.Blocked: "block",
		task.Deferred: "defer", task.Completed: "complete", task.Failed: "fail", task.Cancelled: "cancel",
	}[to]
}

// TrailerReason records why a list was deleted, since no file is left to say so.
const TrailerReason = "Task-Reason"

const TidyAction = "tidy"

// The actions that move tasks between the code's branches and a shared backlog.
const (
	ShareAction   = "share"
	UnshareAction = "unshare"
	// CarryAction takes in changes that were made in the other place, and ClearAction removes them from a code branch.
	CarryAction = "carry"
	ClearAction = shared.ClearAction
)

const (
	UndoAction = "undo"
	// trailerUndoes holds the undone commit's hash, and then its fingerprint.
	TrailerUndoes = "Task-Undoes"
)
