package history_test

import (
	"testing"
	"time"

	"gittasks/internal/ops/history"
	te "gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

func TestOnlyWorkCountsAsFinishedThisWeek(t *testing.T) {
	t.Parallel()
	const week = 7 * 24 * time.Hour
	old := time.Now().Add(-2 * week).Format(time.RFC3339)
	r := testrepo.New(t)
	commit := func(r *testrepo.Repo, message string, frontByPath map[string]string) {
		for path, front := range frontByPath {
			r.Write(".tasks/"+path+".md", "---\n"+front+"\n---\n# A task\n")
		}
		r.Commit(message)
	}
	const done, open = "status: completed", "status: pending"
	commit(r.With("GIT_COMMITTER_DATE="+old), "before", map[string]string{"a": open, "b": done, "other/c": done, "other/d": open})
	r.Git("mv", ".tasks/other/c.md", ".tasks/c.md")
	commit(r, "work", map[string]string{"a": done, "other/d": done})
	commit(r, "tasks: import\n\nTask-Action: import", map[string]string{"e": done, "f": done, "g": open})
	commit(r, "later work", map[string]string{"f": done + "\npriority: high", "g": done})
	commit(r, "a squash", map[string]string{"h": done, "i": done + "\naliases: ['7']"})

	reply, err := history.FinishedWithin(t.Context(), te.Person(r), week)
	if want := (history.Finished{Done: 3, Arrived: 3}); err != nil || reply.Data != want { // a, g and h; e, f and i
		t.Errorf("got %+v, want %+v (%v)", reply.Data, want, err)
	}
}
