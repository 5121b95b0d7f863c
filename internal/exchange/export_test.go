package exchange

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gittasks/internal/config"
	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/export"
	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

func handMadeStore() memStore {
	return memStore{
		".tasks/README.md":                 "---\nowner: sam\n---\n# Shop\n\nThe plan.\n",
		".tasks/Fix-It.MD":                 "\ufeff---\r\n# a note\r\nstatus: Done\r\nsprint: 12\r\n---\r\n# Fix it\r\n",
		".tasks/untitled.md":               "No title.",
		".tasks/ui/web/README.md":          "---\nbranches: [ui/*]\n---\n# Web\n",
		".tasks/ui/web/b--old-slug.md":     "---\ndepends_on: [fix-it]\naliases: [7]\n---\n# Renamed\n\n## Progress\n\nBegun.\n",
		".tasks/bare/c.md":                 "---\nparent: b\n---\n# No README here\n",
		".tasks/_comments/b/typed.md":      "Typed by hand.\n\n\n",
		".tasks/_comments/_lists/hello.md": "---\nauthor: kim\n---\nOn the list.\n",
		".tasks/_comments/gone/x.md":       "Why it went.\n",
		".tasks/_deleted/gone.md":          "# Gone\n",
		".tasks/config.yml":                "format: 1\nrules: strict # ours\n",
		".tasks/ui/sketch.png":             "\x89PNG\x00\xff",
		".tasks/_issues/_accepted/key":     "",
		".tasks/_research/note.md":         "A note.\n",
		".tasks/_plans/ui/web/prd-1.yml":   "format: 1\n",
	}
}

func TestJSONRestoresEveryByte(t *testing.T) {
	t.Parallel()
	original := handMadeStore()
	original.importText(t, "issues.jsonl", beadsFile)
	exported, warnings := original.export(t, export.JSON)
	restored := memStore{}
	report := restored.importText(t, "backup.json", exported)
	for file, want := range original {
		same(t, file, restored[file], want)
	}
	if len(restored) != len(original) || len(report.Repairs)+len(report.LeftBehind)+len(warnings) != 0 {
		t.Errorf("%d files of %d; %+v; %v", len(restored), len(original), report, warnings)
	}
	var a backup.Store
	if err := json.Unmarshal([]byte(exported), &a); err != nil || a.Version != 1 {
		t.Fatalf("version %d, %v", a.Version, err)
	}
	for _, exported := range a.Tasks {
		if exported.Imported != "" && exported.Markdown != nil {
			t.Errorf("%s repeats its fields as markdown", exported.ID)
		}
	}
}

func TestSettingsAreRestoredOnlyIntoANewStore(t *testing.T) {
	t.Parallel()
	original := handMadeStore()
	original[task.ConfigPath] = "format: 2\nshared: theirs\nrules: strict\n"
	exported, _ := original.export(t, export.JSON)
	for name, c := range map[string]struct {
		store memStore
		want  string
	}{
		"new":        {memStore{task.ConfigPath: string(config.Render("ours", ""))}, "format: 1\nrules: strict\n"},
		"shared":     {memStore{task.ConfigPath: "format: 2\nshared: tasks\n"}, "format: 2\nshared: tasks\nrules: strict\n"},
		"set up":     {memStore{task.ConfigPath: "lease: 1h\n"}, "lease: 1h\n"},
		"with tasks": {memStore{task.ConfigPath: "format: 1\n", ".tasks/x.md": "# X\n"}, "format: 1\n"},
	} {
		report := c.store.importText(t, "backup.json", exported)
		same(t, name, c.store[task.ConfigPath], c.want)
		if kept := !strings.Contains(c.want, "strict"); kept != (len(report.LeftBehind) == 1) {
			t.Errorf("%s: left behind %q", name, report.LeftBehind)
		}
	}
}

func TestNoExportHoldsATerminalEscape(t *testing.T) {
	t.Parallel()
	const escapes = "\x1b[2J\a\u009b\u202e\x7f"
	store := memStore{".tasks/a.md": "# A" + escapes + "\n\nB" + escapes + "\n", ".tasks/_comments/a/1.md": escapes}
	for _, format := range export.Formats() {
		exported, _ := store.export(t, format)
		if strings.ContainsAny(exported, "\x1b\a\u009b\u202e\x7f") || !strings.Contains(exported, "2J") {
			t.Errorf("%s: %q", format, exported)
		}
		if restored := (memStore{}); format == export.JSON {
			if restored.importText(t, "backup.json", exported); !maps.Equal(restored, store) {
				t.Errorf("restored %q", restored)
			}
		}
	}
}

func TestAnAttachmentIsNoTaskAndStaysInTheStore(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"../a.png", ".tasks/../a.png", ".tasks/CONFIG.yml", ".tasks/a.md", ".tasks/README.md", ".tasks/a.md/b", ".tasks/_done/a/b",
		".tasks/.git", ".tasks/a/.GIT/config", ".tasks/.git. /config", ".tasks/.g\u200cit/config", ".tasks/.git::$INDEX_ALLOCATION/config", ".tasks/.. /a", ".tasks/.gitattributes/a"} {
		refused(t, memStore{}.try(t, "backup.json", `{"format":"git-tasks","version":1,"attachments":[{"base64":"IyBB","path":"`+path+`"}]}`, options), fault.Invalid, "the path")
	}
}

func TestAnAttachmentDoesNotDisturbAStoreInUse(t *testing.T) {
	t.Parallel()
	exported, _ := memStore{
		".tasks/b.md": "# B\n", ".tasks/.gitignore": "!.env\n", ".tasks/.gitattributes": "* -filter\n", ".tasks/ui/.gitkeep": "", ".tasks/config.yml": "lease: [",
	}.export(t, export.JSON)
	exported = strings.Replace(exported, `"attachments": [`, `"attachments": [{"path": ".tasks/a--broken.md"}, {"path": ".tasks/b--broken.md"},`, 1)
	store := memStore{".tasks/a.md": "# A\n", task.AttributesPath: task.Attributes}
	report := store.importText(t, "backup.json", exported)
	same(t, "files", strings.Join(slices.Sorted(maps.Keys(store)), " "), ".tasks/.gitattributes .tasks/a.md .tasks/b.md .tasks/config.yml.broken .tasks/ui/.gitkeep")
	same(t, "attributes, and what was left behind", fmt.Sprint(store[task.AttributesPath], len(report.LeftBehind)), task.Attributes+"4")
}

func TestJSONFieldsWinOverMarkdown(t *testing.T) {
	t.Parallel()
	exported, _ := handMadeStore().export(t, export.JSON)
	store := memStore{".tasks/README.md": "# Ours\n\nOur own plan.\n"}
	report := store.importText(t, "backup.json", strings.Replace(exported, `"status": "completed"`, `"status": "review"`, 1))
	same(t, "task", store[".tasks/Fix-It.MD"], "\ufeff---\r\n# a note\r\nstatus: review\r\nsprint: 12\r\n---\r\n# Fix it\r\n")
	same(t, "README", store[".tasks/README.md"], "# Ours\n\nOur own plan.\n")
	same(t, "left behind", strings.Join(report.LeftBehind, ""), ".tasks/README.md, because this store has its own")
}

func TestAnEmptyFileInAnOlderExportIsImportedFromItsFields(t *testing.T) {
	t.Parallel()
	exported, _ := handMadeStore().export(t, export.JSON)
	store := memStore{}
	store.importText(t, "backup.json", strings.Replace(exported, `"markdown": "No title."`, `"markdown": ""`, 1))
	if got := store[".tasks/untitled.md"]; !strings.Contains(got, "# untitled\n") {
		t.Errorf("got %q", got)
	}
}

func TestJSONPathsStayInTheStore(t *testing.T) {
	t.Parallel()
	read := func(members string) (*source.Source, error) {
		return source.ReadFrom(strings.NewReader(`{"format":"git-tasks","version":1,`+members+`}`), "backup.json", options)
	}
	for _, path := range []string{
		"../a.md", "/tmp/a.md", "a.md", ".tasks/../a.md", ".tasks/_design/../../a.md", `.tasks/_design/..\..\a.md`, ".tasks//a.md",
		".tasks/_design/.git/a.md", ".tasks/_design/GIT~1/a.md", ".tasks/_design/\u200c.git/a.md", ".tasks/config.yml",
		".tasks/.gitattributes", ".tasks/_design/run.sh", ".tasks/_design/b.md/a.md", ".tasks/_design/a\n.md",
		".tasks/_plans/../config.yml", ".tasks/_plans/a.md", ".tasks/_design/a.yml",
	} {
		quoted, _ := json.Marshal(path)
		for _, members := range []string{
			`"tasks":[{"id":"a","title":"A","path":PATH}]`,
			`"tasks":[{"id":"a","title":"A","comments":[{"text":"x","path":PATH}]}]`,
			`"files":[{"text":"x","path":PATH}]`,
		} {
			_, err := read(strings.Replace(members, "PATH", string(quoted), 1))
			refused(t, err, fault.Invalid, "the path")
		}
	}
	_, err := read(`"tasks":[{"id":"../../a","title":"A"}]`)
	refused(t, err, fault.Invalid, "the path")
	_, err = read(`"tasks":[{"id":"a","title":7}]`)
	refused(t, err, fault.Invalid, "line 1: tasks.title")
	_, err = read(`"version":2,"tasks":7`)
	refused(t, err, fault.FormatTooNew, "version 2")

	store := memStore{}
	src, err := read(`"lists":[{"name":"../up","status":"active"}],"tasks":[{"id":"a","title":"A"},{"id":"A","title":"B","depends_on":["z"]}]`)
	same(t, "repairs", kinds(store.mustApply(t, src, err)), "dangling duplicate_id list_name")
	if _, ok := store[".tasks/up/README.md"]; !ok {
		t.Errorf("files: %v", maps.Keys(store))
	}
}

func titledStore(t *testing.T, titles ...string) memStore {
	t.Helper()
	store := memStore{}
	for i, title := range titles {
		id := string(rune('a' + i))
		data, err := task.Render(task.Task{Meta: task.Meta{Title: title, Assignee: "@sam"}, Body: task.Body{Spec: "- [ ] one\n\n```\nopen"}})
		if err != nil {
			t.Fatal(err)
		}
		store[task.NewPath("", id, "")] = string(data)
	}
	return store
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	t.Parallel()
	exported, _ := titledStore(t, "=1+1", "+1", "-1", "@SUM(A1)", "\u200b=1", "＝1", `a, "b" = c`).export(t, export.CSV)
	rows, err := csv.NewReader(strings.NewReader(exported)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var titles []string
	for _, row := range rows {
		titles = append(titles, row[2])
	}
	same(t, "titles", strings.Join(titles, " "), "title '=1+1 '+1 '-1 '@SUM(A1) '\u200b=1 '＝1 a, \"b\" = c")
	same(t, "assignee and spec", rows[1][5]+" "+rows[1][14], "'@sam '- [ ] one\n\n```\nopen")
}

func TestMermaidLabelsAreNeverSyntax(t *testing.T) {
	t.Parallel()
	store := titledStore(t, `Say "hi"] --> x; %%{init}%% <b>#1</b> & $$a$$`, "`*bold*`", "Set direction LR", "1. Café, sign-in")
	store[".tasks/end.md"] = "---\nparent: a\ndepends_on: [b, outside]\n---\n# End\n"
	exported, _ := store.export(t, export.Mermaid)
	line := regexp.MustCompile(`^  t\d\["([\pL\d ,./?-]|#\d+;)+<br>\w+, pending"\]:::pending$`)
	lines := strings.Split(exported, "\n")
	for _, node := range lines[1:6] {
		if !line.MatchString(node) || strings.Contains(node, "direction ") {
			t.Errorf("node: %s", node)
		}
	}
	marks, _ := titledStore(t, `$$$ fa:fa-x \n`).export(t, export.Mermaid)
	same(t, "marks that outlive decoding", strings.Split(marks, `"`)[1], "#36;#8288;#36;#8288;#36; fa#58;#8288;fa-x #92;#8288;n<br>a, pending")
	same(t, "plain text and edges", strings.Join(lines[5:8], "\n"), `
  t5["1#46; Café, sign-in<br>d, pending"]:::pending
  t1 -.- t2
  t3 --> t2`)
}

func TestMarkdownKeepsEachTextInItsPlace(t *testing.T) {
	t.Parallel()
	store := titledStore(t, "Return Page<Row> *now*")
	store[".tasks/b.md"] = "---\nparent: a\nstatus: done\n---\n# B\n\n## Closure\n\nShipped.\n"
	exported, _ := store.export(t, export.Markdown)
	same(t, "document", exported, `
# Tasks

- [ ] Return Page\<Row\> \*now\* (a, pending)
  - [x] B (b, completed)

## Return Page\<Row\> \*now\*

- ID: a
- Status: pending
- Priority: medium
- Assignee: @sam

> - [ ] one
>
> `+"```"+`
> open

## B

- ID: b
- Status: completed
- Priority: medium
- Parent: a

### Closure

> Shipped.
`)
}

func TestTaskMasterAndBack(t *testing.T) {
	t.Parallel()
	first := memStore{}
	first.importText(t, "tasks.json", `{"master":{"tasks":[
		{"id":4,"title":"A","description":"Why.","details":"How.\n<info added on 2026-01-01T00:00:00Z>\nNote.\n</info added on 2026-01-01T00:00:00Z>",
			"testStrategy":"Run.","status":"in-progress","subtasks":[{"id":2,"title":"B","status":"done"},{"id":5,"title":"C","dependencies":[2]}]},
		{"id":9,"title":"D","priority":"low","dependencies":[4,"4.2"],"subtasks":[{"id":1,"title":"E","dependencies":["4.5"]}]}]},
		"ui":{"tasks":[{"id":1,"title":"U"}],"metadata":{"description":"Screens"}}}`)
	exported, warnings := first.export(t, export.TaskMasterJSON)
	second := memStore{}
	second.importText(t, "tasks.json", exported)
	if !maps.Equal(first, second) || warnings != nil {
		t.Errorf("got %v\nwant %v\n%v", second, first, warnings)
	}
}

func TestTaskMasterSaysWhatItCannotHold(t *testing.T) {
	t.Parallel()
	exported, warnings := memStore{
		".tasks/a.md":        "# A\n",
		".tasks/b.md":        "# B\n",
		".tasks/c.md":        "---\nparent: b\n---\n# C\n",
		".tasks/d.md":        "---\nparent: c\ndepends_on: [a]\nstatus: failed\n---\n# D\n",
		".tasks/master/e.md": "# E\n",
	}.export(t, export.TaskMasterJSON)
	store := memStore{}
	store.importText(t, "tasks.json", exported)
	same(t, "tasks", store.outline(t), "1 A\n2 B\n  2.1 C\n  2.2 D [blocked]\nmaster-list: 1 E")
	same(t, "details", store.titled(t, "D").Spec, "## Details\n\nDepends on task 1 (A).")
	if strings.Contains(exported, `"description": ""`) {
		t.Errorf("Task Master refuses an empty description:\n%s", exported)
	}
	if len(warnings) != 2 {
		t.Errorf("warnings: %v", warnings)
	}
}
