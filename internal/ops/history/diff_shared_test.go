package history_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/history"
	"gittasks/internal/task"
	te "gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

// sharedWork is a shared backlog in which each git command comes a minute after the last.
type sharedWork struct {
	*testrepo.Repo
	t   *testing.T
	now time.Time
}

func newSharedWork(t *testing.T) *sharedWork {
	t.Parallel()
	return &sharedWork{te.Shared(t, te.Tasks{"old": "", "early": "", "late": ""}), t, time.Now().Add(-time.Hour)}
}

// do runs steps: "edit ID" changes a task, "code NAME" commits a file, and the rest are git's arguments.
func (w *sharedWork) do(steps string) {
	for step := range strings.SplitSeq(steps, "; ") {
		w.now = w.now.Add(time.Minute)
		date := w.now.Format(time.RFC3339)
		git := w.With("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
		switch args := strings.Fields(step); args[0] {
		case "edit":
			_, err := te.Update(w.t, te.Agent(w.Repo, "bot"), func(tx *engine.Tx) error {
				return tx.Amend(tx.Store.Graph().Get(args[1]), func(t *task.Task) { t.Priority = task.High })
			})
			te.Expect(w.t, err, "")
		case "code":
			git.Write(args[1], step)
			git.Commit(step)
		default:
			git.Git(args...)
		}
	}
}

func wantDiff(t *testing.T, r *testrepo.Repo, text, want string) {
	t.Helper()
	reply, err := history.Diff(t.Context(), te.Person(r), history.DiffRequest{Range: text})
	te.Expect(t, err, "")
	var ids []string
	for _, change := range reply.Data.Changes {
		ids = append(ids, change.ID)
	}
	if slices.Sort(ids); strings.Join(ids, " ") != want {
		t.Errorf("diff %s shows %v, want %q", text, ids, want)
	}
}

func TestDiffTellsBranchesOfOneNameApart(t *testing.T) {
	const (
		before  = "switch -c fix; edit old; code a; switch main; "
		after   = "switch -c fix; code a; edit old; switch main; "
		merged  = "merge --no-ff --no-edit fix; branch -D fix; "
		squash  = "merge --squash fix; commit -m Squashed; branch -D fix; "
		again   = "switch -c fix; edit early; code b; edit late"
		rebased = "; switch main; code c; switch fix; rebase main"
	)
	for name, c := range map[string]struct{ steps, want string }{
		"squashed, and the next one rebased": {after + squash + again + rebased, "early late"},
		"merged":                             {after + merged + again, "early late"},
		"merged by a fast-forward":           {after + "merge fix; branch -D fix; " + again, "early late"},
		"abandoned before any code":          {"switch -c fix; edit old; switch main; branch -D fix; " + again, "early late"},
		"changes only before the code":       {before + squash + "switch -c fix; edit early; code b" + rebased, "early"},
		"changes only after the code":        {before + squash + "switch -c fix; code b; edit late", "late"},
		"no changes after a squash":          {after + squash + "switch -c fix; code b", ""},
		"no changes after a merge":           {before + merged + "switch -c fix; code b", ""},
		"brought up to date before the code": {after + squash + "switch -c fix; edit early" + rebased + "; code b", "early"},
		"made again in place":                {after + "switch -C fix; edit early; code b", "early"},
		"reset to main":                      {after + "switch fix; reset --hard main; edit early; code b", "early"},
		"going on after a merge":             {after + "merge --no-ff --no-edit fix; switch fix; code b; edit late", "late"},
		"squashed by hand":                   {again + "; reset --soft main; commit -m All", "early late"},
		"squashed by hand with more code":    {"switch -c fix; code a; edit early; code b; reset --soft main; commit -m All; edit late", "early late"},
		"reworded":                           {again + "; commit --amend -m Reworded", "early late"},
		"renamed":                            {"switch -c wip; edit early; code b; branch -m fix; edit late", "early late"},
		"stacked":                            {"switch -c base; code z; " + strings.Replace(after, "main", "base", 1) + "branch -D fix; " + again, "early late"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "squashed, and the next one rebased" {
				testrepo.Long(t)
			}
			w := newSharedWork(t)
			w.do(c.steps)
			wantDiff(t, w.Repo, "", c.want)

			w.do("switch main")
			clone := w.Clone("--no-local")
			clone.Git("switch", "--detach", "origin/fix")
			wantDiff(t, clone, "origin/main", c.want)
			clone.Git("switch", "fix")
			wantDiff(t, clone, "", c.want)
		})
	}
}

func TestDiffHasTheChangesOfEveryoneOnABranch(t *testing.T) {
	testrepo.Long(t)
	w := newSharedWork(t)
	w.do("switch -c fix; edit early; code a; switch main")
	other := &sharedWork{w.Clone(), t, w.now}
	other.do("switch fix; edit late")
	wantDiff(t, other.Repo, "", "early late")
	wantDiff(t, w.Repo, "main..fix", "early late")
}

func TestDiffNeedsADefaultBranchToTellWhatWasMerged(t *testing.T) {
	w := newSharedWork(t)
	w.do("switch -c fix; branch -D main")
	_, err := history.Diff(t.Context(), te.Person(w.Repo), history.DiffRequest{})
	te.Expect(t, err, fault.NotFound)
}

func TestAChangeIsMadeThoughItsBranchCannotBeTraced(t *testing.T) {
	testrepo.Long(t)
	w := newSharedWork(t)
	w.do("switch -c fix")
	log := filepath.Join(w.Dir, ".git", "logs", "refs", "heads", "fix")
	if err := errors.Join(os.Remove(log), os.Mkdir(log, 0o755)); err != nil {
		t.Fatal(err)
	}
	w.do("edit early")
	if err := os.Remove(log); err != nil {
		t.Fatal(err)
	}
	wantDiff(t, w.Repo, "", "early")
}

func TestAnAgentsUndoStopsWhereItsBranchBegan(t *testing.T) {
	w := newSharedWork(t)
	w.do("switch -c fix; edit old; switch main; branch -D fix; switch -c fix; edit early")
	for _, want := range []fault.Code{"", fault.NotFound} {
		_, err := history.Undo(t.Context(), te.Agent(w.Repo, "bot"), history.UndoRequest{})
		te.Expect(t, err, want)
	}
}

func TestACodeCommitStandsForTheBacklogWhenItWasMade(t *testing.T) {
	// add commits a task to the backlog from a clone whose clock shows a time.
	add := func(w *sharedWork, id string, at time.Time) {
		date := at.Format(time.RFC3339)
		w.Git("switch", "tasks")
		w.Write(task.NewPath("", id, ""), "# "+id+"\n")
		w.With("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Commit("Add " + id)
		w.Git("switch", "-")
	}
	for name, steps := range map[string]func(w *sharedWork){
		"a slow clock": func(w *sharedWork) {
			w.do("code a; tag v1")
			add(w, "unwanted", w.now.Add(time.Minute))
			add(w, "slow", w.now.Add(-time.Minute))
		},
		"the code's clock is fast": func(w *sharedWork) {
			w.do("code a; tag v1; edit late")
		},
		"a rebase": func(w *sharedWork) {
			w.do("switch -c fix; code a")
			add(w, "unwanted", w.now.Add(time.Second))
			w.do("switch main; code b; rebase main fix; tag v1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSharedWork(t)
			w.now = time.Now().Add(time.Hour)
			add(w, "wanted", w.now)
			want := w.Git("rev-parse", "tasks")
			steps(w)
			reply, err := history.Diff(t.Context(), te.Person(w.Repo), history.DiffRequest{Range: "v1"})
			if te.Expect(t, err, ""); fmt.Sprint(reply.Data.From) != want {
				t.Errorf("v1 stands for %s, want %s of\n%s", reply.Data.From, want, w.Git("log", "--oneline", "tasks"))
			}
		})
	}
}
