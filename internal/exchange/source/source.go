// Package source reads other tools' files, and our own export, as tasks to be
// imported. It knows nothing of the store that they go to.
package source

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/moved"
	"gittasks/internal/task"
)

// MaxBytes is the most that one import reads.
const MaxBytes = 128 << 20

// Tool names where tasks come from. It is part of every imported ID, so a
// name never changes.
type Tool string

// The tools whose files are understood.
const (
	TaskMaster  Tool = "taskmaster"
	Backlog     Tool = "backlog"
	Beads       Tool = "beads"
	GitTasks    Tool = "git-tasks"
	SpecKit     Tool = "spec-kit"
	Kiro        Tool = "kiro"
	OpenSpec    Tool = "openspec"
	Checklist   Tool = "checklist"
	GitHub      Tool = "github"
	Taskwarrior Tool = "taskwarrior"
	CSV         Tool = "csv"
)

// Title is the name by which people know the tool.
func (t Tool) Title() string {
	switch t {
	case TaskMaster:
		return "Task Master"
	case Backlog:
		return "Backlog.md"
	case Kiro:
		return "Kiro"
	case OpenSpec:
		return "OpenSpec"
	case Checklist:
		return "a checklist"
	case GitHub:
		return "GitHub issues"
	case Taskwarrior:
		return "Taskwarrior"
	case CSV:
		return "CSV"
	}
	return string(t)
}

// family is the same for all checklists, since an edit can change which tool one seems to be from.
func (t Tool) family() Tool {
	if t == SpecKit || t == Kiro || t == OpenSpec {
		return Checklist
	}
	return t
}

// Source is everything that was read from one file or folder.
type Source struct {
	Tool Tool
	Path string

	Items       []*Item
	Lists       []*List
	Files       []File // deleted tasks and notes, from our own export
	Attachments []File // its other files, broken ones too
	Settings    []byte // its config.yml
	KeepsIDs    bool   // the IDs and lists are those of a store
	Repairs     []Repair
	LeftBehind  []string
	Moves       []moved.Record // that Match has found

	options Options
	again   func() (*Source, error) // reads it anew
	spent   bool                    // Take has given its content away
	mapping
	ours    bool           // it is a checklist in the repository that imports it
	keyRoot string         // the folder in which the keys of its checklists start
	tried   map[string]int // hashed parts to how often they were asked for
	taken   map[string]bool
}

// Take gives the source's content to a caller that may change it, and keeps only the tool and the path.
// A large import could not hold both its items and the files made of them, so a later call reads the source again.
func (s *Source) Take() (*Source, error) {
	if s.spent {
		return s.again()
	}
	taken := *s
	*s = Source{Tool: s.Tool, Path: s.Path, again: s.again, spent: true}
	return &taken, nil
}

// File is a file of a store. Its path starts with task.Dir.
type File struct {
	Path string
	Data []byte
	// Verbatim is set on an attachment that is to be written, though it may be broken or large.
	Verbatim bool
}

// Item is one task of a source. Its List is the name that the source uses.
type Item struct {
	task.Task
	Old        string // the source's ID
	ParentLink Link
	Needs      []Link
	Comments   []Comment
	Repairs    []Repair // reported only if the task is new
	Markdown   *string  // the file as it was, from our own export

	OddPriority string // the source's, if it is none of ours
	OddStatus   string // the source's, if it suggests none of ours
	Group       bool   // a heading of a checklist, which is no work by itself

	parallel    bool  // it starts together with the boxes beside it
	up          *Item // the box or heading above it
	origin      origin
	publishedAs string
}

// PublishedAs is the ID of the task that an issue says it was made from, or "".
func (it *Item) PublishedAs() string { return it.publishedAs }

// Link is a reference to a task that may be in the source, in the store or nowhere.
type Link struct {
	Old string
	ID  string
}

func (it *Item) link() Link { return Link{Old: it.Old, ID: it.ID} }

// List is a list of a source, with its README.
type List struct {
	task.List
	Comments []Comment
	Markdown *string
}

// Comment is a comment on a task or a list.
type Comment struct {
	task.Entry
	Path     string // these two are from our own export
	Markdown *string
}

// RepairKind classifies a repair for programs.
type RepairKind string

// The kinds of repair.
const (
	Cycle         RepairKind = "cycle"
	Dangling      RepairKind = "dangling"
	DuplicateID   RepairKind = "duplicate_id"
	MissingID     RepairKind = "missing_id"
	ExtraParent   RepairKind = "extra_parent"
	Reference     RepairKind = "reference"
	ListName      RepairKind = "list_name"
	OddPriority   RepairKind = "priority"
	OddStatus     RepairKind = "status"
	OddDate       RepairKind = "date"
	Held          RepairKind = "held"
	FinishedGroup RepairKind = "finished_group"
)

// Repair is one place where the source could not be taken as it stood.
type Repair struct {
	Kind    RepairKind `json:"kind"`
	Task    string     `json:"task,omitempty"` // the new ID
	Message string     `json:"message"`
}

// Repair describes a change to this item, which it names first.
func (it *Item) Repair(kind RepairKind, format string, args ...any) Repair {
	who := it.Old
	if who == "" {
		who = strconv.Quote(it.Title)
	}
	if it.List != "" {
		who += " in " + it.List
	}
	return Repair{Kind: kind, Task: it.ID, Message: who + " " + fmt.Sprintf(format, args...)}
}

func (it *Item) note(kind RepairKind, format string, args ...any) {
	it.Repairs = append(it.Repairs, it.Repair(kind, format, args...))
}

// hash is the ID of the first task to use an old ID.
func (s *Source) hash(tag, key string) string {
	return task.HashID(string(s.Tool.family()), s.options.Name, tag, key)
}

// identify gives the items of one tag their IDs, from the keys of their old
// ones. The oldest holder of a key hashes the key alone, so its ID stays the
// same when the source later reuses that key.
func (s *Source) identify(tag string, items []*Item, key func(*Item) string) {
	oldestFirst := slices.Clone(items)
	slices.SortStableFunc(oldestFirst, func(a, b *Item) int { return a.Created.Compare(b.Created) })
	holders := make(map[string]*Item, len(items))
	for _, it := range oldestFirst {
		k := key(it)
		first, reused := holders[k]
		switch {
		case it.Old == "":
			it.ID = s.freeID(tag, "", k)
			it.note(MissingID, "has no ID, so it has no alias")
		case !reused:
			holders[k] = it
			it.ID = s.freeID(tag, k)
		default:
			mark := it.Title
			if !it.Created.Equal(first.Created) {
				mark = it.Created.Format(time.RFC3339)
			}
			it.ID = s.freeID(tag, k, mark)
			it.note(DuplicateID, "is the ID of both %q (now %s) and %q (now %s): kept both", first.Title, first.ID, it.Title, it.ID)
		}
		if it.Old != "" {
			it.Aliases = loose.Distinct(append([]string{it.Old}, it.Aliases...))
		}
	}
}

// freeID hashes the parts, and counts on from there while the ID is taken.
// That happens to identical twins and, among 100,000 tasks, about once by chance.
func (s *Source) freeID(tag string, parts ...string) string {
	parts = append([]string{string(s.Tool.family()), s.options.Name, tag}, parts...)
	first := task.HashID(parts...)
	id := first
	for !s.reserve(id) {
		s.tried[first]++
		id = task.HashID(append(parts, strconv.Itoa(s.tried[first]))...)
	}
	return id
}

// reserve takes an ID, and reports whether it was free.
func (s *Source) reserve(id string) bool {
	free := !s.taken[task.Fold(id)]
	s.taken[task.Fold(id)] = true
	return free
}

// countKinds gives "KIND (3 files)" for each kind, in the order first seen.
func countKinds(kinds []string, noun string) (lines []string) {
	counts := map[string]int{}
	for _, kind := range kinds {
		counts[kind]++
	}
	for _, kind := range kinds {
		if counts[kind] > 0 {
			lines = append(lines, fmt.Sprintf("%s (%s)", kind, engine.Count(counts[kind], noun)))
			delete(counts, kind)
		}
	}
	return lines
}
