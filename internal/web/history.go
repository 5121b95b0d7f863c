package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/ops/history"
	"gittasks/internal/task"
)

// How many lines of one long text's changes are shown.
const linesInLog, linesInReview = 8, 200

type logEntry struct {
	history.LogEntry
	Page    *page
	Changes []change
}

type change struct {
	engine.Change
	Link   string // "" for a file that has no page
	Fields []fieldChange
}

// fieldChange has Lines if its values are too long for one.
type fieldChange struct {
	task.FieldChange
	Lines []diffLine
}

type diffLine struct{ Mark, Text string }

func (v *visit) logEntries(entries []history.LogEntry, mostLines int) (shown []logEntry) {
	for _, entry := range entries {
		shown = append(shown, logEntry{entry, v.page, v.changes(entry.Changes, entry.Commit+"^", entry.Commit, mostLines)})
	}
	return shown
}

// changes links each task with a commit that has it, in case the tag does not.
func (v *visit) changes(changes []engine.Change, before, after string, mostLines int) (shown []change) {
	for _, c := range changes {
		view, at := change{Change: c}, after
		if c.Kind == engine.Deleted {
			at = before
		}
		if c.ID != "" {
			view.Link = v.TagLink("/task/"+url.PathEscape(c.ID), "at", at)
		}
		for _, field := range c.Fields {
			if field.Field == "status" || field.Field == "priority" {
				field.Old, field.New = label(task.Status(field.Old)), label(task.Status(field.New))
			}
			if mostLines > 0 {
				view.Fields = append(view.Fields, fieldChange{field, linesOf(field, mostLines)})
			}
		}
		shown = append(shown, view)
	}
	return shown
}

func linesOf(field task.FieldChange, most int) (lines []diffLine) {
	if field.Short() {
		return nil
	}
	for _, line := range field.Lines(most) {
		lines = append(lines, diffLine{Mark: line[:1], Text: line[2:]})
	}
	return lines
}

// PastTense says in a few words what the entry did to the first thing that it changed.
func (e logEntry) PastTense() string {
	if verb, known := map[engine.Optional]string{
		"start": "started", "complete": "completed", "submit": "submitted", "block": "blocked", "defer": "deferred", "fail": "failed",
		"cancel": "cancelled", "reopen": "reopened", "reset": "reset", "release": "released", "progress": "noted progress on",
		"comment": "commented on", "undo": "undid a change to", "import": "imported", "archive": "archived",
	}[e.Action]; known {
		return verb
	}
	return string(e.Changes[0].Kind)
}

// Others counts what the entry changed besides the first thing.
func (e logEntry) Others() int { return len(e.Changes) - 1 + e.MoreChanges }

type auditView struct {
	Entries      []logEntry
	Older, Newer string
}

func auditPage(v *visit) (view auditView, err error) {
	const entriesPerPage, changesPerEntry = 25, 5
	if _, err := v.tagHead(""); err != nil {
		return view, err
	}
	v.Title = "Audit"
	q := history.LogRequest{
		Task: strings.TrimSpace(v.Query.Get("task")), Agent: strings.TrimSpace(v.Query.Get("agent")), Cursor: v.Query.Get("cursor"),
		AllTags: v.Query.Has("all"), AllBranches: v.Query.Has("all"), Limit: entriesPerPage, MaxChanges: changesPerEntry,
	}
	reply, err := history.Log(v.ctx, v.engine, q)
	if err != nil {
		return view, v.showFilterError(err)
	}
	v.addWarnings(reply.Notes)
	view.Entries = v.logEntries(reply.Data, linesInLog)
	from := func(cursor string) string {
		return v.TagLink("/audit", "task", q.Task, "agent", q.Agent, "all", v.Query.Get("all"), "cursor", cursor)
	}
	if reply.NextCursor != "" {
		view.Older = from(reply.NextCursor)
	}
	if q.Cursor != "" {
		view.Newer = from("")
	}
	return view, nil
}

type reviewView struct {
	Head        tagHead
	Base        string
	Total       int
	Changes     []change
	Next, First string
}

func reviewPage(v *visit) (view reviewView, err error) {
	const changesPerPage = 50
	if view.Head, err = v.tagHead(""); err != nil {
		return view, err
	}
	v.Title = "Review"
	q := history.DiffRequest{Range: v.Query.Get("range"), Cursor: v.Query.Get("cursor"), Limit: changesPerPage}
	reply, err := history.Diff(v.ctx, v.engine, q)
	if err != nil {
		return view, v.showFilterError(err)
	}
	view.Base, view.Total = reply.Data.Base, *reply.Total
	view.Changes = v.changes(reply.Data.Changes, string(reply.Data.From), string(reply.Data.To), linesInReview)
	if reply.NextCursor != "" {
		view.Next = v.TagLink("/review", "range", q.Range, "cursor", reply.NextCursor)
	}
	if q.Cursor != "" {
		view.First = v.TagLink("/review", "range", q.Range)
	}
	return view, nil
}

// TagChoices is the tags to offer in a list, among them the page's own.
func (p *page) TagChoices() []string {
	var names []string
	for _, tag := range p.Outline.Tags {
		names = append(names, tag.Name)
	}
	if own := cmp.Or(p.Tag, p.Outline.Current); !slices.Contains(names, own) && !slices.Contains(p.Outline.Remotes, own) {
		names = append(names, own)
	}
	return names
}
