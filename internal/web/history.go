package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	issueLink "gittasks/internal/issues/link"
	"gittasks/internal/ops/history"
	"gittasks/internal/task"
)

type historyView struct {
	ID      string
	Changes []logEntry
	Older   bool
	Commits paged[history.CodeCommit]
	Issues  []issueLink.Linked // one at most
}

// historyPart is fetched after the Task page, since finding it can take a walk of the whole history.
func historyPart(v *visit) (view historyView, err error) {
	const entriesRead, changesShown, commitsShown = 200, 15, 50
	detail, err := v.task()
	if err != nil {
		return view, err
	}
	log, logErr := history.Log(v.ctx, v.engine, history.LogRequest{Task: detail.ID, Limit: entriesRead, MaxChanges: 1})
	commits, commitsErr := history.CodeCommits(v.ctx, v.engine, detail.ID)
	issues, issuesErr := issueLink.List(v.ctx, v.engine, issueLink.ListRequest{ID: detail.ID})
	changes := slices.DeleteFunc(log.Data, func(entry history.LogEntry) bool { return len(entry.Changes) == 0 })
	return historyView{
		ID: detail.ID, Changes: v.logEntries(first(changes, changesShown), linesInLog), Older: len(changes) > changesShown || log.NextCursor != "",
		Commits: pageOf(v.page, "_commits", commits.Data, commitsShown), Issues: issues.Data,
	}, cmp.Or(logErr, commitsErr, issuesErr)
}

type auditView struct {
	Entries      []logEntry
	Older, Newer string
	// Question is all that the page has when the address asks about undoing a commit.
	Question *undoQuestion
}

func auditPage(v *visit) (view auditView, err error) {
	const entriesPerPage, changesPerEntry = 25, 5
	if _, err := v.tagHead(""); err != nil {
		return view, err
	}
	v.Title = "Audit"
	if commit := v.Query.Get("undo"); commit != "" {
		view.Question, err = v.undoQuestion(commit)
		return view, err
	}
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

// undoQuestion is what an undo would do, or why it would be refused.
type undoQuestion struct {
	history.Undone
	Branch   string
	Effects  []undoEffect
	Warnings []string
	Refusal  *fault.Error
}

// undoEffect is the changes of one kind.
type undoEffect struct {
	Verb    string
	Changes []engine.Change
}

func (v *visit) undoQuestion(commit string) (*undoQuestion, error) {
	rehearsal := v.engine
	rehearsal.DryRun = true
	// Force turns a claim that is in the way into a warning. The undo itself still asks about it.
	reply, err := history.Undo(v.ctx, rehearsal, history.UndoRequest{Commit: commit, Force: true})
	if err != nil && statusOf(err) == http.StatusInternalServerError {
		return nil, err
	} else if err != nil {
		return &undoQuestion{Refusal: fault.From(err)}, nil
	}
	question := &undoQuestion{Undone: reply.Data, Branch: reply.Branch, Warnings: task.Without(reply.Warnings, v.Warnings...)}
	verbs := map[engine.ChangeKind]string{engine.Deleted: "Remove", engine.Added: "Bring back", engine.Restored: "Restore", engine.Moved: "Move back", engine.Changed: "Change back"}
	for _, kind := range []engine.ChangeKind{engine.Deleted, engine.Added, engine.Restored, engine.Moved, engine.Changed} {
		if changes := slices.DeleteFunc(slices.Clone(question.Changes), func(c engine.Change) bool { return c.Kind != kind }); len(changes) > 0 {
			question.Effects = append(question.Effects, undoEffect{verbs[kind], changes})
		}
	}
	return question, nil
}

// Amount counts the changes, as tasks if they are.
func (e undoEffect) Amount() string {
	tasks := len(slices.DeleteFunc(slices.Clone(e.Changes), func(c engine.Change) bool { return c.ID == "" }))
	switch files := len(e.Changes) - tasks; {
	case files == 0:
		return engine.Count(tasks, "task")
	case tasks == 0:
		return engine.Count(files, "file")
	default:
		return engine.Count(tasks, "task") + " and " + engine.Count(files, "other file")
	}
}

type reviewView struct {
	history.Comparison
	Groups []reviewGroup
}

type reviewGroup struct {
	Outcome history.Outcome
	Count   int
	Changes paged[change]
}

func reviewPage(v *visit) (view reviewView, err error) {
	const changesPerPage = 25
	if _, err = v.tagHead(""); err != nil {
		return view, err
	}
	v.Title = "Review"
	reply, err := history.Diff(v.ctx, v.engine, history.DiffRequest{Range: v.Query.Get("range")})
	if err != nil {
		return view, v.showFilterError(err)
	}
	view.Comparison = reply.Data
	in := versions{cmp.Or(view.Tag, v.Tag), string(view.From), string(view.To)}
	for _, group := range history.ByOutcome(view.Changes) {
		shown := pageOf(v.page, "_"+string(group.Outcome), group.Changes, changesPerPage)
		view.Groups = append(view.Groups, reviewGroup{group.Outcome, len(group.Changes), paged[change]{v.changes(shown.Items, in, linesInReview), shown.More}})
	}
	return view, nil
}

// Status is "" for a group that is not about one.
func (g reviewGroup) Status() task.Status {
	if status := task.Status(g.Outcome); slices.Contains(task.Statuses(), status) {
		return status
	}
	return ""
}

func (g reviewGroup) Heading() string {
	return cmp.Or(map[history.Outcome]string{
		history.Outcome(task.Review): "Sent to review", history.Outcome(task.InProgress): "Started", history.Outcome(task.Pending): "Pending again",
		history.Outcome(engine.Moved): "Moved to another list", history.Commented: "Only comments and progress", history.NoTask: "Lists and other files",
	}[g.Outcome], label(g.Outcome))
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
