package exchange

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

const specKitFile = `---
description: "Tasks for signing in"
---

# Tasks: Sign-in

**Input**: the plan

## Format: [ID] [P?] [Story]

- **[P]**: can run in parallel

<!--
- [ ] T000 An example
-->

## Phase 1: Setup

- [X] T001 Make the module
- [ ] T002 [P] Add the linter
- [ ] T003 [P] Add the formatter
- [ ] T004 Wire CI

---

## Phase 2: User Story 1 - Log in (Priority: P1)

**Goal**: a session

- [ ] T005 [P] [US1] Form
- [ ] T006 [P] [US1] Session (depends on T002-T004, T099)

**Checkpoint**: it works

## Phase 3: User Story 2 - Log out (Priority: P3)

- [ ] **T007** [US2] Button

## Phase 4: Polish

- [ ] T008 Docs

` + "```\n- [ ] T009 In a code block\n```\n"

func TestSpecKitKeepsItsOrder(t *testing.T) {
	t.Parallel()
	store := memStore{}
	report := store.importPath(t, folder(t, map[string]string{
		"specs/001-in/tasks.md": specKitFile, "specs/002-pay/tasks.md": "- [x] T001 Make the module\n", "specs/003-idea/tasks.md": "To come.", "TODO.md": "- [ ] A",
	}))
	same(t, "tasks", strings.NewReplacer(",001-in/", " also ").Replace(store.outline(t)), `
001-in Sign-in
  ? Phase 1: Setup
    T001 also T001 Make the module [completed]
    T002 also T002 Add the linter <Make the module
    T003 also T003 Add the formatter <Make the module
    T004 also T004 Wire CI <Add the linter <Add the formatter
  ? Phase 2: User Story 1 - Log in (Priority: P1) !high <Phase 1: Setup
    T005 also T005 Form !high +US1
    T006 also T006 Session (depends on T002-T004, T099) !high +US1 <Add the linter <Add the formatter <Wire CI
  ? Phase 3: User Story 2 - Log out (Priority: P3) !low <Phase 1: Setup
    T007 also T007 Button !low +US2
  ? Phase 4: Polish <Phase 2: User Story 1 - Log in (Priority: P1) <Phase 3: User Story 2 - Log out (Priority: P3)
    T008 also T008 Docs
002-pay 002-pay [completed]
  T001,002-pay/T001 Make the module [completed]`)
	same(t, "tool, repairs and what was left", fmt.Sprint(report.From, " ", kinds(report), " ", len(report.LeftBehind)), "spec-kit dangling 2")
	same(t, "the feature's spec", store.titled(t, "Sign-in").Spec, "Tasks for signing in\n\n**Input**: the plan\n\n## Format: [ID] [P?] [Story]\n\n- **[P]**: can run in parallel")
	same(t, "a phase's spec", store.titled(t, "Phase 2: User Story 1 - Log in (Priority: P1)").Spec, "**Goal**: a session\n\n**Checkpoint**: it works")
}

func TestKiroNestsByIndentOrNumber(t *testing.T) {
	t.Parallel()
	store := memStore{}
	report := store.importPath(t, folder(t, map[string]string{".kiro/specs/cart/tasks.md": `# Implementation Plan

## Tasks

- [-] 1. Model
  - Write the types
    - with tags
  - _Requirements: 1.1_
  - [x] 1.1 Item
  - [ ]* 1.2 Property test
- [ ] 2. Store
- [ ] 2.1 Save a cart that
  outlives the session

  Twice.
- [ ] 10. Ship
`}))
	same(t, "tasks", store.outline(t), `
cart cart
  1,cart/1 Model [in_progress]
    1.1,cart/1.1 Item [completed]
    1.2,cart/1.2 Property test !low +optional
  2,cart/2 Store
    2.1,cart/2.1 Save a cart that outlives the session
  10,cart/10 Ship`)
	same(t, "tool and detail", string(report.From)+"\n"+store.titled(t, "Model").Spec, "kiro\n- Write the types\n  - with tags\n- _Requirements: 1.1_")
}

func TestAnOpenSpecChangeIsTheSameOnceArchived(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"openspec/changes/add-2fa/tasks.md":                "## 1. Server\n- [ ] 1.1 Issue codes\n",
		"openspec/changes/archive/2026-01-02-old/tasks.md": "## 1. Work\n- [x] 1.1 Did\n- [ ] 1.2 Never did\n",
	})
	store := memStore{}
	store.importPath(t, dir)
	moved := filepath.Join(dir, "openspec/changes/archive/2026-02-03-add-2fa")
	if err := cmp.Or(os.Rename(filepath.Join(dir, "openspec/changes/add-2fa"), moved),
		os.WriteFile(filepath.Join(moved, "tasks.md"), []byte("## 1. Server\n- [x] 1.1 Issue codes\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
	store.importPath(t, filepath.Join(dir, "openspec"))
	same(t, "tasks", store.outline(t), `
old old [completed] +archived
  1,old/1 Work [completed] +archived
    1.1,old/1.1 Did [completed] +archived
    1.2,old/1.2 Never did [cancelled] +archived
add-2fa add-2fa [completed]
  1,add-2fa/1 Server [completed]
    1.1,add-2fa/1.1 Issue codes [completed]`)
}

func TestAChecklistAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, file, outline string }{
		{"columns", "# Shop\n### Todo\n- [ ] A #ui #api @dev\n### In Progress (1)\n- [ ] B\n### Done ✓\n- [ ] C\n### Someday\n- [ ] D\n- [x] E\n",
			"? A +ui +api\n? B [in_progress]\n? C [completed]\n? D [deferred]\n? E [completed]"},
		{"words within a sentence", "- [ ] Drop #include and @types/node from #12", "? Drop #include and @types/node from #12"},
		{"loose boxes", "-[x] A\n* [] B\n+ [ x] C\n[ ] D\n- [✓]E\n☐ F\n- \\[ \\] G\n> - [X] H\n\u00a0-\u00a0[\u00a0]\u00a0I",
			"? A [completed]\n? B\n? C [completed]\n? D\n? E [completed]\n? F\n? G\n? H [completed]\n? I"},
		{"links are no boxes", "- [ ] A\n- [x](https://example.com)\n- [1] A note\n[x]: https://example.com", "? A"},
		{"marks", "- [-] A\n- [!] B\n- [>] C\n- [?] D\n- [ ] ~~E~~\n  - [ ] F", "? A [in_progress]\n? B [blocked]\n? C [deferred]\n? D [deferred]\n? E [cancelled]\n  ? F [cancelled]"},
		{"indents", "- [ ] A\n\t- [ ] B\n\t\t\t- [ ] C\n - [ ] D", "? A\n  ? B\n    ? C\n? D"},
		{"other headings", "API\n---\n- [ ] A\n\n**Done**\n- [ ] B\n\nUI\n---\n- Forms\n  1. [ ] C", "? API\n  ? A\n  ? B [completed]\n? UI\n  ? Forms\n    1 C"},
		{"a stage is no status", "## Review\n- [ ] A\n## Draft\n- [x] B", "? Review\n  ? A\n? Draft [completed]\n  ? B [completed]"},
		{"boxes as headings", "### [x] A\nText.\n### [ ] B\n- [ ] C", "? A [completed]\n? B\n  ? C"},
		{"rules are no front matter", "---\n- [ ] A\n---\n- [ ] B", "? A\n? B"},
		{"front matter", "---\nstatus: done\n---\n- [ ] A", "? A [completed]"},
	} {
		store := memStore{}
		store.importText(t, source.Stdin, c.file)
		same(t, c.name, store.outline(t), c.outline)
	}
	report := memStore{}.importText(t, source.Stdin, "Intro.\n\n- [ ] A\n\n| [ ] | B |\n\n## Notes\nText.\n```\n- [ ] C")
	same(t, "left behind", regexp.MustCompile(` of stdin.*`).ReplaceAllString(strings.Join(report.LeftBehind, "\n"), ""),
		"the text at the top\nthe section \"Notes\"\nthe box on line 5\nthe box on line 10")
}

func (m memStore) edit(t *testing.T, title string, change func(*task.Task)) {
	t.Helper()
	changed := m.titled(t, title)
	change(&changed)
	data, err := task.Splice([]byte(m[changed.Path]), changed)
	if err != nil {
		t.Fatal(err)
	}
	m[changed.Path] = string(data)
}

func TestAChangedChecklistAddsWhatIsNewAndKeepsProgress(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importText(t, source.Stdin, `## Setup
- [x] 1. Make it
## Build
- [ ] 2. Parser
  - [ ] Write tests
- [ ] 3. Write the printer for trees
- [ ] 4. Cache it
- [ ] 5. Gone
- [ ] 6. Create User model
- [ ] 7. Ticked
`)
	store.edit(t, "Write tests", func(t *task.Task) { t.Status = task.Completed })
	store.edit(t, "Cache it", func(t *task.Task) { t.Status, t.Title = task.InProgress, "Memoise" })
	gone := store.titled(t, "Gone")
	store[task.DeletedDir+"/"+path.Base(gone.Path)] = store[gone.Path]
	delete(store, gone.Path)

	const changed = `## Setup
- [x] 1. Make it
- [ ] 1b. Late
## Construction ✅
- [ ] 2. Lexer
  - [ ] Write tests
- [ ] 8. Parser
  - [ ] Write tests
- [ ] 3. Write the new printer for trees
- [x] 9. **Cache it**
- [ ] 10. Gone
- [ ] 6. Create Order model
- [x] 11. Ticked
`
	report := store.importText(t, source.Stdin, changed)
	same(t, "tasks", store.outline(t), `
? Setup [completed]
  1 Make it [completed]
? Build
  2 Parser
    ? Write tests [completed]
  3 Write the printer for trees
  4 Memoise [in_progress]
  6 Create User model
  7 Ticked [completed]
  2 Lexer
    ? Write tests
  6 Create Order model
? 1b. Late`)
	same(t, "report", fmt.Sprint(kinds(report), report.Finished, report.Deleted, report.FinishedThere), "finished_group1 1 ["+store.titled(t, "Memoise").ID+"]")

	store.edit(t, "Ticked", func(t *task.Task) { t.Status = task.Pending })
	again := store.importText(t, source.Stdin, changed)
	same(t, "a task reopened here", fmt.Sprint(store.titled(t, "Ticked").Status, again.Imported), "pending0")
}

func TestATwinAboveABoxDoesNotTakeItsPlace(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importText(t, source.Stdin, "- [ ] 2. Review")
	store.importText(t, source.Stdin, "- [x] 1. Review\n- [ ] 2. Review")
	same(t, "tasks", store.outline(t), "2 Review\n1 Review [completed]")
}

func TestChecklistsOfTwoProjectsStayApart(t *testing.T) {
	t.Parallel()
	const first, second = "- [x] Write tests\n- [ ] A\n- [ ] B", "- [ ] Write tests\n- [ ] C\n- [ ] D"
	store, dir := memStore{}, folder(t, map[string]string{"shop/TODO.md": first, "blog/TODO.md": second})
	store.importPath(t, filepath.Join(dir, "shop"))
	same(t, "from another folder", fmt.Sprint(store.importPath(t, filepath.Join(dir, "blog/TODO.md")).Imported), "3")

	store.importText(t, source.Stdin, first)
	refused(t, store.try(t, source.Stdin, second, options), fault.Conflict, "only 1 of its 3 tasks")
}

func TestAChecklistOfThisRepositoryIsTheSameInEachClone(t *testing.T) {
	t.Parallel()
	store := memStore{}
	for _, text := range []string{"- [ ] A\n- [ ] B\n- [ ] C", "- [ ] C\n- [ ] D\n- [ ] E"} {
		clone := folder(t, map[string]string{".git/HEAD": "", "docs/TODO.md": text})
		src, err := source.Read(filepath.Join(clone, "docs"), source.Options{Dir: clone}, nil)
		store.mustApply(t, src, err)
	}
	same(t, "tasks", store.outline(t), "? A\n? B\n? C\n? D\n? E")
}

func TestABoxIsTheSameHoweverItsAccentsAreEncoded(t *testing.T) {
	t.Parallel()
	store := memStore{}
	store.importText(t, "tasks.md", "- [ ] Caf\u00e9 menu\n")
	if report := store.importText(t, "tasks.md", "- [ ] Cafe\u0301 menu\n"); report.Imported != 0 {
		t.Errorf("got %+v", report)
	}
}
