package history_test

import (
	"testing"

	"gittasks/internal/engine"
	"gittasks/internal/ops/history"
	"gittasks/internal/task"
	te "gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

func TestTheLogSaysWhatIsUndoneAndWhere(t *testing.T) {
	t.Parallel()
	r := te.New(t, te.Tasks{"a": "", "b": ""})
	main := te.Person(r)
	edit := change(t, main, func(t *task.Task) { t.Priority = task.High })
	r.Git("branch", "work")
	undo := func(e engine.Engine, commit string) string {
		reply, err := history.Undo(t.Context(), e, history.UndoRequest{Commit: commit})
		te.Expect(t, err, "")
		return reply.Commit
	}
	entry := func(q history.LogRequest, commit string) history.LogEntry {
		reply, err := history.Log(t.Context(), main, q)
		for _, entry := range reply.Data {
			if entry.Commit == commit {
				return entry
			}
		}
		t.Fatalf("%+v lacks the commit (%v)", q, err)
		return history.LogEntry{}
	}
	all := history.LogRequest{AllBranches: true}
	there := undo(main.OnTag("work"), edit)
	if here, other := entry(all, edit), entry(all, there); here.UndoneBy != "" || here.Branch != "main" || other.Branch != "work" {
		t.Errorf("after an undo on another branch: %+v and %+v", here, other)
	}
	here := undo(engine.Engine{Dir: r.Dir, Caller: engine.Caller{Name: "another"}}, edit)
	for _, q := range []history.LogRequest{{}, {Task: "a"}, {Cursor: here}, {Agent: entry(all, edit).By()}} {
		if got := entry(q, edit).UndoneBy; got != here {
			t.Errorf("%+v says that %q undid it", q, got)
		}
	}
	if undo(main, here); entry(all, edit).UndoneBy != "" {
		t.Error("a change that was redone is still marked as undone")
	}
	if got := entry(history.LogRequest{Task: "a"}, r.Git("rev-parse", edit+"^")); got.OtherChanges == 0 {
		t.Errorf("the commit that added both tasks is %+v", got)
	}
}

func TestCodeIsFoundWhereverTheWorkIs(t *testing.T) {
	t.Parallel()
	for name, repo := range map[string]func(testing.TB, te.Tasks) *testrepo.Repo{"default": te.New, "shared": te.Shared} {
		r := repo(t, te.Tasks{"here": "", "there": ""})
		r.Write("older.txt", "Before either\n")
		r.Commit("Older")
		for id, place := range map[string]*testrepo.Repo{"here": r, "there": r.Worktree("work")} {
			_, err := te.Update(t, te.Agent(place, "worker"), te.Step(id, engine.Action{Force: true}, task.Step{To: task.InProgress}))
			te.Expect(t, err, "")
			place.Write(id+".txt", "Code\n")
			place.Commit("Code for " + id)
		}
		for id, branch := range map[string]string{"here": "", "there": "work"} {
			code, err := history.CodeOf(t.Context(), te.Person(r), history.CodeRequest{Ref: id, MaxFiles: 9})
			if files := code.Data.Files; err != nil || len(files) != 1 || files[0].Path != id+".txt" || files[0].Text.New != "Code" || len(code.Data.Commits) != 1 {
				t.Errorf("%s: the code of %s is %+v (%v)", name, id, code.Data, err)
			}
			commits, err := history.CodeCommits(t.Context(), te.Person(r), id)
			if err != nil || len(commits.Data) != 1 || commits.Data[0].Branch != branch {
				t.Errorf("%s: the commits of %s are %+v (%v)", name, id, commits.Data, err)
			}
		}
	}
}
