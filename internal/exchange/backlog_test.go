package exchange

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
)

func backlogTask(id, title, more string) string {
	return "---\nid: " + id + "\ntitle: " + title + "\n" + more + "\n---\n"
}

func TestBacklogFoldersAndIDs(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"backlog/config.yml":                       "project_name: Shop\nstatuses: [Offen, Prüfung, Erledigt]\n",
		"backlog/tasks/task-1 - New.md":            backlogTask("task-1", "New", "created_date: '2026-02-01 10:00'\nstatus: Prüfung\nmilestone: m-0\ndependencies: [task-1]"),
		"backlog/tasks/task-10 - Ten.md":           backlogTask("TASK-010", "Ten", "status: Erledigt\ndependencies: [TASK-001, 2, draft-1, task-99]"),
		"backlog/tasks/back-2 - Two.md":            backlogTask("BACK-2", "Two", "status: In Progress\npriority: high"),
		"backlog/tasks/task-1.1 - Child.md":        backlogTask("task-1.1", "Child", "parent_task_id: task-1\ncreated_date: 2026-02-02"),
		"backlog/tasks/task-30 - First.md":         backlogTask("task-30", "First", "ordinal: 1000"),
		"backlog/tasks/task-31 - No-front.md":      "Just text.\n",
		"backlog/tasks/loose idea.md":              "# Loose\n\nText.\n",
		"backlog/completed/task-3 - Old.md":        backlogTask("task-3", "Old", "status: To Do"),
		"backlog/drafts/draft-1 - Idea.md":         backlogTask("DRAFT-1", "Idea", "status: Draft"),
		"backlog/archive/drafts/draft-2 - Bad.md":  backlogTask("draft-2", "Bad", "status: Draft"),
		"backlog/archive/tasks/task-1 - Was.md":    backlogTask("task-1", "Was", "created_date: 2025-01-01\nstatus: To Do"),
		"backlog/archive/tasks/task-4 - Needed.md": backlogTask("task-4", "Needed", "status: Done\ndependencies:\n  - task-1"),
		"backlog/tasks/readme.md":                  "About tasks.",
		"backlog/docs/doc-1 - A.md":                "A",
		"backlog/docs/guides/doc-2 - B.md":         "B",
		"backlog/decisions/decision-1 - C.md":      "C",
		"backlog/milestones/m-0 - Launch.md":       backlogTask("m-0", `"Launch day"`, ""),
	})
	store := memStore{}
	report := store.importPath(t, dir)
	same(t, "tasks", store.outline(t), `
task-30 First
BACK-2 Two [in_progress] !high
DRAFT-1 Idea [deferred] +draft
draft-2 Bad [cancelled] +draft +archived
? Loose
task-1 Was [cancelled] +archived
task-1 New [deferred] +Prüfung +Launch day <Was
  task-1.1 Child
task-3 Old [completed]
task-4 Needed [completed] +archived <Was
TASK-010 Ten [completed] +Erledigt <New <Two <Idea
task-31 No front`)
	same(t, "repairs", kinds(report), "dangling duplicate_id missing_id status")
	same(t, "left behind", strings.Join(report.LeftBehind, "; "), "tasks/readme.md; decisions/ (1 file); docs/ (2 files); milestones/ (1 file)")
	same(t, "the overruled status", store.titled(t, "Was").Imported, "from: backlog\nstatus: To Do\n")

	// Backlog.md moves and renames files as work goes on.
	if err := os.Rename(filepath.Join(dir, "backlog/tasks/task-1 - New.md"), filepath.Join(dir, "backlog/archive/tasks/task-1 - A.md")); err != nil {
		t.Fatal(err)
	}
	if report := store.importPath(t, dir); report.Imported != 0 || len(report.Differing) != 0 {
		t.Errorf("after a move: %+v", report)
	}
}

func TestBacklogFrontMatterAsTyped(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importPath(t, folder(t, map[string]string{
		"tasks/task-1 - A.md": backlogTask("task-1", "Fix: x #12", "assignee: @sam\nlabels: [a, b\nreporter: @kim"),
		"tasks/task-2 - B.md": "\ufeff" + strings.ReplaceAll(backlogTask("task-2", ">-\n  A long\n  title",
			"assignee:\n  - @sam\n  - @kim\nstray words\nstatus: Done\nlinks: {a: 1}"), "\n", "\r\n"),
		"tasks/task-3 - Open.md": "---\nid: task-3\n\nNever closed.\n",
	}))
	same(t, "tasks", store.outline(t), "task-1 Fix: x #12 +a +b\ntask-2 A long title [completed]\ntask-3 Open")
	same(t, "assignee", store.titled(t, "Fix: x #12").Assignee, "@sam")
	same(t, "imported", store.titled(t, "Fix: x #12").Imported, "from: backlog\nreporter: '@kim'\n")
	same(t, "imported", store.titled(t, "A long title").Imported,
		"from: backlog\nlinks:\n  a: 1\nunread_lines:\n  - stray words\nassignees:\n  - '@sam'\n  - '@kim'\n")
	same(t, "spec", store.titled(t, "Open").Spec, "---\nid: task-3\n\nNever closed.")
}

const backlogBody = `
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Why.

## Implementation Notes
~~~
<!-- AC:BEGIN -->
~~~
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 Fixes #2
<!-- AC:END -->
<!-- AC:END -->

## Implementation Notes

<!-- SECTION:NOTES:BEGIN -->
## Progress
~~~ never closed
<!-- SECTION:NOTES:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @kim
created: 2026-03-01 09:30
---
One

---

still one
---
created: 2026-03-02T00:00:00Z

---

Two

---
<!-- COMMENT:BEGIN -->
index: 3
author: sam

Three
<!-- COMMENT:END -->
<!-- COMMENTS:END -->

## Final Summary

<!-- SECTION:FINAL_SUMMARY:BEGIN -->
Shipped.
<!-- SECTION:FINAL_SUMMARY:END -->

Afterword.
`

func TestBacklogSections(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importPath(t, folder(t, map[string]string{
		"tasks/task-1 - A.md": backlogTask("task-1", "A", "status: Done\nupdated_date: '2026-03-03 12:00'") + backlogBody,
		"tasks/task-2 - B.md": backlogTask("task-2", "B", "") + "# B\n\n## Implementation Notes\n\nOld style.\n\n## Acceptance Criteria\n\n- [ ] #1 Works\n",
	}))
	a := store.titled(t, "A")
	same(t, "spec", a.Spec, "## Objective\n\nWhy.\n\n## Implementation Notes\n~~~\n<!-- AC:BEGIN -->\n~~~\n\n## Acceptance Criteria\n\n- [x] Fixes #2\n\nAfterword.")
	same(t, "progress", entriesText(a.Progress), "2026-03-03T12:00:00Z\n\n## Progress\n~~~ never closed")
	same(t, "closure", a.Closure, "Shipped.")
	same(t, "comments", store.comments(t, "A"), "2026-03-01T09:30:00Z|@kim|One\n\n---\n\nstill one\n2026-03-02T00:00:00Z||Two\n2026-03-03T12:00:00Z|sam|Three")
	b := store.titled(t, "B")
	same(t, "spec and progress", b.Spec+"|"+b.Progress[0].Text, "## Acceptance Criteria\n\n- [ ] Works|Old style.")
}

func TestBacklogLinksAreNotFollowed(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"backlog/tasks/task-1 - A.md": "A", "private.md": "# Private"})
	if err := os.Symlink(filepath.Join(dir, "private.md"), filepath.Join(dir, "backlog", "tasks", "task-2 - B.md")); err != nil {
		t.Skipf("skipped: no symbolic links here: %v", err)
	}
	if report := (memStore{}).importPath(t, dir); report.Imported != 1 || len(report.LeftBehind) != 1 {
		t.Errorf("report: %+v", report)
	}
}

func TestFindingTheSource(t *testing.T) {
	t.Parallel()
	const tasks, issues = `{"tasks":[{"id":1,"title":"A"}]}`, `{"id":"bd-1","title":"A"}`
	for want, files := range map[string]map[string]string{
		".taskmaster/tasks/tasks.json": {".taskmaster/tasks/tasks.json": tasks, "tasks/tasks.json": "old"},
		"tasks/tasks.json":             {"tasks/tasks.json": tasks, "tasks/task_001.md": "generated"},
		".beads/issues.jsonl":          {".beads/issues.jsonl": issues, "backlog/ideas.md": "not Backlog.md"},
		".backlog":                     {".backlog/tasks/task-1 - A.MD": "A", ".beads/issues.jsonl": ""},
		"plans/work":                   {"backlog.config.yml": "backlog_directory: plans/work\n", "plans/work/tasks/task-1 - A.md": "A"},
	} {
		dir := folder(t, files)
		if report := (memStore{}).importPath(t, dir); report.Path != filepath.Join(dir, want) || report.Imported != 1 {
			t.Errorf("for %s: %+v", want, report)
		}
	}
	_, err := source.Read(folder(t, map[string]string{"tasks.json": tasks, ".beads/issues.jsonl": issues}), options, nil)
	refused(t, err, fault.Ambiguous, "more than one tool")
	_, err = source.Read(folder(t, map[string]string{"tasks/notes.md": "A"}), options, nil)
	refused(t, err, fault.NotFound, "nothing to import")
	_, err = source.Read(folder(t, map[string]string{"tasks/task-1 - A.md": "---\n<<<<<<< HEAD\nid: 1\n---\n"}), options, nil)
	refused(t, err, fault.Invalid, "task-1 - A.md: line 2 is a git conflict marker")

	huge := filepath.Join(folder(t, map[string]string{"tasks.json": ""}), "tasks.json")
	if err := os.Truncate(huge, source.MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	_, err = source.Read(huge, options, nil)
	refused(t, err, fault.Limit, "128 MiB")
}

func TestAnEmptiedTaskFileComesInOnceItIsRestored(t *testing.T) {
	t.Parallel()
	store := memStore{}
	if report := store.importPath(t, folder(t, map[string]string{"tasks/task-1 - A.md": "\n"})); report.Imported != 0 || len(report.LeftBehind) != 1 {
		t.Errorf("got %+v", report)
	}
	if report := store.importPath(t, folder(t, map[string]string{"tasks/task-1 - A.md": "The text."})); report.Imported != 1 {
		t.Errorf("got %+v", report)
	}
}
