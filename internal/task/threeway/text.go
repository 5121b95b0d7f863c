package threeway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"gittasks/internal/mdfile"
)

// hunk replaces the base's lines from start up to end.
type hunk struct {
	start, end int
	lines      []string
	side       int // 0 is ours, 1 is theirs
}

// Text merges by line. Unlike git it takes edits to neighbouring lines,
// and criteria added in one place, from both sides. It gives two results, which
// are equal but for conflicts: there the first has our lines and the second theirs.
func Text(base, ours, theirs string) (string, string) {
	return mergeText(base, ours, theirs, mergeHunks)
}

// Draft is Text for someone who is still at the editor and will see the result.
// A criterion that we reworded in place then takes their tick, and one that we
// removed goes with it. Where we changed the number of lines, we must say which is ticked.
func Draft(base, ours, theirs string) (string, string) {
	return mergeText(base, ours, theirs, func(base []string, start, end int, hunks []hunk) [2][]string {
		versions := mergeHunks(base, start, end, hunks)
		ours, theirs := versions[0], versions[1]
		if slices.Equal(ours, theirs) || !slices.Equal(allUnticked(theirs), allUnticked(base[start:end])) {
			return versions
		}
		if len(ours) != len(theirs) && slices.ContainsFunc(ours, mdfile.HasBox) {
			return versions
		}
		for i := 0; i < len(ours) && len(ours) == len(theirs); i++ {
			if theirs[i] != base[start+i] {
				ours[i] = mdfile.WithBox(ours[i], theirs[i] != mdfile.Unticked(theirs[i]))
			}
		}
		return [2][]string{ours, ours}
	})
}

func mergeText(base, ours, theirs string, merge func(base []string, start, end int, hunks []hunk) [2][]string) (string, string) {
	if o, t := Value(base, ours, theirs); o == t {
		return o, t
	}
	lines := Lines(base)
	hunks := append(findHunks(lines, Lines(ours), 0), findHunks(lines, Lines(theirs), 1)...)
	slices.SortStableFunc(hunks, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	var out [2][]string
	done := 0
	for len(hunks) > 0 {
		count, start, end := 1, hunks[0].start, hunks[0].end
		for count < len(hunks) && (hunks[count].start < end || entangled(hunks[:count], hunks[count])) {
			count, end = count+1, max(end, hunks[count].end)
		}
		for side, merged := range merge(lines, start, end, hunks[:count]) {
			out[side] = append(append(out[side], lines[done:start]...), merged...)
		}
		hunks, done = hunks[count:], end
	}
	return strings.Join(append(out[0], lines[done:]...), "\n"), strings.Join(append(out[1], lines[done:]...), "\n")
}

// Lines splits a text. An empty one has no lines.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// findHunks makes hunks as small as it can: a ticked line is one of its own,
// and so is each of several lines that were reworded in place.
func findHunks(base, edited []string, side int) []hunk {
	var hunks []hunk
	b, e := 0, 0
	pairUpTo := func(end int) {
		for ; b < end; b, e = b+1, e+1 {
			if base[b] != edited[e] {
				hunks = append(hunks, hunk{b, b + 1, edited[e : e+1], side})
			}
		}
	}
	for _, d := range lcs.DiffLines(allUnticked(base), allUnticked(edited)) {
		if d.End-d.Start != d.ReplEnd-d.ReplStart {
			pairUpTo(d.Start)
			hunks = append(hunks, hunk{d.Start, d.End, edited[d.ReplStart:d.ReplEnd], side})
			b, e = d.End, d.ReplEnd
		}
	}
	pairUpTo(len(base))
	return hunks
}

func allUnticked(lines []string) []string {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = mdfile.Unticked(line)
	}
	return plain
}

// entangled reports whether next cannot simply follow a hunk of the other side
// that it touches: both insert at one place, or both bring in the same line.
func entangled(group []hunk, next hunk) bool {
	for _, h := range slices.Backward(group) {
		if h.side == next.side {
			continue
		}
		if h.end != next.start { // That side's earlier hunks end earlier still.
			return false
		}
		brought := slices.DeleteFunc(allUnticked(next.lines), func(line string) bool { return strings.TrimSpace(line) == "" })
		if h.start == next.end || len(Without(brought, allUnticked(h.lines), Identity)) < len(brought) {
			return true
		}
	}
	return false
}

// mergeHunks merges the hunks that lie between start and end.
func mergeHunks(base []string, start, end int, hunks []hunk) [2][]string {
	var versions [2][]string
	for side := range versions {
		at := start
		for _, h := range hunks {
			if h.side == side {
				versions[side], at = append(append(versions[side], base[at:h.start]...), h.lines...), h.end
			}
		}
		versions[side] = append(versions[side], base[at:end]...)
	}
	merged := versions[0]
	switch ours, theirs := versions[0], versions[1]; {
	case slices.Equal(ours, base[start:end]):
		merged = theirs
	case slices.Equal(theirs, base[start:end]):
	case start == end && allCriteria(ours) && allCriteria(theirs):
		merged = unite(ours, theirs, Identity, strings.Compare)
		// One criterion, ticked on one side only, is a disagreement.
		if len(unite(allUnticked(ours), allUnticked(theirs), Identity, strings.Compare)) < len(merged) {
			return versions
		}
	default:
		return versions
	}
	return [2][]string{merged, merged}
}

func allCriteria(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !mdfile.HasBox(line) })
}

// MarkConflicts gives one file from two, with git's markers where they differ.
func MarkConflicts(ours, theirs string) string {
	lineEnd := mdfile.LineEnd(ours)
	whole := func(text string) []string {
		return slices.Collect(strings.Lines(strings.TrimSuffix(text, lineEnd) + lineEnd))
	}
	o, t := whole(ours), whole(theirs)
	var out []string
	done := 0
	for _, d := range lcs.DiffLines(o, t) {
		out = append(append(out, o[done:d.Start]...), "<<<<<<< ours"+lineEnd)
		out = append(append(out, o[d.Start:d.End]...), "======="+lineEnd)
		out = append(append(out, t[d.ReplStart:d.ReplEnd]...), ">>>>>>> theirs"+lineEnd)
		done = d.End
	}
	return strings.Join(append(out, o[done:]...), "")
}

// Passage is a run of lines in the two results of a merge. Its sides are equal unless it is a conflict.
type Passage struct {
	Ours   []string `json:"ours"`
	Theirs []string `json:"theirs"`
}

// Passages divides the two results of a merge into what they share and where they conflict.
func Passages(ours, theirs string) []Passage {
	o, t := append([]string{}, Lines(ours)...), append([]string{}, Lines(theirs)...) // never nil, which JSON would make null
	var passages []Passage
	done := 0
	for _, d := range lcs.DiffLines(o, t) {
		passages = append(passages, Passage{o[done:d.Start], o[done:d.Start]}, Passage{o[d.Start:d.End], t[d.ReplStart:d.ReplEnd]})
		done = d.End
	}
	return append(passages, Passage{o[done:], o[done:]})
}

// Identity is the key of a string among items.
func Identity(s string) string { return s }
