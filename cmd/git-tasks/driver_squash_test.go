package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gittasks/internal/testrepo"
)

// squashMessages are what git and the hosting sites write for a squash.
var squashMessages = map[string]func(r *testrepo.Repo, branch string) string{
	"hashes": func(r *testrepo.Repo, _ string) string { return r.Read(".git/SQUASH_MSG") },
	"quotes": func(r *testrepo.Repo, branch string) string {
		return "feat: squash\n\n" + r.Git("log", "--reverse", "--format=* %B", "main.."+branch)
	},
	"title": func(*testrepo.Repo, string) string { return "feat: squash" },
}

func squashWith(r *testrepo.Repo, branch, message string) {
	r.Git("checkout", "-q", "main")
	r.Git("merge", "--squash", branch)
	r.Git("commit", "-m", squashMessages[message](r, branch))
}

func TestAValueSetBackBeforeASquashIsNeverLost(t *testing.T) {
	for name, c := range map[string]struct {
		message                         string
		onMain, note, gone, alone, asks bool
	}{
		"branch kept":                  {message: "title"},
		"branch kept, task on main":    {message: "title", onMain: true},
		"branch kept, no other change": {message: "title", alone: true, asks: true},
		"hashes":                       {message: "hashes", gone: true, alone: true},
		"hashes, task on main":         {message: "hashes", gone: true, onMain: true},
		"quotes":                       {message: "quotes", gone: true, asks: true},
		"title":                        {message: "title", gone: true, alone: true, asks: true},
		"title, task on main":          {message: "title", gone: true, onMain: true, note: true, asks: true},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "title" && name != "branch kept, task on main" {
				testrepo.Long(t)
			}
			r := parallelStore(t)
			if !c.onMain {
				r.Git("checkout", "-q", "-b", "first")
			}
			a := r.Show(r.Add("A"))
			r.Git("checkout", "-q", "-B", "first")
			if c.note {
				r.Tasks("progress", a.ID, "Shared")
			}
			r.Tasks("edit", a.ID, "--priority", "high")
			r.Git("branch", "second")
			if c.alone {
				r.Tasks("edit", a.ID, "--priority", "medium")
			} else {
				r.Tasks("edit", a.ID, "--priority", "medium", "--assignee", "dev")
			}
			squashWith(r, "first", c.message)
			if c.gone {
				forgetBranch(r, "first")
			}
			joins := [][3]string{{"main", "merge", "second"}, {"second", "merge", "main"}}
			if c.onMain && !c.asks {
				joins = append(joins, [3]string{"second", "rebase", "main"})
			}
			for _, join := range joins {
				r.Git("checkout", "-q", "--detach", join[0])
				if c.asks {
					sides := map[string]string{"main": "priority: medium\n=======\npriority: high\n", "second": "priority: high\n=======\npriority: medium\n"}
					wantMergeConflict(t, r, join[2], a.Path, sides[join[0]])
				} else if r.Git(join[1], join[2]); r.Show(a.ID).Priority != "medium" {
					t.Errorf("%v gave:\n%s", join, r.Read(a.Path))
				}
			}
		})
	}
}

func TestAnUnrelatedSquashLeavesAMergeOrdinary(t *testing.T) {
	testrepo.Long(t)
	for message := range squashMessages {
		t.Run(message, func(t *testing.T) {
			r := parallelStore(t)
			a := r.Add("A")
			r.Git("checkout", "-q", "-b", "second")
			r.Commit("feat: diverge")
			r.Tasks("edit", a, "--priority", "high")
			r.Git("checkout", "-q", "-b", "first", "main")
			r.Tasks("edit", a, "--priority", "high")
			r.Tasks("edit", a, "--priority", "medium", "--assignee", "dev")
			squashWith(r, "first", message)
			for range 2 {
				r.Git("checkout", "-q", "--detach", "main")
				if r.Git("merge", "second"); r.Show(a).Priority != "high" || r.Show(a).Assignee != "dev" {
					t.Errorf("got %+v", r.Show(a))
				}
				r.Run("git", "branch", "-D", "first")
				r.Git("reflog", "expire", "--expire=now", "--all")
			}
		})
	}
}

func TestLaterWorkMergesCleanlyOnceTheSquashedBranchIsGone(t *testing.T) {
	testrepo.Long(t)
	for message := range squashMessages {
		t.Run(message, func(t *testing.T) {
			r := parallelStore(t)
			r.Git("checkout", "-q", "-b", "first")
			a := r.Add("A")
			r.Git("checkout", "-q", "-b", "second")
			r.Tasks("done", a)
			if message == "title" { // Only the time shows that the squash cannot have it.
				r.Git("commit", "--amend", "--no-edit", "--date=2099-01-01T00:00:00Z")
			}
			squashWith(r, "first", message)
			forgetBranch(r, "first")
			if r.Git("merge", "second"); r.Show(a).Status != "completed" {
				t.Errorf("got %+v", r.Show(a))
			}
		})
	}
}

// The base must have both what the squash took in and what the branch has merged from main since.
func TestMainCanSetBackWhatAStackedBranchMergedFromIt(t *testing.T) {
	testrepo.Long(t)
	r := parallelStore(t)
	a := r.Show(r.Add("A"))
	r.Git("checkout", "-q", "-b", "first")
	r.Tasks("edit", a.ID, "--assignee", "dev")
	r.Git("checkout", "-q", "main")
	r.Tasks("edit", a.ID, "--priority", "high")
	r.Git("checkout", "-q", "-b", "second", "first")
	r.Git("merge", "main")
	squashWith(r, "first", "title")
	r.Tasks("edit", a.ID, "--priority", "medium")
	r.Git("merge", "second")
	if got := r.Read(a.Path); !strings.Contains(got, "priority: medium") || !strings.Contains(got, "assignee: dev") {
		t.Errorf("got:\n%s", got)
	}
}

func TestABranchWhoseSquashWasRevertedCanBeMergedAgain(t *testing.T) {
	testrepo.Long(t)
	r := parallelStore(t)
	a := r.Add("A")
	r.Git("checkout", "-q", "-b", "first")
	r.Tasks("edit", a, "--assignee", "dev")
	r.Tasks("progress", a, "A rebase skips a lone commit that equals the squash")
	squashWith(r, "first", "quotes")
	r.Git("revert", "--no-edit", "HEAD")
	r.Tasks("edit", a, "--priority", "high")
	for _, join := range []string{"merge", "rebase"} {
		r.Git("checkout", "-q", "--detach", "first")
		if r.Git(join, "main"); r.Show(a).Assignee != "dev" || r.Show(a).Priority != "high" {
			t.Errorf("%s gave %+v", join, r.Show(a))
		}
	}
}

func TestALongReflogCostsAMergeNoMoreProcesses(t *testing.T) {
	testrepo.Long(t)
	r := parallelStore(t)
	a := r.Show(r.Add("A"))
	r.Git("checkout", "-q", "-b", "first")
	r.Tasks("edit", a.ID, "--assignee", "dev")
	r.Git("checkout", "-q", "main")
	r.Write(a.Path, strings.Replace(r.Read(a.Path), "priority: medium", "priority: high", 1))
	r.Git("commit", "-am", "docs: edit by hand")
	processes := func(commits int) int {
		r.Git("checkout", "-q", "first")
		for range commits {
			r.Git("commit", "--allow-empty", "-m", "feat: more")
		}
		r.Git("checkout", "-q", "--detach", "main")
		trace := filepath.Join(t.TempDir(), "trace")
		r.Run("env", "GIT_TRACE="+trace, "git", "merge", "first")
		log, err := os.ReadFile(trace)
		if got := r.Show(a.ID); err != nil || got.Assignee != "dev" || got.Priority != "high" {
			t.Fatalf("got %+v, %v", got, err)
		}
		return strings.Count(string(log), "built-in: git ")
	}
	if few, many := processes(1), processes(12); few == 0 || many != few {
		t.Errorf("git ran %d times with 1 commit, and %d times with 12 more", few, many)
	}
}
