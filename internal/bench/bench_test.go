package main

import (
	"io"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// The benchmark checks the output of all that it times, so a tiny run shows
// that it still drives the product. No time is asserted.
func TestEverySuiteRuns(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	var out strings.Builder
	if err := run(t.Context(), []string{"-binary", testrepo.Binary(t), "-run", "all", "-scale", "10", "-runs", "1"}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"are skipped", "### 100 tasks", "### MCP", "`next`, shared mode", "`session_context`", "`task_update`", "**One task**", "### 100 commits", "with 3 claims", "1,000 code files", "### 1,000 tasks", "### 50 mutations"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}

func TestAWrongAnswerIsNotTimed(t *testing.T) {
	t.Parallel()
	b := &bench{ctx: t.Context(), scratch: t.TempDir()}
	_, err := b.time(&call{dir: b.scratch, program: "git", args: []string{"version"}, want: "a task"})
	if err == nil || !strings.Contains(err.Error(), `lacks "a task"`) {
		t.Errorf("got %v", err)
	}
}
