package main_test

import (
	"slices"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

func squashIntoMain(r *testrepo.Repo, branch string) {
	r.Git("checkout", "-q", "main")
	r.Git("merge", "--squash", branch)
	// A hosting site ends the message with that of the last commit, trailers and all.
	r.Git("commit", "-m", "feat: squash "+branch, "-m", r.Git("log", "-1", "--format=%B", branch))
}

// forgetBranch leaves the repository as a clone that never had the branch.
func forgetBranch(r *testrepo.Repo, branch string) {
	r.Git("branch", "-D", branch)
	r.Git("reflog", "expire", "--expire=now", "--all")
}

func wantMergeConflict(t *testing.T, r *testrepo.Repo, branch, file string, parts ...string) {
	t.Helper()
	out := r.Run("git", "merge", branch)
	for _, part := range append(parts, "<<<<<<< ours\n", ">>>>>>> theirs\n") {
		if out.Code != 1 || !strings.Contains(r.Read(file), part) {
			t.Fatalf("want a conflict with %q, got %+v\n%s", part, out, r.Read(file))
		}
	}
	r.Git("merge", "--abort")
}

func TestListsMergeAsSets(t *testing.T) {
	r := parallelStore(t)
	x, y, z := r.Add("X"), r.Add("Y"), r.Add("Z")
	a := r.Add("A", "--label", "api", "--label", "triage", "--depends-on", x, "--depends-on", y)
	r.Git("checkout", "-q", "-b", "feat")
	r.Tasks("edit", a, "--add-label", "urgent")
	r.Tasks("dep", "add", a, z)
	r.Git("checkout", "-q", "main")
	r.Tasks("edit", a, "--remove-label", "triage")
	r.Tasks("dep", "rm", a, y)

	for _, join := range []string{"merge", "rebase"} {
		r.Git("checkout", "-q", "-b", join, "main")
		r.Git(join, "feat")
		if got := r.Show(a); !slices.Equal(got.Labels, []string{"api", "urgent"}) || !slices.Equal(got.DependsOn, []string{x, z}) {
			t.Errorf("%s gave %+v", join, got)
		}
	}
}

func TestADisagreementGetsMarkersWithOrWithoutTheBinary(t *testing.T) {
	r := parallelStore(t)
	a := r.Show(r.Add("A"))
	r.Git("checkout", "-q", "-b", "feat")
	r.Tasks("edit", a.ID, "--priority", "high", "--assignee", "sam")
	r.Git("checkout", "-q", "main")
	r.Commit("chore: diverge")
	// That main once agreed with feat does not make this any less of a disagreement.
	r.Tasks("edit", a.ID, "--priority", "high", "--assignee", "sam")
	r.Tasks("edit", a.ID, "--priority", "low")
	for _, repo := range []*testrepo.Repo{r, withoutBinary(t, r)} {
		wantMergeConflict(t, repo, "feat", a.Path, "priority: low\n=======\npriority: high\n")
	}
}

func TestOtherFilesMergeAsText(t *testing.T) {
	r := parallelStore(t)
	files := []string{".tasks/_research/it's $(a) note.md", ".tasks/broken.md"}
	commit := func(first, last string) {
		for _, file := range files {
			r.Write(file, brokenTask+first+"\n\n\n"+last+"\n")
		}
		r.Git("add", ".")
		r.Git("commit", "--no-verify", "-m", "docs: write")
	}
	commit("a", "b")
	r.Git("checkout", "-q", "-b", "feat")
	commit("A", "b")
	r.Git("checkout", "-q", "main")
	commit("a", "B")
	r.Git("merge", "feat")
	for _, file := range files {
		if got := r.Read(file); got != brokenTask+"A\n\n\nB\n" {
			t.Errorf("%s is %q", file, got)
		}
	}
}

func TestSiblingsOfASquashedBranchMergeCleanly(t *testing.T) {
	testrepo.Long(t)
	r := parallelStore(t)
	r.Git("checkout", "-q", "-b", "plan")
	a, b, both := r.Add("A"), r.Add("B"), r.Add("Both", "--label", "triage")
	r.Tasks("status", a, "review")
	r.Tasks("progress", a, "shared")
	r.Git("branch", "second")
	r.Git("checkout", "-q", "-b", "first")
	r.Tasks("done", a)
	r.Tasks("edit", both, "--remove-label", "triage", "--priority", "high")
	r.Git("checkout", "-q", "second")
	r.Tasks("done", b)
	r.Tasks("edit", both, "--add-label", "urgent")
	before := r.Git("rev-parse", "main")

	for _, gone := range []string{"kept", "gone"} {
		r.Git("checkout", "-q", "-B", "main", before)
		if gone == "kept" {
			squashIntoMain(r, "first")
		} else {
			squashWith(r, "first", "hashes")
			forgetBranch(r, "first")
		}
		for _, join := range [][3]string{{"second", "merge", "main"}, {"main", "merge", "second"}, {"second", "rebase", "main"}} {
			r.Git("checkout", "-q", "--detach", join[0])
			if out := r.Run("git", join[1], join[2]); out.Code != 0 {
				t.Fatalf("%v with the first branch %s: %+v", join, gone, out)
			}
			if got := r.Show(both); r.Show(a).Status != "completed" || r.Show(b).Status != "completed" ||
				got.Priority != "high" || !slices.Equal(got.Labels, []string{"urgent"}) {
				t.Errorf("%v with the first branch %s gave:\n%s", join, gone, r.Tasks("list", "--all"))
			}
		}
	}
}

func TestABranchCanGoOnAfterItsSquash(t *testing.T) {
	r := parallelStore(t)
	a := r.Add("A")
	r.Git("checkout", "-q", "-b", "feat")
	r.Tasks("edit", a, "--priority", "high")
	r.Git("checkout", "-q", "main")
	r.Tasks("edit", a, "--assignee", "sam")
	squashIntoMain(r, "feat")
	r.Git("checkout", "-q", "feat")
	r.Tasks("edit", a, "--priority", "critical")
	r.Git("merge", "main")
	if got := r.Show(a); got.Priority != "critical" || got.Assignee != "sam" {
		t.Errorf("got %+v", got)
	}
}

func TestHistoryNeverSettlesARealDisagreement(t *testing.T) {
	r := parallelStore(t)
	r.Git("checkout", "-q", "-b", "first")
	a := r.Show(r.Add("A"))
	r.Git("branch", "second")
	r.Tasks("edit", a.ID, "--priority", "high")
	r.Write(".tasks/fix.md", "# Fix the build\n")
	r.Commit("docs: type a task")
	r.Git("checkout", "-q", "second")
	r.Tasks("edit", a.ID, "--priority", "low")
	r.Write(".tasks/fix.md", "# Fix the docs\n")
	r.Commit("docs: type another")
	squashIntoMain(r, "first")
	forgetBranch(r, "first")
	wantMergeConflict(t, r, "second", a.Path, "priority: high\n=======\npriority: low\n")
	wantMergeConflict(t, r, "second", ".tasks/fix.md", "# Fix the build\n=======\n# Fix the docs\n")
}
