package store

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"gittasks/gitstore"
	"gittasks/internal/task"
	"gittasks/internal/testrepo"
	"gittasks/internal/warm"
)

// A small store is scanned on every call, and a large one is watched where the system allows.
func TestAServerReusesItsSnapshotOnlyWhileTheFilesAreTheSame(t *testing.T) {
	t.Parallel()
	for _, tasks := range []int{3, 300} {
		r := testrepo.New(t)
		r.Write(".tasks/later.md", "---\nstatus: deferred\nuntil: 2030-01-02\n---\n# Later\n")
		commitTasks(r, 0, tasks, "main")
		r.Git("switch", "-qc", "other")
		commitTasks(r, 1, 3, "else")
		r.Git("switch", "-q", "main")
		server, release := warm.With(t.Context())
		defer release()
		load := func(ctx context.Context) *Snapshot {
			repo := must(gitstore.Open(ctx, r.Dir))
			t.Cleanup(repo.Close)
			return must(Load(ctx, repo, must(repo.Head(ctx))))
		}
		describe := func(ctx context.Context, day string) string {
			s := load(ctx).On(day)
			changed, matches := must(s.LastChanged(ctx)), must(s.Search(ctx, "word"))
			var text strings.Builder
			fmt.Fprintln(&text, s.Config.Name, s.Lists(), s.Problems(), s.Warnings, s.Graph().Reaches)
			for n := range s.Graph().Ordered() {
				fmt.Fprintln(&text, n.ID, n.Title, n.Status, changed.Of(n.ID), matches(n))
			}
			// What one call does to its snapshot must not reach another.
			s.SetReaches(task.Reaches{"x": task.Elsewhere})
			s.Warnings = append(s.Warnings, "mine")
			must(s.With(ctx, ".tasks/staged.md", []byte("# Staged\n"))).Graph()
			return text.String()
		}
		for i, change := range []func(){
			func() {},
			func() { r.Write(".tasks/t01.md", "# word1") }, // the same size as before
			func() { r.Write(".tasks/t01.md", "# WORD2") }, // and perhaps in the same tick
			func() { r.Write(".tasks/_comments/t02/1.md", "word") },
			func() { r.Write(".tasks/config.yml", "name: first\n"); r.Write(".tasks/ui/README.md", "# UI\n") },
			func() { r.Commit("Plan"); r.Git("switch", "-q", "other") },
		} {
			if i%2 == 1 {
				testrepo.Eventually(t, "the graph is reused", func() bool {
					first := load(server).Graph()
					return load(server).Graph() == first
				})
			}
			change()
			var calls sync.WaitGroup
			for _, day := range []string{"2030-01-01", "2030-01-02", "2030-01-02"} {
				calls.Go(func() {
					if got, want := describe(server, day), describe(t.Context(), day); got != want {
						t.Errorf("with %d tasks, after change %d, the server has\n%.400s\nand not\n%.400s", tasks, i, got, want)
					}
				})
			}
			calls.Wait()
		}
	}
}
