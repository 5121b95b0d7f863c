package gitstore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestCachedAnswersSurviveDamageAndFollowReplacedCommits(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	must(t, os.MkdirAll(repo.Path(".git/tasks/cache"), 0o777))
	var commits []string
	for i := range 3 {
		repo.Write("notes/new.md", fmt.Sprint(i))
		repo.Commit("Edit")
		commits = append(commits, repo.Git("rev-parse", "HEAD"))
	}
	check := func(base string) {
		t.Helper()
		store := open(t, repo)
		want, err := store.Changes(t.Context(), commits[0], commits[2], "notes")
		must(t, err)
		got, err := store.CachedChanges(t.Context(), commits[0], commits[2], "notes")
		must(t, err)
		equal(t, "changes", fmt.Sprint(got), fmt.Sprint(want))
		found, err := store.CachedMergeBase(t.Context(), commits[1], commits[2])
		must(t, err)
		equal(t, "merge base", found, base)
	}
	check(commits[1])
	check(commits[1])
	files, _ := filepath.Glob(repo.Path(".git/tasks/cache/answer-*"))
	equal(t, "something is cached", len(files) > 0, true)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		data[len(data)-20]++
		must(t, os.WriteFile(file, data, 0o666))
	}
	check(commits[1])
	repo.Git("replace", "--graft", commits[2], commits[0])
	check(commits[0])
}
