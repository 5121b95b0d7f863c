package task

import (
	"fmt"
	"slices"

	"gittasks/internal/mdfile"
	"gittasks/internal/task/threeway"
)

// Part is the smallest piece of a task or a list that changes on its own: a
// field, or one Item of a field, such as a label, a progress entry or a line of
// the spec.
type Part struct{ Field, Item string }

// IsProgress reports whether the part is a progress entry.
func (p Part) IsProgress() bool { return p.Field == progressKey }

// GoesWithStatus reports whether the part says something only of the present status, as a reason does.
func (p Part) GoesWithStatus() bool {
	return slices.ContainsFunc(taskSchema, func(f field) bool { return f.key == p.Field && (f.above == "status" || f.below == "status") })
}

// Parts gives the value of each part of a task's file or a list's README. The
// spec and the closure are there both whole and by line.
func Parts(path string, data []byte) (map[Part]string, error) {
	s := schemaOf(path)
	r, _, err := s.read(path, data)
	if err != nil {
		return nil, err
	}
	parts := map[Part]string{{Field: titleKey}: r.Title}
	for _, f := range s {
		if f.shape != mdfile.List {
			parts[Part{Field: f.key}] = only(f.get(&r))
			continue
		}
		for _, item := range f.get(&r) {
			parts[Part{f.key, Fold(item)}] = item
		}
	}
	for key, text := range map[string]string{specKey: r.Spec, closureKey: r.Closure} {
		parts[Part{Field: key}] = text
		for _, line := range threeway.Lines(text) {
			if line != "" {
				parts[Part{key, line}] = line
			}
		}
	}
	for i, part := range progressParts(r.Progress) {
		parts[part] = r.Progress[i].Text
	}
	return parts, nil
}

// progressParts numbers equal entries, so that each is a part of its own.
func progressParts(entries []Entry) []Part {
	parts, seen := make([]Part, len(entries)), make(map[entryKey]int, len(entries))
	for i, entry := range entries {
		key := entry.key()
		seen[key]++
		parts[i] = Part{progressKey, fmt.Sprintln(seen[key], key.time, key.author, key.text)}
	}
	return parts
}

// Redo makes in current the change that one part had between before and after.
// For a line, that is the whole edit of its text, merged by line. If that
// collides with what current says, current stays, and the text of after is
// returned as the conflict.
func Redo(path string, current, before, after []byte, part Part) (result []byte, conflict string, err error) {
	s := schemaOf(path)
	var versions [3]record
	for i, data := range [][]byte{current, before, after} {
		if versions[i], _, err = s.read(path, data); err != nil {
			return nil, "", err
		}
	}
	r, was, want := &versions[0], &versions[1], &versions[2]
	redoText := func(text *string, was, want string) {
		if part.Item == "" {
			*text = want
		} else if ours, theirs := threeway.Text(was, *text, want); ours == theirs {
			*text = CleanText(ours)
		} else {
			conflict = want
		}
	}
	switch part.Field {
	case titleKey:
		r.Title = want.Title
	case specKey:
		redoText(&r.Spec, was.Spec, want.Spec)
	case closureKey:
		redoText(&r.Closure, was.Closure, want.Closure)
	case progressKey:
		if i := slices.Index(progressParts(want.Progress), part); i >= 0 {
			at := len(r.Progress)
			for at > 0 && r.Progress[at-1].Time.After(want.Progress[i].Time) {
				at--
			}
			r.Progress = slices.Insert(r.Progress, at, want.Progress[i])
		} else if i := slices.Index(progressParts(r.Progress), part); i >= 0 {
			r.Progress = slices.Delete(r.Progress, i, i+1)
		}
	default:
		f := s[s.index(part.Field)]
		values := f.get(want)
		if f.shape == mdfile.List {
			others := Without(values, part.Item)
			values = With(Without(f.get(r), part.Item), Without(values, others...)...)
		}
		if err := f.set(r, values); err != nil {
			return nil, "", err
		}
	}
	result, err = s.splice(current, *r)
	return result, conflict, err
}

func schemaOf(path string) schema {
	if Locate(path).Kind == ReadmeFile {
		return listSchema
	}
	return taskSchema
}
