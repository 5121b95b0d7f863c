package web_test

import (
	"context"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

// sessionFiles lists the stored sign-ins, of which there must be one or more.
func sessionFiles(t *testing.T, repo *testrepo.Repo) (names []string) {
	t.Helper()
	files, err := os.ReadDir(repo.Path(".git/tasks/sessions"))
	if len(files) == 0 {
		t.Fatalf("no sign-in is stored (%v)", err)
	}
	for _, file := range files {
		names = append(names, ".git/tasks/sessions/"+file.Name())
	}
	return names
}

// restart stops a server, and starts another at its address.
func restart(repo *testrepo.Repo, server *testrepo.Server, args ...string) *testrepo.Server {
	server.Stop()
	return repo.Start(append([]string{"serve", "--addr", strings.TrimPrefix(server.URL, "http://")}, args...)...)
}

func signingIn(t *testing.T, browser context.Context) {
	repo := newRepo(t)
	id, user := repo.Add("Send the invoice"), repo.Git("config", "user.name")
	server := repo.Serve("--allow-host", "tasks.example.com")
	b := newTab(t, browser, server)
	b.open(strings.TrimPrefix(server.Login, server.URL))
	b.fill("[name=name]", "lead"+kb.Tab+"lead"+kb.Enter)
	b.sees(".refusal", "not an email address") // and the link is not spent
	b.press(kb.End + "@example.com" + kb.Enter)
	b.sees("#you", "Signed in as lead")

	server = restart(repo, server)
	b.open("/task/" + id)
	b.fill("#comment-text", "By email")
	b.click("#comment .actions button")
	b.sees("#comments .entries b", "lead")
	if made := repo.Git("log", "-1", "--format=%an %ae, by %cn"); made != "lead lead@example.com, by "+user {
		t.Errorf("the commit is from %s", made)
	}

	b.click("#you")
	b.focuses("#rename [name=name]")
	b.press(kb.End + " reviewer" + kb.Enter)
	b.sees("#you", "Signed in as lead reviewer")

	file, past := sessionFiles(t, repo)[0], time.Now().Add(-time.Minute).Format(time.RFC3339)
	repo.Write(file, regexp.MustCompile(`"ends": "[^"]+"`).ReplaceAllString(repo.Read(file), `"ends": "`+past+`"`))
	head := repo.Git("rev-parse", "HEAD")
	b.fill("#comment-text", "Too late")
	b.click("#comment .actions button")
	b.sees("#comment .refusal", "signed out")
	if b.value("#comment-text") != "Too late" || repo.Git("rev-parse", "HEAD") != head {
		t.Error("after the sign-in had expired, the comment was lost or committed")
	}
	eval[any](b, `document.querySelector("#comment").reset()`)
	b.click("[action='/logout'] button")
	b.sees("h1", "Sign in")

	b.open(strings.TrimPrefix(server.Login, server.URL)) // Only this machine can reach the second server.
	b.sees("#you", "Signed in as "+user)
}

func TestChangesAreMadeByWhoeverSignedIn(t *testing.T) {
	t.Parallel()
	for mode, flag := range map[string]string{"default": "--no-hooks", "shared": "--shared"} {
		t.Run(mode, func(t *testing.T) {
			repo := testrepo.New(t)
			repo.Tasks("init", flag)
			id, user := repo.Add("Send the invoice", "--spec", testmcp.Spec), repo.Git("config", "user.name")
			c := signedIn(t, repo.Serve())
			authorOf := func(commit string) string { return repo.Git("log", "-1", "--format=%an <%ae>", commit) }

			c.must("/name", "name", "dev")
			if mode == "default" {
				path := repo.Show(id).Path
				repo.Write(path, repo.Read(path)+"\nAdded by hand.\n")
			}
			started := c.must("/tasks/status", "task_id", id, "status", "in_progress").Commit
			if author, claim := authorOf(started), repo.Show(id).Claim; author != "dev <git-tasks@localhost>" || claim.Owner != "dev" {
				t.Errorf("%s made the claim %+v", author, claim)
			}
			if author := authorOf(started + "^"); !strings.HasPrefix(author, user+" <") {
				t.Errorf("the commit before is from %s", author)
			}

			c.must("/name", "name", "reviewer", "email", "reviewer@example.com")
			if o := c.post("/tasks/status", "task_id", id, "status", "cancelled"); o.Error.Code != "CLAIMED" {
				t.Errorf("ending another person's claim gave %+v", o)
			}
			c.must("/tags/create", "name", "billing", "branch", "on")
			if author := authorOf(c.must("/tasks/create", "tag", "billing", "title", "Not checked out").Commit); author != "reviewer <reviewer@example.com>" {
				t.Errorf("the commit on another tag is from %s", author)
			}
		})
	}
}

func TestAReadOnlySignInCannotWrite(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	server := repo.Serve("--read-only")
	c := signedIn(t, server)
	server = restart(repo, server, "--read-only")
	c.page("/")
	restart(repo, server)
	if got := c.get("/"); got.status != http.StatusSeeOther {
		t.Errorf("a server that takes changes answered %d", got.status)
	}
}
