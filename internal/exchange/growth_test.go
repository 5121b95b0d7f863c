package exchange

import (
	"fmt"
	"strings"
	"testing"

	"gittasks/internal/exchange/source"
	"gittasks/internal/fault"
	"gittasks/internal/testgrowth"
)

// hardSources has files with many tasks, and files with one task that has many of something.
func hardSources() []testgrowth.Shape {
	const task, ends = `{"tasks":[{"id":1,"title":"A","status":"pending",`, `"details":""}]}`
	const subject = " is the work that is old and takes up a line of a usual length"
	return []testgrowth.Shape{
		{Piece: "- [ ] The same" + subject + "\n"},
		{Piece: "- [ ] 1. Box %d" + subject + "\n"},
		{Piece: "## Part %d" + subject + "\n- [ ] Box" + subject + "\n"},
		{Start: "- [ ] A\n", Piece: "  It" + subject + "\n"},
		{Start: "- [ ] A ", Piece: "[P] "},
		{Start: "- [ ] A\n", Piece: "  - _Requirements: %d_\n"},
		{Start: "- [ ] A", Piece: " #l%d"},
		{Start: "# Plan\n## Part\n- [ ] A\n", Piece: "### Note %d\ntext\n"},
		{Start: "id,title,depends on\n", Piece: "%d,Row %d" + subject + ",1%d\n"},
		{Start: "task", Piece: ",c%d", Middle: "\nA", Second: ",v%d"},
		{Start: "task", Piece: ",description", Middle: "\nA", Second: ",some text %d"},
		{Start: "title,labels\nA,", Piece: "l%d;"},
		{Start: task, Piece: `"k%d":1,`, End: ends},
		{Start: task + `"dependencies":[`, Piece: "%d,", End: "0]," + ends},
		{Start: task + `"description":"`, Piece: "<info added on 2026-01-01T00:00:00Z>a", End: `",` + ends},
		{Start: `{"tasks":[`, Piece: `{"id":1,"title":"Twin` + subject + `","status":"pending"},`, End: "{}]}"},
		{Start: "{", Piece: `"t%d":{"tasks":[{"id":1,"title":"A` + subject + `","status":"done"}]},`, End: `"z":1}`},
		{Piece: `{"id":"b-%d","title":"A","issue_type":"task","status":"open","dependencies":[{"depends_on_id":"b-1","type":"blocks"}]}` + "\n"},
	}
}

func TestRangesCannotNameEveryBoxFromEveryBox(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for number := 1; number <= 1100; number++ {
		fmt.Fprintf(&text, "- [ ] T%d Box (depends on T1-T1100)\n", number)
	}
	if _, err := source.ReadFrom(strings.NewReader(text.String()), "tasks.md", options); !fault.Is(err, fault.Limit) {
		t.Errorf("got %v", err)
	}
}

func TestShortRowsAreNotFilledUpWithoutEnd(t *testing.T) {
	t.Parallel()
	text := "title" + strings.Repeat(",c", 5000) + strings.Repeat("\nA", 1100)
	if _, err := source.ReadFrom(strings.NewReader(text), "wide.csv", options); err == nil || !strings.Contains(err.Error(), "remove the empty columns") {
		t.Errorf("got %v", err)
	}
}

// importTwice imports a file, and then the same file with each task reworded.
func importTwice(t testing.TB) func(string) {
	return func(text string) {
		store := memStore{}
		for i, text := range []string{text, strings.ReplaceAll(text, "the work that is old and", "something else now which")} {
			src, err := source.ReadFrom(strings.NewReader(text), source.Stdin, source.Options{SameProject: true})
			var files []source.File
			if err == nil {
				files, _, err = store.plan(t, src)
			}
			if err != nil || i == 0 && len(files) == 0 {
				t.Fatalf("%.60q gives no files: %v", text, err)
			}
			for _, file := range files {
				store[file.Path] = string(file.Data)
			}
		}
	}
}

func TestMemoryGrowsNoFasterThanTheSource(t *testing.T) {
	testgrowth.CheckShapes(t, importTwice(t), hardSources()...)
}

func BenchmarkGrowth(b *testing.B) {
	testgrowth.BenchmarkShapes(b, 100<<10, importTwice(b), hardSources()...)
}
