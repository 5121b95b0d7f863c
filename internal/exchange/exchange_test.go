package exchange

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/export"
	"gittasks/internal/exchange/moved"
	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

var options = source.Options{Now: time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)}

// memStore is the files of a store, by path.
type memStore map[string]string

func (m memStore) graph(t testing.TB) *task.Graph {
	t.Helper()
	var metas []task.Meta
	absent := map[string]task.Absence{}
	for _, file := range slices.Sorted(maps.Keys(m)) {
		switch place := task.Locate(file); place.Kind {
		case task.TaskFile:
			parsed, err := task.Parse(file, []byte(m[file]))
			if err != nil {
				t.Fatal(err)
			}
			metas = append(metas, parsed.Meta)
		case task.DeletedFile:
			absent[task.Fold(place.ID)] = task.Deleted
		default:
		}
	}
	return task.NewGraph(metas, absent)
}

func (m memStore) read(file string) ([]byte, bool) { data, ok := m[file]; return []byte(data), ok }

func (m memStore) plan(t testing.TB, src *source.Source) ([]source.File, Report, error) {
	t.Helper()
	return Plan(src, Target{
		Graph: m.graph(t),
		ListFor: func(name string) (string, bool) {
			return name, name != "main" && task.CheckListName(name) == nil
		},
		Deleted:    slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(file string) bool { return task.Locate(file).Kind != task.DeletedFile }),
		ReadmePath: task.ReadmePath,
		Read:       m.read,
		Moves:      slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(file string) bool { return !strings.HasPrefix(file, moved.Dir) }),
	}, nil)
}

// apply imports, and holds the result to what every import promises.
func (m memStore) apply(t testing.TB, src *source.Source) (Report, error) {
	t.Helper()
	files, report, err := m.plan(t, src)
	if err != nil {
		return report, err
	}
	if src, err = src.Take(); err != nil { // as after a lost race
		t.Fatal(err)
	}
	for i, file := range files {
		if err := backup.CheckPath(file.Path); err != nil && !backup.CanAttach(file.Path) && file.Path != task.ConfigPath {
			t.Fatal(err)
		}
		if _, exists := m[file.Path]; exists && file.Path != task.ConfigPath && i >= report.Finished {
			t.Fatalf("%s is overwritten", file.Path)
		}
		m[file.Path] = string(file.Data)
	}
	for _, problem := range m.graph(t).Problems() {
		if problem.Fault() {
			t.Errorf("after the import: %s", problem.Message)
		}
	}
	if report.Imported+report.Skipped != len(src.Items) {
		t.Errorf("imported %d and skipped %d of %d", report.Imported, report.Skipped, len(src.Items))
	}
	if report.Lists == nil || report.Repairs == nil || report.Differing == nil || report.LeftBehind == nil {
		t.Errorf("a list would be null in JSON: %+v", report)
	}
	again, _, err := m.plan(t, src)
	for _, file := range again {
		if m[file.Path] != string(file.Data) {
			t.Errorf("a second import writes %s", file.Path)
		}
	}
	return report, err
}

func (m memStore) mustApply(t testing.TB, src *source.Source, readErr error) Report {
	t.Helper()
	if readErr != nil {
		t.Fatal(readErr)
	}
	report, err := m.apply(t, src)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (m memStore) importText(t testing.TB, name, text string) Report {
	t.Helper()
	src, err := source.ReadFrom(strings.NewReader(text), name, options)
	return m.mustApply(t, src, err)
}

// try imports a text, and gives the refusal of either step.
func (m memStore) try(t testing.TB, name, text string, options source.Options) error {
	t.Helper()
	src, err := source.ReadFrom(strings.NewReader(text), name, options)
	if err == nil {
		_, err = m.apply(t, src)
	}
	return err
}

func (m memStore) importPath(t testing.TB, path string) Report {
	t.Helper()
	src, err := source.Read(path, options, nil)
	return m.mustApply(t, src, err)
}

// outline gives a line for each task in tree order, naming tasks by their aliases.
func (m memStore) outline(t testing.TB) string {
	t.Helper()
	var lines []string
	for n := range m.graph(t).Ordered() {
		line := strings.Repeat("  ", n.Level()-1)
		if n.List != "" {
			line += n.List + ": "
		}
		line += cmp.Or(strings.Join(n.Aliases, ","), "?") + " " + n.Title
		if n.Status != task.Pending {
			line += " [" + string(n.Status) + "]"
		}
		if n.Priority != task.Medium {
			line += " !" + string(n.Priority)
		}
		for _, label := range n.Labels {
			line += " +" + label
		}
		for _, needed := range n.Needs {
			line += " <" + needed.Title
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (m memStore) titled(t testing.TB, title string) task.Task {
	t.Helper()
	for n := range m.graph(t).All() {
		if n.Title == title {
			parsed, _ := task.Parse(n.Path, []byte(m[n.Path]))
			return parsed
		}
	}
	t.Fatalf("no task is titled %q in\n%s", title, m.outline(t))
	return task.Task{}
}

func (m memStore) export(t testing.TB, format export.Format) (string, []string) {
	t.Helper()
	var files []source.File
	for n := range m.graph(t).Ordered() {
		files = append(files, source.File{Path: n.Path, Data: []byte(m[n.Path])})
	}
	for _, file := range slices.Sorted(maps.Keys(m)) {
		if task.Locate(file).Kind != task.TaskFile {
			files = append(files, source.File{Path: file, Data: []byte(m[file])})
		}
	}
	r, err := export.Render(format, files)
	if err != nil {
		t.Fatal(err)
	}
	return string(r.Data), append(r.Warnings, r.LeftOut...)
}

func (m memStore) comments(t testing.TB, title string) string {
	t.Helper()
	var lines []string
	dir := task.TaskCommentsDir(m.titled(t, title).ID)
	for _, file := range slices.Sorted(maps.Keys(m)) {
		if strings.HasPrefix(file, dir) {
			c := task.ParseComment([]byte(m[file]))
			lines = append(lines, c.Time.Format(time.RFC3339)+"|"+c.Author+"|"+c.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func kinds(report Report) string {
	var kinds []string
	for _, repair := range report.Repairs {
		kinds = append(kinds, string(repair.Kind))
	}
	slices.Sort(kinds)
	return strings.Join(kinds, " ")
}

func same(t testing.TB, what, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func refused(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s saying %q", err, code, words)
	}
}

func entriesText(entries []task.Entry) string {
	var parts []string
	for _, entry := range entries {
		parts = append(parts, entry.Time.Format(time.RFC3339), entry.Text)
	}
	return strings.Join(parts, "\n\n")
}
