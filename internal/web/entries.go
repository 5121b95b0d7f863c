package web

import (
	"cmp"
	"net/url"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/ops/history"
	"gittasks/internal/task"
)

// How many lines of one long text's changes are shown before the rest are folded away.
const linesInLog, linesInReview = 8, 40

type logEntry struct {
	history.LogEntry
	// Tag is the page's, unless only another branch has the commit.
	Tag      string
	Changes  []change
	Mentions []taskName
}

type change struct {
	engine.Change
	Link   string // "" for a file that has no page
	Fields []fieldChange
}

// List names the task's list. A tag would not do, since the root list goes by the name of whichever branch is read.
func (c change) List() string { return cmp.Or(task.Locate(c.Path).List, "the root list") }

// fieldChange has Lines if its values are too long for one, and Lost and Gained if they are tasks.
type fieldChange struct {
	task.FieldChange
	Lines        diff
	Lost, Gained []taskName
}

// taskName has no Title if the task cannot be found.
type taskName struct{ ID, Title, Link string }

type diff struct{ Shown, Folded []diffLine }

type diffLine struct{ Mark, Text string }

// versions is where some changes are to be read: under a tag, or else at the commits before and after them.
type versions struct{ tag, before, after string }

func (in versions) link(id, at string) string {
	return link("/task/"+url.PathEscape(id), "tag", in.tag, "at", at)
}

// logEntries leaves out the fields if mostLines is 0.
func (v *visit) logEntries(entries []history.LogEntry, mostLines int) (shown []logEntry) {
	for _, entry := range entries {
		in := versions{cmp.Or(entry.Tag, v.Tag), entry.Commit + "^", entry.Commit}
		shown = append(shown, logEntry{entry, in.tag, v.changes(entry.Changes, in, mostLines), v.taskNames(entry.Linked, in)})
	}
	return shown
}

func (v *visit) changes(changes []engine.Change, in versions, mostLines int) (shown []change) {
	for _, c := range changes {
		c = c.ForPeople()
		view, at := change{Change: c}, in.after
		if c.Kind == engine.Deleted {
			at = in.before
		}
		if c.ID != "" {
			view.Link = in.link(c.ID, at)
		}
		for _, field := range c.Fields {
			// A question and a rejection show in their comment or progress entry.
			if mostLines > 0 && field.Field != "asked" && field.Field != "rejected" {
				view.Fields = append(view.Fields, v.fieldChange(field, in, mostLines))
			}
		}
		shown = append(shown, view)
	}
	return shown
}

// fieldChange puts into words the values that only mean something to the program.
func (v *visit) fieldChange(field task.FieldChange, in versions, mostLines int) fieldChange {
	switch field.Field {
	case "status", "priority":
		field.Old, field.New = label(task.Status(field.Old)), label(task.Status(field.New))
	case "rank":
		field = task.FieldChange{Field: "order", New: "Moved among its siblings"}
	case "handover":
		field = task.FieldChange{Field: "code", Old: handoverWords(field.Old), New: handoverWords(field.New)}
	case "parent", "depends_on":
		old, now := idsIn(field.Old), idsIn(field.New)
		return fieldChange{
			FieldChange: task.FieldChange{Field: field.Field},
			Lost:        v.taskNames(task.Without(old, now...), in), Gained: v.taskNames(task.Without(now, old...), in),
		}
	}
	if field.Short() {
		return fieldChange{FieldChange: field}
	}
	return fieldChange{FieldChange: field, Lines: diffOf(field, mostLines)}
}

func idsIn(joined string) []string { return strings.Fields(strings.ReplaceAll(joined, ",", " ")) }

func handoverWords(text string) string {
	switch h := task.ParseHandover(text); {
	case h.Merged:
		return "Merged"
	case h.ID != "":
		return "Awaiting merge from " + h.Branch
	}
	return text
}

func (v *visit) taskNames(ids []string, in versions) (names []taskName) {
	if len(ids) == 0 {
		return nil
	}
	titles, _ := history.Titles(v.ctx, v.engine, history.TitlesRequest{IDs: ids, Commit: in.after}) // An ID still names a task.
	for _, id := range ids {
		names = append(names, taskName{id, titles.Data[id], in.link(id, in.after)})
	}
	return names
}

func diffOf(field task.FieldChange, mostLines int) diff {
	var lines []diffLine
	for _, line := range field.Lines(0) {
		lines = append(lines, diffLine{Mark: line[:1], Text: line[2:]})
	}
	if len(lines) <= mostLines+2 {
		return diff{Shown: lines}
	}
	return diff{lines[:mostLines], lines[mostLines:]}
}

// PastTense says in a few words what the entry did to the first thing that it changed.
func (e logEntry) PastTense() string {
	if verb, known := map[engine.Optional]string{
		"start": "started", "complete": "completed", "submit": "submitted", "block": "blocked", "defer": "deferred", "fail": "failed",
		"cancel": "cancelled", "reopen": "reopened", "reset": "reset", "release": "released", "progress": "noted progress on",
		"comment": "commented on", "undo": "undid a change to", "import": "imported", "archive": "archived", "ask": "asked about",
		"answer": "answered the question on", "approve": "approved", "reject": "rejected", "rescue": "rescued", "design": "worked on",
	}[e.Action]; known {
		return verb
	}
	return string(e.Changes[0].Kind)
}

// Size counts all that the commit changed, and Unlisted what the entry does not show of that.
func (e logEntry) Size() int     { return len(e.Changes) + e.Unlisted() }
func (e logEntry) Unlisted() int { return e.MoreChanges + e.OtherChanges }
