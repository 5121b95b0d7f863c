package main_test

import (
	"fmt"
	"testing"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// The store is large enough to be watched. Nothing waits between a change and the call that must see it.
func TestARunningServerSeesEachEditAndCheckoutAtOnce(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	for i := range 300 {
		repo.Write(fmt.Sprintf(".tasks/t%d.md", i), "# On main\n")
	}
	repo.Commit("Plan")
	repo.Git("switch", "-qc", "other")
	repo.Write(".tasks/t0.md", "# On other\n")
	repo.Commit("Plan")
	repo.Git("switch", "-q", "main")
	server := repo.Serve("--no-auth")
	clients := []*testmcp.Client{testmcp.Stdio(t, repo, testmcp.Options{}), testmcp.HTTP(t, server, "", testmcp.Options{})}
	wantFirst := func(title string) {
		t.Helper()
		for i, client := range clients {
			if got := testmcp.Must[[]testrepo.Task](client, "task_list", testmcp.Args{"limit": 1}).Data[0].Title; got != title {
				t.Fatalf("client %d got %q, not %q", i, got, title)
			}
		}
	}
	wantFirst("On main")
	wantFirst("On main")
	repo.Git("switch", "-q", "other")
	wantFirst("On other")
	for _, title := range []string{"By hand 1", "By hand 2"} {
		repo.Write(".tasks/t0.md", "# "+title+"\n")
		wantFirst(title)
	}
	testmcp.Must[any](clients[0], "task_update", testmcp.Args{"task_id": "t0", "title": "By a tool"})
	wantFirst("By a tool")
	repo.Git("switch", "-q", "main")
	wantFirst("On main")
}
