package task_test

import (
	"strings"
	"testing"

	"gittasks/internal/task"
	"gittasks/internal/testgrowth"
)

// hardEdits has texts in which one side replaces each "@a", and the other each "@b".
func hardEdits() []testgrowth.Shape {
	const opened, closed = "---\nstatus: pending\n", "---\n# Title\n"
	return []testgrowth.Shape{
		{Start: "# Title\n", Piece: "@a\n@b\n"},
		{Start: "# Title\n", Piece: "%d @a\n%d @b\nsame %d\n"},
		{Start: "# Title\n", Piece: "- [ ] %d @a\n", Second: "- [ ] %d @b\n"},
		{Start: "# Title\n", Piece: "@a@b "},
		{Start: "# Title\n## Progress\n", Piece: "### undated\n%d @a\n### undated\n%d @b\n"},
		{Start: opened, Piece: "a%d: v@a\nb%d: v@b\n", End: closed},
		{Start: opened, Piece: "a%d_@a: v\n\nb%d_@b: v\n\n", End: closed},
		{Start: opened + "labels:\n", Piece: "- a%d@a\n- b%d@b\n", End: closed},
	}
}

func mergeAndDiff(text string) {
	side := func(a, b string) []byte { return []byte(strings.NewReplacer("@a", a, "@b", b).Replace(text)) }
	base, ours, theirs := side("x", "y"), side("z", "y"), side("x", "z")
	_, _, _ = task.Merge(filePath, base, ours, theirs)
	_, _, _ = task.Merge(filePath, nil, ours, theirs)
	before, _ := task.Parse(filePath, base)
	after, _ := task.Parse(filePath, ours)
	for _, change := range task.Diff(before, after) {
		change.Lines(0)
	}
}

func TestMergingAndDiffingGrowNoFasterThanTheText(t *testing.T) {
	testgrowth.CheckShapes(t, mergeAndDiff, hardEdits()...)
}

func BenchmarkGrowthOfMerging(b *testing.B) {
	testgrowth.BenchmarkShapes(b, 100<<10, mergeAndDiff, hardEdits()...)
}
