// Package export writes a store's tasks in other formats.
package export

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gittasks/internal/config"
	"gittasks/internal/engine"
	"gittasks/internal/exchange/backup"
	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

// Format is a form in which tasks can be exported.
type Format string

// The export formats.
const (
	JSON           Format = "json"
	CSV            Format = "csv"
	Markdown       Format = "markdown"
	Mermaid        Format = "mermaid"
	TaskMasterJSON Format = "taskmaster"
)

// Formats lists every export format.
func Formats() []Format { return []Format{JSON, CSV, Markdown, Mermaid, TaskMasterJSON} }

// ParseFormat reads the name of an export format.
func ParseFormat(name string) (Format, error) {
	if format := Format(strings.ToLower(name)); slices.Contains(Formats(), format) {
		return format, nil
	}
	return "", fault.New(fault.Usage, "%q is not an export format", name).On("format").
		Remedy("Use one of: %s.", strings.Join(task.Names(Formats()), ", "))
}

// Importable reports whether the format is for moving tasks rather than for reading them.
func (f Format) Importable() bool { return f == JSON || f == TaskMasterJSON }

// contents is the files of an export, understood.
type contents struct {
	items             []*source.Item
	lists             []*source.List
	others            []source.File
	attachments       []source.File
	settings          *string
	leftOut, warnings []string
	byID              map[string]*source.Item
	byList            map[string][]*source.Item
}

// Rendered is an export, and what its format could not hold.
type Rendered struct {
	Data     []byte
	Warnings []string
	// LeftOut is what keeps a JSON export from being restored in full.
	LeftOut []string
}

// Render writes files of a store in a format. Tasks come in tree order. A comment goes with its task or list,
// and the JSON format holds every other file too. Unread names the files that could not be read.
func Render(format Format, files []source.File, unread ...string) (r Rendered, err error) {
	c, err := understand(format, files, unread)
	if err != nil {
		return r, err
	}
	switch format {
	case JSON:
		r.Data, err = c.json()
		r.LeftOut, r.Warnings = c.leftOut, c.warnings
		return r, err
	case TaskMasterJSON:
		tags, lost := c.taskMaster()
		r.Warnings = lost
		r.Data, err = engine.EncodeJSON(tags, "  ")
	case CSV:
		r.Data, err = c.csv()
	case Markdown:
		r.Data = []byte(c.markdown())
	case Mermaid:
		r.Data = []byte(c.mermaid())
	}
	for _, what := range c.leftOut {
		r.Warnings = append(r.Warnings, "left out "+what)
	}
	r.Data = escapeControls(r.Data)
	return r, err
}

// restorable leaves out the files that an import would refuse, since one of those would stop the whole of it.
func (c *contents) restorable(files []source.File) (kept []source.File) {
	taken := map[string]bool{}
	for _, file := range files {
		switch folded := task.Fold(file.Path); {
		case file.Path != task.ConfigPath && !backup.CanAttach(file.Path):
			c.leftOut = append(c.leftOut, leftOut(file.Path, errors.New("its name is not safe on every system")))
		case taken[folded]:
			c.leftOut = append(c.leftOut, leftOut(file.Path, errors.New("another file's name differs from it only in case")))
		default:
			taken[folded], kept = true, append(kept, file)
		}
	}
	return kept
}

// keepBrokenSettings gives them another name, since a store that had them would refuse every change, undo too.
func (c *contents) keepBrokenSettings(data []byte, others []source.File) {
	name := task.ConfigPath
	for slices.ContainsFunc(others, func(file source.File) bool { return strings.EqualFold(file.Path, name) }) {
		name += ".broken"
	}
	c.attachments = append(c.attachments, source.File{Path: name, Data: data})
	c.warnings = append(c.warnings, "the broken settings are exported as "+name)
}

func understand(format Format, files []source.File, unread []string) (c *contents, err error) {
	c = &contents{byID: map[string]*source.Item{}, byList: map[string][]*source.Item{}, leftOut: unread}
	lists := map[string]*source.List{}
	listNamed := func(name string) *source.List {
		if lists[name] == nil {
			lists[name] = &source.List{List: task.List{Name: name}}
		}
		return lists[name]
	}
	twins := backup.Twins{}
	if format == JSON {
		files = c.restorable(files)
		for _, file := range files {
			twins.Add(file.Path)
		}
	}
	var rest []source.File
	for _, file := range files {
		switch place := task.Locate(file.Path); {
		case format == JSON && (len(file.Data) > task.MaxFileBytes || !utf8.Valid(file.Data)) && file.Path != task.ConfigPath,
			place.Kind == task.TaskFile && twins.Has(file.Path):
			c.attachments = append(c.attachments, file)
		case place.Kind == task.TaskFile:
			it := &source.Item{Markdown: new(string(file.Data))}
			if it.Task, err = task.Parse(file.Path, file.Data); err != nil && format != JSON {
				return nil, fault.New(fault.BrokenFile, "%w", err)
			} else if err != nil {
				c.attachments = append(c.attachments, file)
				continue
			}
			listNamed(it.List)
			c.items, c.byID[task.Fold(it.ID)], c.byList[it.List] = append(c.items, it), it, append(c.byList[it.List], it)
		case place.Kind == task.ReadmeFile:
			readme, err := task.ParseList(file.Path, file.Data)
			if err != nil {
				c.attachments = append(c.attachments, file)
				continue
			}
			l := listNamed(place.List)
			l.List, l.Markdown = readme, new(string(file.Data))
		default:
			rest = append(rest, file)
		}
	}
	for _, file := range rest {
		place := task.Locate(file.Path)
		var owner *[]source.Comment
		if it := c.byID[task.Fold(place.ID)]; place.Kind == task.CommentFile && it != nil && path.Dir(file.Path) == task.TaskCommentsDir(it.ID) {
			owner = &it.Comments
		} else if l := lists[place.List]; place.Kind == task.CommentFile && place.ID == "" && l != nil {
			owner = &l.Comments
		}
		switch {
		case owner != nil:
			*owner = append(*owner, source.Comment{Entry: task.ParseComment(file.Data), Path: file.Path, Markdown: new(string(file.Data))})
		case backup.IsNote(file.Path):
			c.others = append(c.others, file)
		case file.Path == task.ConfigPath:
			if _, _, err := config.Parse(file.Data); err != nil || len(file.Data) > task.MaxFileBytes || !utf8.Valid(file.Data) {
				c.keepBrokenSettings(file.Data, files)
			} else {
				c.settings = new(string(config.Unshare(file.Data)))
			}
		case file.Path != task.AttributesPath || string(file.Data) != task.Attributes:
			c.attachments = append(c.attachments, file)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		c.lists = append(c.lists, lists[name])
		sortComments(lists[name].Comments)
	}
	for _, it := range c.items {
		sortComments(it.Comments)
	}
	return c, nil
}

func sortComments(comments []source.Comment) {
	slices.SortFunc(comments, func(a, b source.Comment) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(path.Base(a.Path), path.Base(b.Path)))
	})
}

func entriesOf(comments []source.Comment) []task.Entry {
	entries := make([]task.Entry, len(comments))
	for i, c := range comments {
		entries[i] = c.Entry
	}
	return entries
}

// entriesText gives a log as paragraphs, each entry under its time and author.
func entriesText(entries []task.Entry) string {
	var parts []string
	for _, entry := range entries {
		parts = append(parts, strings.TrimSpace(stamp(entry.Time)+" "+entry.Author), entry.Text)
	}
	return mdfile.Paragraphs(parts...)
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
