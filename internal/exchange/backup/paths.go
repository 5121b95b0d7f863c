package backup

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gittasks/internal/task"
)

// maxNameBytes is what file systems allow one name.
const maxNameBytes = 255

// CheckPath refuses a path that any system could take to be outside the
// store, or that is hidden, or is not a markdown file's or a plan record's.
func CheckPath(file string) error {
	extension := ".md"
	if isPlanRecord(file) {
		extension = ".yml"
	}
	names := strings.Split(file, "/")
	isFileName := func(name string) bool { return strings.EqualFold(path.Ext(name), extension) }
	if !isInStore(file) || strings.Contains(file, "/.") || slices.IndexFunc(names, isFileName) != len(names)-1 {
		return fmt.Errorf("the path %.255q is not that of a markdown file or a plan record inside %s/", file, task.Dir)
	}
	return nil
}

// CanAttach reports whether a path is safely inside the store, and takes the place of nothing that the store needs.
func CanAttach(file string) bool {
	folded := strings.ToLower(file)
	return isInStore(file) && !task.Housekeeping(folded) && !strings.Contains(folded, ".md/") &&
		!strings.HasPrefix(folded+"/", task.ConfigPath+"/") && (file == task.AttributesPath || !strings.HasPrefix(folded+"/", task.AttributesPath+"/"))
}

// IsForGit reports whether git may take a file as its own settings, as it does .gitignore and .gitattributes.
func IsForGit(file string) bool {
	name := asCompared(path.Base(file))
	return strings.HasPrefix(name, ".git") && name != ".gitkeep"
}

// Twins finds the task files that are broken because another has the same ID.
type Twins map[string]map[string]bool

// Add notes a file of any kind.
func (t Twins) Add(file string) {
	if place := task.Locate(file); place.Kind == task.TaskFile {
		id := task.Fold(place.ID)
		if t[id] == nil {
			t[id] = map[string]bool{}
		}
		t[id][task.Fold(file)] = true
	}
}

// Has reports whether a task file has a twin.
func (t Twins) Has(file string) bool { return len(t[task.Fold(task.Locate(file).ID)]) > 1 }

// IsLive reports whether a file is a task or a README that a store would read. That
// may not come in as an attachment, which passes none of the rules.
func IsLive(file string, data []byte, twins Twins) bool {
	var err error
	switch kind := task.Locate(file).Kind; {
	case len(data) > task.MaxFileBytes:
		return false
	case kind == task.TaskFile && !twins.Has(file):
		_, err = task.Parse(file, data)
	case kind == task.ReadmeFile:
		_, err = task.ParseList(file, data)
	default:
		return false
	}
	return err == nil
}

// asCompared gives a name as the most lenient file system sees it: macOS passes over invisible
// characters, and Windows over a stream's name and over dots and spaces at the end.
func asCompared(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name), ". ")
}

func isInStore(file string) bool {
	rest, inStore := strings.CutPrefix(file, task.Dir+"/")
	unsafe := func(name string) bool {
		compared := asCompared(name)
		return compared == ".git" || strings.HasPrefix(compared, "git~") || strings.Trim(name, ". ") == "" || len(name) > maxNameBytes ||
			strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
	}
	return inStore && fs.ValidPath(rest) && filepath.IsLocal(rest) && !slices.ContainsFunc(strings.Split(rest, "/"), unsafe)
}

func isPlanRecord(file string) bool { return strings.HasPrefix(file, task.PlansDir+"/") }

// IsNote reports whether a file is worth keeping though it belongs to no live task or list.
func IsNote(file string) bool {
	kind := task.Locate(file).Kind
	return CheckPath(file) == nil && (kind == task.DeletedFile || kind == task.CommentFile || isPlanRecord(file) ||
		strings.HasPrefix(file, task.DesignDir+"/") || strings.HasPrefix(file, task.ResearchDir+"/") || strings.HasPrefix(file, task.TemplatesDir+"/"))
}
