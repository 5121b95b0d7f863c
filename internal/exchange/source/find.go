package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
)

// found is a source in a folder.
type found struct {
	path       string
	checklists []string // the files beneath path, if it is a spec tool's folder
	passedOver []string // lesser sources beside it
}

// find gives the one source in a folder. A task tool's store comes before a
// spec tool's checklists, and those before loose files.
func find(dir string) (found, error) {
	first := func(holds func(string) bool, names ...string) (source []found) {
		for _, name := range names { // the newest place is first: an older one is often a leftover
			if path := filepath.Join(dir, filepath.FromSlash(name)); holds(path) {
				return []found{{path: path}}
			}
		}
		return nil
	}
	stores := slices.Concat(
		first(hasContent, ".taskmaster/tasks/tasks.json", ".taskmaster/tasks.json", "tasks/tasks.json", "tasks.json"),
		first(isBacklog, append(configuredBacklog(dir), "backlog", ".backlog", ".")...),
		first(hasContent, ".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl"))
	specs, loose := findSpecs(dir), findLooseFiles(dir)
	all := slices.Concat(stores, specs, loose)
	for _, rank := range [][]found{stores, specs, loose} {
		if len(rank) > 1 {
			err := fault.New(fault.Ambiguous, "%s holds the tasks of more than one tool", dir).On("path")
			for _, source := range all {
				err = err.Remedy("git tasks import %s", source.path)
			}
			return found{}, err
		} else if len(rank) == 1 {
			for _, other := range all[1:] {
				rank[0].passedOver = append(rank[0].passedOver, other.path)
			}
			return rank[0], nil
		}
	}
	err := fault.New(fault.NotFound, "%s holds nothing to import", dir).On("path")
	if above := filepath.Join(dir, ".."); isBacklog(above) {
		err = err.Remedy("Name the whole Backlog.md folder: git tasks import %s", above)
	}
	if isDir(filepath.Join(dir, ".beads")) || filepath.Base(dir) == ".beads" {
		err = err.Remedy("Have beads write its issues first: bd export -o .beads/issues.jsonl")
	}
	if hasContent(filepath.Join(dir, "pending.data")) || hasContent(filepath.Join(dir, "taskchampion.sqlite3")) {
		err = err.Remedy("task export | git tasks import -")
	}
	return found{}, err.Remedy(whatWorks)
}

// findSpecs looks for the features of spec-kit, Kiro and OpenSpec. The folder may be the project's or the tool's.
func findSpecs(dir string) (sources []found) {
	for _, place := range []string{".", "specs", ".specify/specs", ".kiro/specs", "changes", "openspec/changes"} {
		source := found{path: filepath.Join(dir, filepath.FromSlash(place))}
		for _, pattern := range []string{"archive/*/tasks.md", "*/tasks.md"} {
			names, _ := fs.Glob(os.DirFS(source.path), pattern) // it fails only for a bad pattern
			slices.SortFunc(names, loose.ByNumber)
			for _, name := range names {
				file := filepath.Join(source.path, filepath.FromSlash(name))
				if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && featurePath().MatchString(filepath.ToSlash(realPath(file))) {
					source.checklists = append(source.checklists, file)
				}
			}
		}
		if len(source.checklists) > 0 {
			sources = append(sources, source)
		}
	}
	return sources
}

func findLooseFiles(dir string) (sources []found) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds nothing
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); strings.ToLower(entry.Name()) {
		case "todo.md", "todos.md", "tasks.md", "todo.csv", "tasks.csv", "issues.csv", "jira.csv", "issues.json", "taskwarrior.json":
			if entry.Type().IsRegular() && hasContent(path) {
				sources = append(sources, found{path: path})
			}
		}
	}
	return sources
}

// configuredBacklog gives the folder that a project's backlog.config.yml names, if any.
func configuredBacklog(dir string) []string {
	name := readSettings(os.DirFS(dir), backlogRootConfig).Get("backlog_directory").Text
	if !filepath.IsLocal(name) {
		return nil
	}
	return []string{name}
}

// isBacklog reports whether dir is laid out as Backlog.md's own folder.
func isBacklog(dir string) bool {
	if !isDir(dir) {
		return false
	}
	if settings := readSettings(os.DirFS(dir), backlogConfigs()...); settings.Get("project_name").Scalar() && settings.Get("statuses").Kind == loose.Array {
		return true
	}
	for _, folder := range backlogFolders() {
		entries, _ := os.ReadDir(filepath.Join(dir, filepath.FromSlash(folder.path)))
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return backlogName().MatchString(entry.Name()) && strings.EqualFold(filepath.Ext(entry.Name()), ".md")
		}) {
			return true
		}
	}
	return false
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
