package main_test

import (
	"testing"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

func TestEveryToolWorksOnASharedBacklog(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	repo := testrepo.New(t)
	repo.Tasks("init", "--shared")
	code := repo.Git("rev-parse", "main")
	// Some of the calls need hand edits, which are made in a worktree of the backlog.
	backlog := testrepo.At(t, testrepo.TempDir(t))
	repo.Git("worktree", "add", "-q", backlog.Dir, "tasks")
	client := testmcp.Stdio(t, repo, testmcp.Options{Protocol: testmcp.Legacy}, "--tools", "all")
	useEveryTool(t, backlog, func(tool string, args testmcp.Args) string {
		text, failed := client.Raw(tool, args)
		if failed {
			t.Fatalf("%s: %s", tool, text)
		}
		return text
	})
	sameValue(t, "the code branch", repo.Git("rev-parse", "main"), code)
	sameValue(t, "git status", repo.Git("status", "--porcelain"), "")
	repo.Tasks("check")
}
