package task

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gittasks/internal/mdfile"
	"gittasks/internal/task/threeway"
)

// Merge merges two versions of a task or a list's README, field by field. When
// it is not clean, the result has git's conflict markers around the real
// disagreements only. The base is empty if both sides added the file.
//
// An error means that the file is of another kind or cannot be read, and is
// better merged as plain text.
func Merge(path string, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	switch Locate(path).Kind {
	case TaskFile, DeletedFile:
		return taskSchema.merge(path, base, ours, theirs)
	case ReadmeFile:
		return listSchema.merge(path, base, ours, theirs)
	default:
		return nil, false, fmt.Errorf("%s is neither a task nor a list", path)
	}
}

func (s schema) merge(path string, base, ours, theirs []byte) ([]byte, bool, error) {
	results, err := s.mergeFiles(path, base, ours, theirs)
	if err != nil {
		return nil, false, err
	}
	merged, clean := conclude(results)
	return merged, clean, nil
}

// conclude makes one file of two results, with conflict markers where they differ.
func conclude(results [2][]byte) (merged []byte, clean bool) {
	if agree(results) {
		return slices.MaxFunc(results[:], bytes.Compare), true
	}
	return []byte(threeway.MarkConflicts(string(results[0]), string(results[1]))), false
}

// agree passes over how two files end. Markers cannot show that difference, and it means nothing.
func agree(files [2][]byte) bool {
	return bytes.Equal(bytes.TrimRight(files[0], "\r\n"), bytes.TrimRight(files[1], "\r\n"))
}

// mergeFiles gives two results, which are equal but for conflicts: there the
// first has our value and the second theirs.
func (s schema) mergeFiles(path string, base, ours, theirs []byte) (results [2][]byte, err error) {
	b, _, baseErr := s.read(path, base)
	if Emptied(base) {
		base, baseErr = nil, nil
	}
	o, _, ourErr := s.read(path, ours)
	t, _, theirErr := s.read(path, theirs)
	switch err := cmp.Or(baseErr, ourErr, theirErr); {
	case err != nil:
		return results, err
	case bytes.Equal(ours, theirs) || len(base) > 0 && bytes.Equal(base, theirs):
		return [2][]byte{ours, ours}, nil
	case len(base) > 0 && bytes.Equal(base, ours):
		return [2][]byte{theirs, theirs}, nil
	case !o.Created.Equal(t.Created) && (len(base) == 0 || !o.Created.IsZero() && !t.Created.IsZero()):
		// These are two tasks that share a path, and a blend would lose one.
		return [2][]byte{ours, theirs}, nil
	case len(base) == 0:
		// Without a base no default counts as the old value, so only what one side lacks is filled in.
		b, base = record{}, ours
		if bytes.Compare(theirs, ours) < 0 {
			base = theirs
		}
		var err error
		if base, err = s.withoutUnknownKeys(base); err != nil {
			return results, err
		}
	}

	o, t = s.mergeRecords(b, o, t)
	for side, r := range []record{o, t} {
		frame, err := s.mergeFrames(r, [3][]byte{base, ours, theirs}, side)
		if err != nil {
			return results, err
		}
		results[side] = frame
	}
	return results, nil
}

// mergeFrames writes r into all three versions. They then differ only in what
// a record does not hold, such as comments, unknown keys and line ends, and
// that is merged too. A conflict there goes to the given side.
func (s schema) mergeFrames(r record, files [3][]byte, side int) ([]byte, error) {
	var frames [3]string
	for i, file := range files {
		frame, err := s.splice(file, r)
		if err != nil {
			return nil, err
		}
		frames[i] = string(frame)
	}
	if o, t := threeway.Value(frames[0], frames[1], frames[2]); o == t {
		return []byte(o), nil
	}

	lineEnd, _ := threeway.Value(mdfile.LineEnd(frames[0]), mdfile.LineEnd(frames[1]), mdfile.LineEnd(frames[2]))
	for i := range frames {
		frames[i] = strings.ReplaceAll(frames[i], mdfile.LineEnd(frames[i]), "\n")
	}
	if err := s.mergeKeys(&frames, side); err != nil {
		return nil, err
	}
	var merged [2]string
	merged[0], merged[1] = threeway.Text(frames[0], frames[1], frames[2])
	return s.verified(strings.ReplaceAll(merged[side], "\n", lineEnd), r, record{})
}

// mergeKeys gives each key the same text in all three frames. The known keys
// already agree in meaning, so how they are spelled is never a conflict.
func (s schema) mergeKeys(frames *[3]string, side int) error {
	var raws [3]map[string]string
	var fronts [3]mdfile.Front
	wanted := map[string]string{}
	for i, frame := range frames {
		var err error
		if fronts[i], err = mdfile.ParseFront(frame); err != nil {
			return err
		}
		raws[i] = map[string]string{}
		for _, f := range slices.Backward(fronts[i].Fields) {
			raws[i][f.Key], wanted[f.Key] = f.Raw(), ""
		}
	}
	for key := range wanted {
		var merged [2]string
		merged[0], merged[1] = threeway.Value(raws[0][key], raws[1][key], raws[2][key])
		if wanted[key] = merged[side]; s.knows(key) {
			wanted[key] = max(merged[0], merged[1])
		}
	}
	for i, front := range fronts {
		differing := maps.Clone(wanted)
		maps.DeleteFunc(differing, func(key, raw string) bool { return raws[i][key] == raw })
		var err error
		if frames[i], err = front.SetRaw(differing); err != nil {
			return err
		}
	}
	return nil
}

func (s schema) withoutUnknownKeys(file []byte) ([]byte, error) {
	front, err := mdfile.ParseFront(string(file))
	return []byte(front.Keep(s.knows)), err
}

// mergeRecords gives two results, which are equal but for conflicts: there the
// first has our value and the second theirs.
func (s schema) mergeRecords(base, ours, theirs record) (record, record) {
	for _, f := range s {
		b, o, t := f.get(&base), f.get(&ours), f.get(&theirs)
		if f.shape == mdfile.List {
			o = threeway.Items(b, o, t, threeway.Identity, strings.Compare)
			t = o
		} else {
			our, their := threeway.Value(only(b), only(o), only(t))
			o, t = some(our), some(their)
		}
		// These values came out of records, so they are valid.
		_, _ = f.set(&ours, o), f.set(&theirs, t)
	}
	ours.Title, theirs.Title = threeway.Value(base.Title, ours.Title, theirs.Title)
	ours.Spec, theirs.Spec = threeway.Text(base.Spec, ours.Spec, theirs.Spec)
	ours.Closure, theirs.Closure = threeway.Text(base.Closure, ours.Closure, theirs.Closure)
	ours.Progress = mergeProgress(base.Progress, ours.Progress, theirs.Progress)
	theirs.Progress = ours.Progress
	for _, text := range []*string{&ours.Spec, &theirs.Spec, &ours.Closure, &theirs.Closure} {
		*text = CleanText(*text)
	}
	return ours, theirs
}

func mergeProgress(base, ours, theirs []Entry) []Entry {
	merged := threeway.Items(base, ours, theirs, Entry.key, func(a, b Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Author, b.Author), strings.Compare(a.Text, b.Text))
	})
	if !sameEntries(merged, ours) && !sameEntries(merged, theirs) {
		slices.SortStableFunc(merged, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	}
	return merged
}
