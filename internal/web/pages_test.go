package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gittasks/internal/testengine"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
)

func titles(page string) (found []string) {
	for _, match := range regexp.MustCompile(`class="row-title" id="title-[^>]*>([^<]*)`).FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheTreeFiltersOpensAndPages(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	write := func(id, title, front string) {
		repo.Write(".tasks/"+id+".md", "---\n"+front+"\n---\n# "+title+"\n\nAbout "+id+"-thing.\n")
	}
	write("a", "Parent", "status: pending")
	write("b", "Child", "parent: a")
	write("c", "Stuck", "parent: b\nstatus: blocked")
	write("d", "Over", "status: done")
	write("e", "After", "depends_on: [c]")
	for i := range 230 {
		write(fmt.Sprintf("many/m%03d", i), "One of many", "status: pending")
	}
	c := stranger(t, repo.Serve("--no-auth"))
	for query, want := range map[string]string{
		"":                              "Stuck Parent After",
		"open=a":                        "Stuck Parent Child After",
		"open=a&open=b&open=_finished":  "Stuck Parent Child Stuck After Over",
		"q=c-thing":                     "Parent Child Stuck",
		"q=c-thing&closed=b":            "Parent Child",
		"status=completed":              "Over",
		"status=completed&q=c-thing":    "",
		"view=board&status=blocked":     "Stuck",
		"view=graph":                    "Stuck After",
		"status=blocked&status=pending": "Parent Child Stuck After",
	} {
		if got := strings.Join(titles(c.page("/tasks?"+query)), " "); got != want {
			t.Errorf("?%s shows %q, want %q", query, got, want)
		}
	}
	for query, want := range map[string]int{"": 100, "more=_active": 200, "more=_active&more=_active": 230, "q=many": 100, "view=board": 25} {
		if got := len(titles(c.page("/tasks?tag=many&" + query))); got != want {
			t.Errorf("?%s shows %d tasks, want %d", query, got, want)
		}
	}
	for _, path := range []string{"/tasks?tag=nowhere", "/task/nothing", "/tasks?view=other", "/nothing", "/assets/nothing.js"} {
		if got := c.get(path); got.status != http.StatusNotFound || !strings.Contains(got.body, "Go to Home") {
			t.Errorf("%s answered %d", path, got.status)
		}
	}
}

func TestPagesOfARepositoryWithNoCommit(t *testing.T) {
	t.Parallel()
	c := stranger(t, testrepo.Unborn(t).Serve("--no-auth"))
	for _, path := range []string{"/", "/tasks", "/tasks?view=burn-up", "/docs", "/docs?edit=1", "/review", "/audit", "/todos", "/design", "/admin"} {
		c.page(path)
	}
	c.page("/task/"+c.must("/tasks/create", "tag", "main", "title", "The first").Task, "The first")
}

func TestFormsObeyTheRules(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	id := repo.Add("Shared", "--spec", testmcp.Spec, "--label", "old")
	c := stranger(t, repo.With("GIT_TASKS_AGENT=from-the-shell").Serve("--no-auth"))

	repo.Tasks("edit", id, "--title", "Renamed meanwhile", "--add-label", "theirs")
	c.must("/tasks/edit", "task_id", id, "title", "Shared", "seen_title", "Shared", "closure", "Mine", "labels", "mine", "seen_labels", "old")
	if got := repo.Show(id); got.Title != "Renamed meanwhile" || got.Closure != "Mine" || !slices.Equal(got.Labels, []string{"theirs", "mine"}) {
		t.Errorf("an edit of other fields gave %+v", got)
	}
	if trailers := repo.Git("log", "-1", "--format=%B"); !strings.Contains(trailers, "Task-Agent: "+testrepo.UserName) {
		t.Errorf("the commit is not the person's:\n%s", trailers)
	}
	if o := c.post("/tasks/tick", "task_id", id, "check", "1", "text", "What it said before"); o.Error.Code != "CONFLICT" {
		t.Errorf("ticking a criterion that has changed gave %+v", o)
	}

	work := repo.Worktree("work").With("GIT_TASKS_AGENT=worker")
	work.Tasks("start", id)
	if o := c.post("/tasks/status", "task_id", id, "status", "deferred"); o.Error.Code != "CLAIMED" {
		t.Errorf("moving another's task gave %+v", o)
	}
	c.page("/tasks?status=in_progress", "worker on work")
	c.must("/tasks/release", "task_id", id, "force", "true")

	only := testrepo.JSON[testrepo.Task](work, "add", "Only on the branch", "--spec", testmcp.Spec)
	work.Tasks("start", only.Data.ID)
	c.page("/", `href="/task/`+only.Data.ID+`?tag=work"`, "Only on the branch")
	c.page("/task/"+only.Data.ID+"?at="+only.Commit, "does not have this task now")
	c.page("/review?tag=work", "Only on the branch")

	blocked := c.must("/tasks/status", "tag", "main", "task_id", id, "status", "blocked", "reason", "It needs a server")
	c.page("/audit?task="+id, "<del>Pending</del> → <ins>Blocked</ins>", "It needs a server")
	c.must("/undo", "tag", "main", "commit", blocked.Commit)
	if got := repo.Show(id).Status; got != "pending" {
		t.Errorf("after the undo it is %s", got)
	}

	c.must("/tags/create", "name", "aside")
	c.must("/tasks/edit", "tag", "aside", "task_id", ".", "spec", "The plan")
	c.must("/tasks/comment", "tag", "aside", "task_id", ".", "comment", "A remark")
	c.must("/tasks/comment", "tag", "aside", "task_id", ".", "comment", "A remark") // as after a lost reply
	if page := c.page("/docs?tag=aside", "The plan", "A remark"); strings.Count(page, "A remark") != 1 {
		t.Error("a comment that was sent twice is there twice")
	}
	c.must("/tags/status", "tag", "aside", "status", "archived", "reason", "It is no longer needed")
	if strings.Contains(c.page("/"), `id="tag-aside"`) {
		t.Error("an archived tag is listed")
	}
	c.page("/?kind=archived", "Restore aside")

	key := c.must("/agents/onboard", "name", "keyed").Key
	works := func(key string) bool { return testrepo.JSON[any](repo.With("GIT_TASKS_KEY="+key), "list").OK }
	next := c.must("/agents/reissue", "name", "keyed").Key
	if works(key) || !works(next) {
		t.Error("reissuing did not replace the key")
	}
	if c.must("/agents/revoke", "name", "keyed"); works(next) {
		t.Error("a revoked key works")
	}
	if status := repo.Git("status", "--porcelain"); status != "" {
		t.Errorf("git status shows %s", status)
	}
}

func TestChangesInAnyWorktreeEndTheWait(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	path := repo.Show(repo.Add("Watched")).Path
	c := stranger(t, repo.Serve("--no-auth"))
	// settled gives the version that has held for a moment.
	settled := func() string {
		for {
			version := c.get("/changes").body
			if time.Sleep(300 * time.Millisecond); c.get("/changes").body == version {
				return version
			}
		}
	}
	var work *testrepo.Repo
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"a new worktree", func() { work = repo.Worktree("deep/work") }},
		{"an edit there", func() { work.Write(path, "# Edited by hand\n") }},
		{"a checkout there", func() { work.Git("checkout", "-q", "--detach") }},
		{"a new key", func() { repo.Tasks("agent", "onboard", "worker") }},
		{"a pin", func() { repo.Tasks("tag", "use", "deep/work") }},
	} {
		before := settled()
		if step.do(); c.get("/changes?after="+before).body == before {
			t.Errorf("%s went unnoticed", step.name)
		}
	}
	before := settled()
	for _, path := range []string{"/", "/tasks?q=watched", "/tasks?view=burn-up"} {
		c.page(path)
	}
	if settled() != before {
		t.Error("reading pages counts as a change, so they would redraw for ever")
	}
}

func TestFetchBringsRemoteBranches(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	c := stranger(t, origin.Clone().Serve("--no-auth", "--fetch", "1s"))
	origin.Worktree("theirs").Add("Pushed by another")
	testrepo.Eventually(t, "the branch is fetched", func() bool {
		return strings.Contains(c.get("/tasks?tag=origin/theirs").body, "Pushed by another")
	})
	c.page("/?kind=remote", "origin/theirs")
	if page := c.page("/tasks?tag=origin/theirs", "Read-only"); strings.Contains(page, "data-ask") {
		t.Error("a remote branch offers to change a status")
	}
}

func TestAFormSentAgainChangesNothingEvenOnAnotherServer(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	id := repo.Add("Noted")
	first, second := signedIn(t, repo.Serve()), signedIn(t, repo.Serve())
	for path, form := range map[string][]string{"/tasks/create": {"title", "Once"}, "/tasks/comment": {"task_id", id, "comment", "Once"}} {
		answer := first.must(path, form...)
		if again := second.must(path, form...); again != answer || repo.Git("rev-parse", "HEAD") != answer.Commit {
			t.Errorf("%s answered %+v and then %+v", path, answer, again)
		}
	}
}

func TestARefusalSaysWhetherForceWouldHelp(t *testing.T) {
	t.Parallel()
	repo := testengine.New(t, testengine.Tasks{"held": "status: pending", "done": "status: completed"})
	repo.With("GIT_TASKS_AGENT=bot").Tasks("start", "held")
	c := signedIn(t, repo.Serve())
	for _, refused := range []struct {
		id, seen  string
		forceable bool
	}{{"held", "in_progress", true}, {"done", "pending", true}, {"absent", "pending", false}} {
		if got := c.post("/tasks/status", "task_id", refused.id, "seen_status", refused.seen, "status", "deferred"); got.OK || got.Forceable != refused.forceable {
			t.Errorf("%s: %+v", refused.id, got)
		}
	}
}

func TestACardShowsItsReasonWithoutMarkdown(t *testing.T) {
	t.Parallel()
	repo := testengine.New(t, testengine.Tasks{"a": "status: blocked\nreason: 'Is **`List<Row>`** in [the guide](https://example.com) & <b>safe</b>?'"})
	signedIn(t, repo.Serve()).page("/tasks?view=board", ">Blocked: Is List&lt;Row&gt; in the guide &amp; &lt;b&gt;safe&lt;/b&gt;?<")
}
