package gitstore_test

import (
	"strings"
	"testing"
)

// Most commits are written without git, so each must be the very object that git would have made.
func TestACommitIsWhatGitWouldHaveMade(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, email, variable, date string }{
		{name: "Zoë 开发", email: "dev+tasks@example.com"},
		{name: "Dev Jr.", email: "dev@example.com"},
		{name: ` "Dev" <lead> `, email: "<dev@example.com>"},
		{name: "Latin \xe9", email: "dev@example.com"},
		{name: "Dev", email: "dev@example.com", variable: "GIT_AUTHOR_NAME=Reviewer"},
		{name: "Dev", email: "dev@example.com", variable: "GIT_AUTHOR_DATE=2020-02-03T04:05:06+0700", date: "1580677506 +0700"},
		{name: "Dev", email: "dev@example.com", variable: "TZ=Etc/UTC", date: "+0000"},
		{name: "Dev", email: "dev@example.com", variable: "TZ=XYZ-3", date: "+0300"},
	} {
		repo := seeded(t)
		repo.Git("config", "user.name", c.name)
		repo.Git("config", "user.email", c.email)
		if c.variable != "" {
			repo = repo.With(c.variable)
		}
		mustChild(t, repo, "apply", "a+ours")

		date := func(format string) string { return repo.Git("log", "-1", "--date=raw", "--format="+format) }
		byGit := repo.With("GIT_AUTHOR_DATE="+date("%ad"), "GIT_COMMITTER_DATE="+date("%cd")).
			Git("commit-tree", "HEAD^{tree}", "-p", "HEAD^", "-m", strings.TrimSpace(repo.Git("log", "-1", "--format=%B")))
		equal(t, c.name+" "+c.variable, repo.Git("cat-file", "commit", "HEAD"), repo.Git("cat-file", "commit", byGit))
		contains(t, date("%ad"), c.date)
	}
}
