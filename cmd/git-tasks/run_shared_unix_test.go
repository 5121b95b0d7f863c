//go:build unix

package main_test

import (
	"strings"
	"testing"
)

func TestJobsWorkThroughASharedBacklog(t *testing.T) {
	t.Parallel()
	o := plant(t, "root", "a root", "b root a", "c root")
	o.Tasks("share")
	o.Git("switch", "-qc", "feature")
	o.finishes(t, "--jobs", "2", "--verify", `test "$GIT_TASKS_TASK" != b || test -f a.txt`)
	for _, id := range []string{"a", "b", "c", "root"} {
		if claim := o.Show(id).Claim; o.runs(id) != 1 || claim == nil || !claim.AwaitingMerge {
			t.Errorf("%s ran %d times, and has the claim %+v", id, o.runs(id), claim)
		}
	}
	if records := strings.Fields(o.Git("ls-files", ".tasks/_done")); len(records) != 4 {
		t.Errorf("the records are %q", records)
	}
	o.Git("switch", "-q", "main")
	o.Git("merge", "-q", "feature")
	if claim := o.Show("b").Claim; claim != nil {
		t.Errorf("after the merge, the claim is %+v", claim)
	}
}
