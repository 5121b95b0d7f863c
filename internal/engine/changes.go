package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// ChangeKind says what happened to a task or a list.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Changed  ChangeKind = "changed"
	Moved    ChangeKind = "moved" // to another list; it may have changed too
	Deleted  ChangeKind = "deleted"
	Restored ChangeKind = "restored"
)

// Change is what some edits did to one task, or to a list's README.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// ID is empty for a list, and for a file that is neither.
	ID     string             `json:"id,omitempty"`
	Title  string             `json:"title"`
	Tag    string             `json:"tag"`
	Path   string             `json:"path"`
	Fields []task.FieldChange `json:"fields"`

	// Meaning, if not nil, is the same change to a file that is no task, such as a design run, put in words for a person.
	Meaning *Change `json:"-"`
}

// ForPeople gives the change's Meaning, if it has one.
func (c Change) ForPeople() Change { return *cmp.Or(c.Meaning, &c) }

// SubjectEdits is the edits to the files of one task or list.
type SubjectEdits struct {
	Old, New   FileVersion // of the live file
	wasDeleted bool
	comments   []task.FieldChange
	place      task.Place
}

// FileVersion is a file's path and content at one time. Data is nil if it did not exist.
type FileVersion struct {
	Path string
	Data []byte
}

// ChangesIn reads edits to files under task.Dir as one change for each task,
// list or other file. Comments count as a field of what they are on. A change
// has no fields when only a file's layout or unknown keys differ.
func (s *Scope) ChangesIn(edits []gitstore.Edit) []Change {
	subjects := map[string]*SubjectEdits{}
	for _, edit := range edits {
		key, place := SubjectKey(edit.Path), task.Locate(edit.Path)
		if subjects[key] == nil {
			subjects[key] = &SubjectEdits{place: place}
		}
		subjects[key].Add(place.Kind, edit)
	}
	changes := []Change{}
	for _, key := range slices.Sorted(maps.Keys(subjects)) {
		changes = append(changes, s.changeOf(subjects[key]))
	}
	return changes
}

func (e *SubjectEdits) Add(kind task.Kind, edit gitstore.Edit) {
	switch kind {
	case task.CommentFile:
		e.comments = append(e.comments, task.FieldChange{Field: "comment", Old: task.ParseComment(edit.Old).Text, New: task.ParseComment(edit.New).Text})
	case task.DeletedFile:
		e.wasDeleted = e.wasDeleted || edit.Old != nil
	default:
		if edit.Old != nil {
			e.Old = FileVersion{edit.Path, edit.Old}
		}
		if edit.New != nil {
			e.New = FileVersion{edit.Path, edit.New}
		}
	}
}

func kindOf(old, new []byte) ChangeKind {
	switch {
	case old == nil && new != nil:
		return Added
	case old != nil && new == nil:
		return Deleted
	}
	return Changed
}

func (s *Scope) changeOf(e *SubjectEdits) Change {
	change := Change{Kind: kindOf(e.Old.Data, e.New.Data), ID: e.place.ID, Path: cmp.Or(e.New.Path, e.Old.Path)}
	list := task.Locate(change.Path).List
	var brokenBefore, brokenAfter error
	switch {
	case e.place.Kind == task.OtherFile:
		change.Title = strings.TrimPrefix(change.Path, task.Dir+"/")
	case change.ID == "":
		list = e.place.List
		before, after := task.List{Status: task.ListActive}, task.List{Status: task.ListActive}
		brokenBefore, brokenAfter = ParseVersion(e.Old, task.ParseList, &before), ParseVersion(e.New, task.ParseList, &after)
		change.Title, change.Path, change.Fields = "the list "+s.Tag.NameOf(list), cmp.Or(change.Path, task.ReadmePath(list)), task.DiffList(before, after)
	default:
		var before, after task.Task
		brokenBefore, brokenAfter = ParseVersion(e.Old, task.Parse, &before), ParseVersion(e.New, task.Parse, &after)
		change.Title, change.Fields = cmp.Or(after.Title, before.Title), task.Diff(before, after)
		if change.Path == "" {
			now := s.latestMeta(change.ID)
			change.Title, change.Path, list = now.Title, now.Path, now.List
		}
		change.ID = cmp.Or(task.Locate(change.Path).ID, change.ID) // A comment's folder has it in lower case.
	}
	change.Tag = s.Tag.NameOf(list)
	switch from := task.Locate(e.Old.Path).List; {
	case change.Kind == Deleted:
		change.Fields = nil
	case change.Kind == Added && e.wasDeleted:
		change.Kind, change.Fields = Restored, nil
	case brokenBefore != nil || brokenAfter != nil:
		change.Fields = []task.FieldChange{{Field: "broken", Old: errorText(brokenBefore), New: errorText(brokenAfter)}}
	case change.Kind == Changed && e.Old.Path != "" && from != list:
		change.Kind = Moved
		change.Fields = slices.Insert(change.Fields, 0, task.FieldChange{Field: "tag", Old: s.Tag.NameOf(from), New: change.Tag})
	case change.Kind == Changed && e.Old.Path != e.New.Path:
		change.Fields = slices.Insert(change.Fields, 0, task.FieldChange{Field: "path", Old: e.Old.Path, New: e.New.Path})
	}
	if change.Kind == Added {
		change.Fields = slices.DeleteFunc(change.Fields, isDefaultField)
	}
	change.Fields = NonNil(append(change.Fields, e.comments...))
	return change
}

// isDefaultField reports whether every new task has this field, so that showing it would add nothing.
func isDefaultField(f task.FieldChange) bool {
	return f.Field == "title" || f.Field == "created" || f.Field == "rank" ||
		f.Field == "status" && f.New == string(task.Pending) || f.Field == "priority" && f.New == string(task.Medium)
}

// latestMeta describes a task, live or deleted, of which only comments changed.
func (s *Scope) latestMeta(id string) task.Meta {
	if n := s.Store.Graph().Get(id); n != nil {
		return n.Meta
	}
	var deleted task.Task
	if kept, ok := s.Store.Deleted(id); ok {
		data, _ := s.Store.Read(s.Ctx, kept) // The change is worth showing without a title.
		_ = ParseVersion(FileVersion{kept, data}, task.Parse, &deleted)
	}
	return deleted.Meta
}

// ParseVersion parses a version, and leaves into alone if the file did not exist.
func ParseVersion[T any](v FileVersion, parse func(string, []byte) (T, error), into *T) (err error) {
	if v.Data != nil {
		*into, err = parse(v.Path, v.Data)
	}
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// SubjectKey sorts lists first, then tasks, then other files.
func SubjectKey(file string) string {
	switch place := task.Locate(file); {
	case place.Kind == task.OtherFile:
		return "3" + file
	case place.ID == "":
		return "1" + place.List
	default:
		return "2" + task.Fold(place.ID)
	}
}
