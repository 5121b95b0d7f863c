package main_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

type importReport struct {
	Imported, Subtasks, Skipped int
	Statuses                    map[string]int
	Repairs                     []struct{ Kind, Message string }
	DryRun                      bool `json:"dry_run"`
}

func sourceFile(t *testing.T, name, text string) string {
	t.Helper()
	dir := testrepo.At(t, t.TempDir())
	dir.Write(name, text)
	return dir.Path(name)
}

func mustImport(t *testing.T, r *testrepo.Repo, args ...string) testrepo.Envelope[importReport] {
	t.Helper()
	reply := testrepo.JSON[importReport](r, append([]string{"import"}, args...)...)
	if !reply.OK {
		t.Fatalf("import: %+v", reply.Error)
	}
	return reply
}

func sameValue[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const twoTagFile = `{
	"master": {"tasks": [
		{"id": 1, "title": "Schema", "status": "done"},
		{"id": "2", "title": "Queries", "status": "in-progress", "dependencies": ["1"], "subtasks": [{"id": 1, "title": "Joins", "parentId": "undefined"}]},
		{"id": 3, "title": "Cache", "dependencies": [2]}]},
	"ui": {"tasks": [{"id": 1, "title": "Form"}]}}`

func TestAnAliasResolvesInTheCurrentTag(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	r.Write("staged.txt", "mine\n")
	r.Git("add", "staged.txt")
	mustImport(t, r.With("GIT_TASKS_AGENT=worker"), sourceFile(t, "tasks.json", twoTagFile))

	schema, queries := r.Show("1"), r.Show("2")
	sameValue(t, "task 1", schema.Title, "Schema")
	sameValue(t, "task 1 of ui", r.Show("1", "--tag", "ui").Title, "Form")
	sameValue(t, "parent", r.Show("2.1").Parent, queries.ID)
	sameValue(t, "dependencies", fmt.Sprint(queries.DependsOn, r.Show("3").DependsOn), fmt.Sprintf("[%s] [%s]", schema.ID, queries.ID))
	sameValue(t, "claims", r.Git("for-each-ref", "refs/tasks"), "")
	sameValue(t, "commits", r.Git("log", "--format=%s"), "chore(tasks): import 5 tasks from Task Master\ndocs: add a README")
	sameValue(t, "the user's work", r.Git("status", "--porcelain"), "A  staged.txt")
}

func TestAChildThatItsEpicBlocksKeepsItsParent(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	r.Write(".beads/issues.jsonl", `{"id":"P","title":"Epic","issue_type":"epic"}
{"id":"C","title":"Child","dependencies":[{"depends_on_id":"P","type":"parent-child"},{"depends_on_id":"P","type":"blocks"}]}`)
	r.Commit("chore: add issues")
	before := r.Git("rev-parse", "HEAD")

	dry := mustImport(t, r, ".", "--dry-run").Data
	sameValue(t, "the dry run's report", fmt.Sprint(dry.DryRun, dry.Imported, len(dry.Repairs)), "true 2 1")
	sameValue(t, "after the dry run", r.Git("rev-parse", "HEAD")+r.Git("status", "--porcelain", "--ignored"), before)

	if out := r.Tasks("import", "."); !strings.Contains(out, "C depends on P, which makes a cycle") {
		t.Errorf("the repair is not reported:\n%s", out)
	}
	child, after := r.Show("C"), r.Git("rev-parse", "HEAD")
	sameValue(t, "links", fmt.Sprint(child.Parent, child.DependsOn), r.Show("P").ID+"[]")

	again := mustImport(t, r, ".").Data
	sameValue(t, "the last run's report", fmt.Sprint(again.Imported, again.Skipped, len(again.Repairs)), "0 2 0")
	sameValue(t, "after the last run", r.Git("rev-parse", "HEAD"), after)
}

func TestImportingAgainNeverUndoesLaterWork(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	file := sourceFile(t, "tasks.json", twoTagFile)
	mustImport(t, r, file)
	r.Tasks("rm", "3")
	r.Tasks("edit", "1", "--title", "Tables")
	before := r.Git("rev-parse", "HEAD")

	again := mustImport(t, r, file)
	sameValue(t, "skipped", again.Data.Skipped, 5)
	sameValue(t, "HEAD", r.Git("rev-parse", "HEAD"), before)
	if warning := strings.Join(again.Warnings, "\n"); !strings.Contains(warning, `"Tables"`) || !strings.Contains(warning, "--source") {
		t.Errorf("warnings: %s", warning)
	}
	sameValue(t, "as another project", mustImport(t, r, file, "--source", "shop").Data.Imported, 5)
}

func TestAnAgentImportsAChecklistAgainAfterItsBoxesAreTicked(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	agent := r.With("GIT_TASKS_AGENT=worker")
	r.Write("TODO.md", "## API\n- [ ] 1.1 Routes\n## UI\n- [ ] 2.1 Form\n")
	mustImport(t, agent, ".")
	r.Write("TODO.md", "## API\n- [x] 1.1 Routes\n## UI\n- [ ] 2.1 Menu\n- [ ] 2.2 Form\n")
	if out := agent.Tasks("import", "TODO.md"); !strings.Contains(out, "2 of those, ticked since") {
		t.Errorf("the report is\n%s", out)
	}
	var ready []string
	for _, row := range testrepo.JSON[[]testrepo.Task](r, "list", "--ready").Data {
		ready = append(ready, row.Title)
	}
	sameValue(t, "ready", fmt.Sprint(ready), "[Form Menu]")
	sameValue(t, "the commit", r.Git("log", "-1", "--format=%s"), "chore(tasks): import 1 task and 2 ticks from a checklist")
}

func TestImportTakesAMapAndAnOrderOfDates(t *testing.T) {
	t.Parallel()
	r, file := testrepo.New(t), sourceFile(t, "plan.csv", "Nr;Was, genau;Stand;Due\n1;Kasse;Erledigt;03/04/2026\n")
	args := []string{file, "--map", "title=Was, genau", "--map", "status=Stand", "--map", "completed=Erledigt"}
	sameValue(t, "with no order", testrepo.JSON[importReport](r, append([]string{"import"}, args...)...).Error.Code, "AMBIGUOUS")
	mustImport(t, r, append(args, "--dates", "dmy")...)
	sameValue(t, "the task", r.Show("1").Title+" "+r.Show("1").Status, "Kasse completed")
}

func TestImportReadsStdinAndFollowsTheTag(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	r.Write(".tasks/later/README.md", "# Later\n")
	r.Commit("chore: add a list")
	cmd := r.Command(testrepo.Binary(t), "import", "-", "--tag", "later")
	cmd.Stdin = strings.NewReader(`{"id":"bd-1","title":"A","issue_type":"task"}`)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	sameValue(t, "tag", r.Show("bd-1").Tag, "later")
}

func TestARefusedImportWritesNothing(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	for file, code := range map[string]string{
		sourceFile(t, "tasks.json", `{"tasks":[{"id":1,"title":"A"},{"id":2`):                                                      "INVALID",
		sourceFile(t, "tasks.json", `{"format":"git-tasks","version":99}`):                                                         "FORMAT_TOO_NEW",
		sourceFile(t, "tasks.json", `{"format":"git-tasks","version":1,"tasks":[{"id":"a","title":"A","path":".tasks/../a.md"}]}`): "INVALID",
		"nowhere.json": "NOT_FOUND",
	} {
		sameValue(t, file, testrepo.JSON[importReport](r, "import", file).Error.Code, code)
	}
	sameValue(t, "commits and files", r.Git("rev-list", "--count", "HEAD")+r.Git("status", "--porcelain"), "1")
}

func TestImportDoesNotWriteThroughALink(t *testing.T) {
	t.Parallel()
	r, elsewhere := testrepo.New(t), t.TempDir()
	r.Tasks("add", "First")
	if err := os.Symlink(elsewhere, r.Path(".tasks/ui")); err != nil {
		t.Skipf("skipped: no symbolic links here: %v", err)
	}
	sameValue(t, "accepted", testrepo.JSON[importReport](r, "import", sourceFile(t, "tasks.json", twoTagFile)).OK, false)
	entries, _ := os.ReadDir(elsewhere)
	sameValue(t, "files beyond the link", len(entries), 0)
}

// restoresFromJSON exports r as JSON, and compares it with what an import makes of that.
func restoresFromJSON(t *testing.T, r *testrepo.Repo) {
	t.Helper()
	other := testrepo.New(t)
	other.Tasks("init", "--no-hooks")
	mustImport(t, other, sourceFile(t, "backup.json", r.Tasks("export", "--format", "json")))
	files := []string{"ls-files", "--stage", ".tasks"}
	sameValue(t, "restored files", other.Git(files...), r.Git(files...))
}

func TestExportAndImportLoseNothing(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	mustImport(t, r, sourceFile(t, "tasks.json", twoTagFile))
	r.Write(".tasks/by-hand.md", "---\r\nsprint: 12 # ours\r\n---\r\n# By hand\r\n")
	r.Write(".tasks/README.md", "# Shop\n\nThe plan.\n")
	r.Write(".tasks/_research/note.md", "A note.\n")
	r.Write(".tasks/_plans/prd-md-6e412141.yml", "format: 1\ndocument: prd.md\n")
	r.Write(".tasks/_design/run/wire.png", "\x89PNG\x00\xff"+strings.Repeat("x", 1<<20))
	r.Write(".tasks/config.yml", "format: 1\nname: Shop\nlease: 90m\n")
	r.Commit("chore: write by hand")
	r.Tasks("comment", "2", "Looks right")
	r.Tasks("progress", "2", "Half done")
	r.Tasks("rm", "3", "--reason", "The queries are fast enough")
	restoresFromJSON(t, r)
}

func TestExportTakesTheFiltersOfList(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	mustImport(t, r, sourceFile(t, "tasks.json", twoTagFile))
	for args, want := range map[string]string{
		"":                                "Schema Queries Joins Cache Form",
		"--format taskmaster":             "Schema Queries Joins Cache Form",
		"--format json --tag ui":          "Form",
		"--format json --status done":     "Schema",
		"--format csv":                    "Queries Joins Cache",
		"--format mermaid --all":          "Schema Queries Joins Cache",
		"--format markdown --parent 2":    "Joins",
		"--format csv --ready --all-tags": "Joins Form",
	} {
		out := r.Tasks(append([]string{"export"}, strings.Fields(args)...)...)
		found := slices.DeleteFunc(strings.Fields("Schema Queries Joins Cache Form"), func(title string) bool { return !strings.Contains(out, title) })
		sameValue(t, "export "+args, strings.Join(found, " "), want)
	}
	sameValue(t, "the exit code for an unknown format", r.Run(testrepo.Binary(t), "export", "--format", "xml").Code, 2)
}

func TestImportOfRealFiles(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ tasks, subtasks, completed, dependencies, dangling int }{
		"taskmaster/toolman.json":               {232, 190, 100, -1, 0},
		"taskmaster/keyproxy.json":              {35, 4, 21, -1, 0},
		"taskmaster/tursi.json":                 {40, 30, 32, -1, 0},
		"taskmaster/liladot.json":               {26, 5, 0, -1, 4},
		"taskmaster/liladot-with-comments.json": {15, 0, 0, -1, 0},
		"backlog/flowspec":                      {551, 36, 339, -1, 0},
		"beads/pommel.jsonl":                    {200, 21, 200, 138, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, r := testrepo.Corpus(t, name), testrepo.New(t)
			got := mustImport(t, r, source).Data
			dangling := 0
			for _, repair := range got.Repairs {
				if repair.Kind == "dangling" {
					dangling++
				}
			}
			sameValue(t, "tasks, subtasks, completed, dangling", fmt.Sprint(got.Imported, got.Subtasks, got.Statuses["completed"], dangling),
				fmt.Sprint(want.tasks, want.subtasks, want.completed, want.dangling))
			rows, dependencies := testrepo.JSON[[]testrepo.Task](r, "list", "--all", "--all-tags").Data, 0
			for _, row := range rows {
				dependencies += len(row.DependsOn)
			}
			sameValue(t, "listed", len(rows), want.tasks)
			if want.dependencies >= 0 {
				sameValue(t, "dependencies", dependencies, want.dependencies)
			}
			r.Tasks("check")

			stored := storedLines(t, r)
			for _, line := range sourceLines(t, source) {
				if !stored[line] {
					t.Errorf("lost: %q", line)
				}
			}
			sameValue(t, "a second import", mustImport(t, r, source).Data.Skipped, want.tasks)
			sameValue(t, "commits", r.Git("rev-list", "--count", "HEAD"), "2")
			restoresFromJSON(t, r)
		})
	}
}

var (
	// sourceMarkup is what an import turns into fields and headings of our own.
	sourceMarkup     = regexp.MustCompile(`</?info added on [^>]*>|(?m)^<!-- .*:(BEGIN|END) -->$|^## (Description|Implementation Notes)$`)
	criterionNumbers = regexp.MustCompile(`(\[[ xX]\] )(#\d+ )+`)
	proseKeys        = []string{"title", "description", "details", "testStrategy", "close_reason", "spec", "closure", "text"}
)

func proseLines(text string) []string {
	var lines []string
	for line := range strings.Lines(criterionNumbers.ReplaceAllString(sourceMarkup.ReplaceAllString(text, "\n"), "$1")) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// textLines gives the lines of the text fields of any JSON values.
func textLines(t *testing.T, data string) (lines []string) {
	t.Helper()
	var walk func(key string, v any)
	walk = func(key string, v any) {
		switch v := v.(type) {
		case string:
			if slices.Contains(proseKeys, key) {
				lines = append(lines, proseLines(v)...)
			}
		case []any:
			for _, element := range v {
				walk(key, element)
			}
		case map[string]any:
			for key, member := range v {
				if key != "metadata" {
					walk(key, member)
				}
			}
		}
	}
	data = regexp.MustCompile(`(?m)^\s*/\*.*\*/$`).ReplaceAllString(data, "")
	for decoder := json.NewDecoder(strings.NewReader(data)); decoder.More(); {
		var v any
		if err := decoder.Decode(&v); err != nil {
			t.Fatal(err)
		}
		walk("", v)
	}
	return lines
}

func storedLines(t *testing.T, r *testrepo.Repo) map[string]bool {
	t.Helper()
	stored := map[string]bool{}
	for _, line := range textLines(t, r.Tasks("export")) {
		stored[line], stored["# "+line] = true, true
	}
	return stored
}

// sourceLines gives every line of a source's titles and texts, without the importer's help.
func sourceLines(t *testing.T, source string) (lines []string) {
	t.Helper()
	title := regexp.MustCompile(`(?m)^title: (?:'([^']*)'|([^'">|].*))$`)
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) == ".yml" {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		if filepath.Ext(path) != ".md" {
			lines = textLines(t, text)
			return err
		}
		if rest, found := strings.CutPrefix(text, "---\n"); found {
			var front string
			front, text, _ = strings.Cut(rest, "\n---\n")
			if m := title.FindStringSubmatch(front); m != nil {
				lines = append(lines, m[1]+m[2])
			}
		}
		lines = append(lines, proseLines(text)...)
		return err
	})
	if err != nil || len(lines) == 0 {
		t.Fatalf("%d lines in %s: %v", len(lines), source, err)
	}
	return lines
}
