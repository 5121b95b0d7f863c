package task

import (
	"bytes"
	"slices"

	"gittasks/internal/task/threeway"
)

// Revision is what one commit did to a file. Old is empty if it added the file.
type Revision struct {
	Old, New []byte
	// Mutation says that git-tasks made the commit, and Squash that it may hold
	// the work of other commits that are not its ancestors. A merge commit is neither.
	Mutation, Squash bool
}

// FindBase looks for a better base for Merge than git's, which is empty or too
// old once a squash merge has cut the link between two branches. The history is
// the file's, from every branch, oldest first. Without evidence it gives nil,
// because a wrong base would drop one side's change silently.
func FindBase(path string, base, ours, theirs []byte, history []Revision) []byte {
	s := schemaOf(path)
	lines := [2][]version{s.lineage(path, base, ours, history), s.lineage(path, base, theirs, history)}
	if len(lines[0]) == 0 || len(lines[1]) == 0 {
		return nil
	}
	var best *version
	for side := range lines {
		if found := s.squashedInto(lines[side], lines[1-side], len(base) == 0); found != nil && (best == nil || found.age > best.age) {
			best = found
		}
	}
	if best == nil {
		return nil
	}
	return best.data
}

// version is one content that a file has had.
type version struct {
	record
	data             []byte
	age              int // its place in the history
	mutation, squash bool
}

// lineage gives the versions that lead up to tip, oldest first, from base or,
// if that is empty, from the file's creation. It is nil if they cannot be traced.
func (s schema) lineage(path string, base, tip []byte, history []Revision) []version {
	made := map[string][]int{}
	for i, revision := range history {
		made[string(revision.New)] = append(made[string(revision.New)], i)
	}
	var line []version
	for data := tip; len(data) > 0; {
		makers := made[string(data)]
		delete(made, string(data))
		r, _, err := s.read(path, data)
		if err != nil || len(makers) == 0 {
			return nil
		}
		// A squash hides the steps that a mutation shows.
		maker := makers[max(0, slices.IndexFunc(makers, func(i int) bool { return history[i].Mutation }))]
		squash := slices.ContainsFunc(makers, func(i int) bool { return history[i].Squash })
		line = append(line, version{r, data, maker, history[maker].Mutation, squash})
		if bytes.Equal(data, base) {
			break
		}
		if data = history[maker].Old; len(data) == 0 && len(base) > 0 {
			return nil
		}
	}
	slices.Reverse(line)
	return line
}

// squashedInto gives the latest version of source that target has taken in.
func (s schema) squashedInto(target, source []version, added bool) *version {
	last := -1 // target's last squash, leaving aside git's own base
	for i, v := range target {
		if v.squash && (added || i > 0) {
			last = i
		}
	}
	known := target[:last+1]
	if added {
		known = target
	}
	origin := source[0]
	// If both added the file, source must have made the task and target have got it by a squash.
	related := last >= 0 && (!added || origin.mutation && !target[0].mutation &&
		!origin.Created.IsZero() && origin.Created.Equal(target[0].Created))

	for i, v := range slices.Backward(source) {
		if slices.ContainsFunc(known, func(k version) bool { return bytes.Equal(k.data, v.data) }) {
			return &v
		}
		if related && (s.includes(target[last].record, origin.record, v.record) || i > 0 && sharesEntry(target[last].record, source[i-1].record, v.record)) {
			return &v
		}
	}
	return nil
}

// includes reports whether r has every change that leads from before to after.
func (s schema) includes(r, before, after record) bool {
	ours, theirs := s.mergeRecords(before, r, after)
	return len(s.diff(ours, r)) == 0 && len(s.diff(theirs, r)) == 0
}

// sharesEntry reports whether r has the progress that after adds to before. An
// entry has a time, so two branches do not come by the same one by chance.
func sharesEntry(r, before, after record) bool {
	added := threeway.Without(after.Progress, before.Progress, Entry.key)
	return len(added) > 0 && !added[0].Time.IsZero() && len(threeway.Without(added, r.Progress, Entry.key)) == 0
}

// ShareProgress reports whether both sides have a progress entry that the base lacks. An entry
// has a time, so they then have history in common that is later than the base.
func ShareProgress(path string, base, ours, theirs []byte) bool {
	var progress [3][]Entry
	for i, data := range [][]byte{base, ours, theirs} {
		r, _, _ := schemaOf(path).read(path, data) // A broken file has no entries.
		progress[i] = r.Progress
	}
	added := threeway.Without(progress[1], progress[0], Entry.key)
	return len(threeway.Without(added, threeway.Without(progress[2], progress[0], Entry.key), Entry.key)) < len(added)
}

// MergeOnAny is Merge for when any of several bases may be the true one. Whatever
// depends on the choice is a conflict.
func MergeOnAny(path string, bases [][]byte, ours, theirs []byte) (merged []byte, clean bool, err error) {
	s := schemaOf(path)
	var leaning [2][]byte // the results nearest to ours and to theirs
	for _, base := range bases {
		results, err := s.mergeFiles(path, base, ours, theirs)
		if err != nil {
			return nil, false, err
		}
		for side, own := range [][]byte{ours, theirs} {
			if leaning[side], err = s.keepOwn(path, own, leaning[side], results[side]); err != nil {
				return nil, false, err
			}
		}
	}
	merged, clean = conclude(leaning)
	return merged, clean, nil
}

// keepOwn joins two results of a merge, and where they differ takes the one that leaves own as it is.
func (s schema) keepOwn(path string, own, a, b []byte) ([]byte, error) {
	if a == nil || bytes.Equal(a, b) {
		return b, nil
	}
	// The first merge gathers every change from own. Measured from that, what either lacks is a change, and wins.
	all, err := s.mergeFiles(path, own, a, b)
	if err != nil {
		return nil, err
	}
	fewest, err := s.mergeFiles(path, all[0], a, b)
	return fewest[0], err
}
