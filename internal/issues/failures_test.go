package issues_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/issues"
	"gittasks/internal/issues/link"
	"gittasks/internal/task"
	"gittasks/internal/testengine"
	"gittasks/internal/testrepo"
)

func writes(requests []string) []string {
	return slices.DeleteFunc(requests, func(r string) bool { return strings.HasPrefix(r, "GET ") })
}

// The site carries out each write in turn, and the connection then drops before the answer.
func TestARunThatIsCutOffLeavesNoDuplicate(t *testing.T) {
	for _, login := range []string{"dev", "ci[bot]"}[:testrepo.Size(1, 2)] {
		w := onGitHub(t)
		c := w.clone(login)
		c.comment("one", "The first.")
		c.comment("one", "The second.")
		c.amend("two", func(t *task.Task) { t.Status = task.Cancelled })
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
			if r.Method != http.MethodGet {
				api.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			api.ServeHTTP(rw, r)
		})
		failures := 0
		for _, err := c.tryPush("one", "two"); err != nil && failures < 10; _, err = c.tryPush("one", "two") {
			testengine.Expect(t, err, fault.Provider)
			failures++
		}
		same(t, []any{failures, len(w.all("all")), w.said(1), w.issue(2).Closed()}, []any{5, 2, []string{"The first.", "The second."}, true})
		same(t, []any{len(c.comments("one")), c.inbox()}, []any{2, []link.Part(nil)})
		c.settled()
	}
}

func TestAnEditAfterACutOffPushIsSent(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	w.open("dev", "Task one", testengine.Spec+"\n\n<!-- git-tasks task one -->")
	c.amend("one", func(t *task.Task) { t.Title = "A later title" })
	c.push("one")
	same(t, []any{len(w.all("all")), w.issue(1).Title, len(c.comments("one"))}, []any{1, "A later title", 0})
}

// Each clone's write is held until the other's has come, so both have seen a site without it.
func TestOfTwoCopiesTheEarlierStays(t *testing.T) {
	w := onGitHub(t)
	a := w.clone("owner")
	a.comment("one", "Once.")
	exchange(t, w, a)
	both := []*clone{a, w.clone("dev")}
	var issuesPosted, commentsPosted sync.WaitGroup
	issuesPosted.Add(2)
	commentsPosted.Add(2)
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		if meeting := map[bool]*sync.WaitGroup{true: &issuesPosted, false: &commentsPosted}[strings.HasSuffix(r.URL.Path, "/issues")]; r.Method == http.MethodPost {
			meeting.Done()
			meeting.Wait()
		}
		api.ServeHTTP(rw, r)
	})
	atOnce(t, both, func(c *clone) (reply, error) { return c.tryPush("one") })
	same(t, []any{w.issue(1).Closed(), w.said(1), w.issue(2).Closed()}, []any{false, []string{"Once."}, true})
	exchange(t, w, both...)
	a.settled()
	same(t, a.count(), 2)
}

func TestARunDoesNotTakeBackALaterOne(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	c.push("one")
	other := *c
	var begun atomic.Bool
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		api.ServeHTTP(rw, r)
		// That this commits also shows that the first run does not hold the lock while it waits for the site.
		if strings.HasSuffix(r.URL.Path, "/issues/1") && !begun.Swap(true) {
			w.edit("owner", 1, object{"title": "The latest"})
			other.sync()
		}
	})
	warns(t, c.sync(), "left for the next run")
	same(t, c.show("one").Title, "The latest")
}

func TestRateLimits(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	refuseWith := func(refusals ...func(http.ResponseWriter)) {
		c.paused = nil
		w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
			if r.Method != http.MethodPost || len(refusals) == 0 {
				api.ServeHTTP(rw, r)
				return
			}
			refusals[0](rw)
			refusals = refusals[1:]
		})
	}
	exhausted := func(wait time.Duration) func(http.ResponseWriter) {
		return func(rw http.ResponseWriter) {
			now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
			rw.Header().Set("Date", now.Format(http.TimeFormat))
			rw.Header().Set("X-RateLimit-Remaining", "0")
			rw.Header().Set("X-RateLimit-Reset", fmt.Sprint(now.Add(wait).Unix()))
			rw.WriteHeader(http.StatusForbidden)
		}
	}
	refuseWith(
		func(rw http.ResponseWriter) {
			http.Error(rw, `{"message":"You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		},
		func(rw http.ResponseWriter) {
			rw.Header().Set("Retry-After", "7")
			rw.WriteHeader(http.StatusTooManyRequests)
		},
		exhausted(20*time.Second),
	)
	c.push("one")
	same(t, c.paused, []time.Duration{time.Minute, 7 * time.Second, 21 * time.Second})

	refuseWith(exhausted(time.Hour))
	_, err := c.tryPush("two")
	testengine.Expect(t, err, fault.Limit)
	same(t, []int{len(c.paused), len(w.all("all"))}, []int{0, 1})

	refuseWith(func(rw http.ResponseWriter) {
		http.Error(rw, `{"message":"Resource not accessible"}`, http.StatusForbidden)
	})
	refused := c.push("two")
	warns(t, refused, "403 Resource not accessible")
	same(t, refused.Data.Failed, 1)
}

func TestIssuesThatAreDeletedMovedOrRenamed(t *testing.T) {
	testrepo.Long(t)
	w := onGitHub(t)
	c := w.clone("dev")
	c.push("one", "two")
	w.open("owner", "A third", "")
	c.pull()
	w.github.Remove(1, http.StatusGone)
	w.github.Remove(2, http.StatusMovedPermanently)
	w.github.Rename("store")
	w.name = "owner/store"
	c.amend("one", func(t *task.Task) { t.Title = "Still here" })
	synced := c.sync()
	warns(t, synced, "#1 was deleted")
	warns(t, synced, "#2 was moved")
	c.settled()
	same(t, c.count(), 3)

	c.push("one")
	same(t, w.issue(4).Title, "Still here")
	_, err := testengine.Update(t, c.e, func(tx *engine.Tx) error {
		n, _ := tx.Find("#3")
		return tx.Remove(n.Meta)
	})
	check(t, err)
	c.settled()
	same(t, []any{c.count(), w.issue(3).Closed()}, []any{2, false})
}

func TestWhoIsAnOutsiderOnGitHub(t *testing.T) {
	w := onGitHub(t)
	for _, login := range []string{"owner", "dev", "triager"} {
		w.open(login, "By "+login, "")
	}
	w.open("ci[bot]", "An app repeats an outsider", "<!-- git-tasks task two -->")
	same(t, w.clone("dev").pull().Data.Waiting, 2)
	pulled := w.clone("visitor").pull()
	warns(t, pulled, "cannot see who has write access")
	same(t, pulled.Data.Waiting, 3)
}

func TestTheRulesOfTheStoreDoNotStopARun(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	c.amend("two", func(t *task.Task) { t.Parent = "one" })
	c.push("one", "two")
	_, err := testengine.Update(t, testengine.Agent(c.Repo, "codex"), testengine.Step("two", engine.Action{}, task.Step{To: task.InProgress}))
	check(t, err)
	c.e = testengine.Agent(c.Repo, "claude")
	w.edit("owner", 1, object{"state": "closed"})
	w.edit("owner", 2, object{"body": "No objective."})
	warns(t, c.sync(), "subtasks are active")
	same(t, []any{c.show("two").Spec, w.issue(1).Closed()}, []any{"No objective.", true})
	w.edit("owner", 2, object{"state": "closed", "state_reason": "not_planned"})
	c.sync()
	same(t, []task.Status{c.show("one").Status, c.show("two").Status}, []task.Status{task.Completed, task.Cancelled})
}

func TestAnIssueStaysOpenUntilTheWorkIsMerged(t *testing.T) {
	testrepo.Long(t)
	for _, shared := range []bool{false, true} {
		w := onGitHub(t)
		w.shared = shared
		c := w.clone("dev")
		c.push("one")
		c.Git("switch", "-qc", "work")
		_, err := testengine.Update(t, c.e, testengine.Step("one", engine.Action{}, task.Step{To: task.Completed}))
		check(t, err)
		c.sync()
		same(t, w.issue(1).Closed(), false)
		c.Git("switch", "-q", "main")
		c.Git("merge", "-q", "work")
		c.Git("push", "-q", "origin", "main")
		c.sync()
		same(t, w.issue(1).Closed(), true)
	}
}

func TestAnIssueOfAnotherBranchsTaskIsNotPulled(t *testing.T) {
	w := onGitHub(t)
	w.open("owner", "Elsewhere", "<!-- git-tasks task k3f9x2m -->")
	c := w.clone("dev")
	warns(t, c.pull(), "not on this branch")
	same(t, c.count(), 2)
	c.must(c.bridge.Pull(t.Context(), c.e, issues.PullRequest{Numbers: []string{"1"}}))
	same(t, c.count(), 3)
}

func TestASecretIsNotPublished(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	c.push("one")
	for _, id := range []string{"one", "two"} {
		c.Write(".tasks/"+id+".md", c.Read(".tasks/"+id+".md")+"\nghp_"+strings.Repeat("aB3d", 9)+"\n")
	}
	w.github.Requests()
	warns(t, c.sync(), "looks like a GitHub token")
	_, err := c.tryPush("two")
	testengine.Expect(t, err, fault.Invalid)
	same(t, writes(w.github.Requests()), nil)
}

func TestASecretOnTheSiteIsNotCommitted(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	token := "ghp_" + strings.Repeat("aB3d", 9)
	c.push("one")
	w.edit("dev", 1, object{"body": "Use " + token})
	w.open("dev", "Leaked", token)
	w.say("dev", w.open("dev", "Harmless", "Nothing here."), token)
	w.github.Requests()
	warns(t, c.pull(), "a comment on #3 holds what looks like a GitHub token")
	warns(t, c.sync(), "of #1 holds what looks like a GitHub token")
	same(t, []any{c.holds(token), c.count(), len(writes(w.github.Requests()))}, []any{false, 3, 0})

	w.edit("dev", 2, object{"body": "Revoked."})
	c.pull()
	same(t, []any{c.holds(token), c.show("#2").Spec}, []any{false, "Revoked."})
	c.e.Caller.AllowsSecrets = true
	c.pull()
	same(t, []any{c.show("one").Spec, c.comments("#3")}, []any{"Use " + token, []string{token}})
}

func TestADamagedLinkLosesNothing(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	c.comment("one", "Once.")
	c.push("one")
	for _, file := range strings.Fields(c.Git("ls-files", link.Dir)) {
		c.Write(file, "<<<<<<<")
	}
	c.Commit("Damage the link")
	warns(t, c.pull(), "cannot be read")
	c.settled()
	same(t, []any{c.count(), w.said(1), c.comments("one")}, []any{2, []string{"Once."}, []string{"Once."}})
}

func TestATokenGoesOnlyToItsOwnHost(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	var strayed, signedIn atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	w.open("owner", "One", "")
	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Header.Get("Authorization") != "" {
			signedIn.Add(1)
		}
		if strings.HasSuffix(r.URL.Path, "/issues") && r.URL.Query().Get("page") == "" {
			rw.Header().Set("Link", "<"+other.URL+`/issues?page=2>; rel="next"`)
		}
		api.ServeHTTP(rw, r)
	})
	env := map[string]string{"GH_TOKEN": "dev", "GITHUB_TOKEN": "dev", "GH_ENTERPRISE_TOKEN": "dev", "GH_HOST": other.URL, "GITEA_TOKEN": "dev"}
	c.bridge.Getenv = func(name string) string { return env[name] }
	c.Write(".env", "GH_HOST="+w.root+"\n")
	_, err := c.trySync()
	testengine.Expect(t, err, fault.Unauthorized)
	same(t, signedIn.Load(), 0)

	c.Write(".git/logins", strings.Replace(w.root, "://", "://x:dev@", 1)+"\n")
	c.Git("config", "credential.helper", "store --file=.git/logins")
	same(t, len(c.pull().Data.Changed), 1)

	w.github.Intercept(func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		if strings.Contains(r.URL.Path, "/repos/") {
			http.Redirect(rw, r, other.URL+"/api/v3/repositories/1", http.StatusMovedPermanently)
		} else {
			api.ServeHTTP(rw, r)
		}
	})
	_, err = c.trySync()
	testengine.Expect(t, err, fault.Provider)
	same(t, strayed.Load(), 0)
}
