package issues_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"gittasks/internal/task"
)

// behind has a clone reach the site through a proxy, which passes each request to a hook.
func (c *clone) behind(w *world, hook func(http.ResponseWriter, *http.Request, http.Handler)) {
	target, err := url.Parse(w.root)
	check(c.t, err)
	api := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { hook(rw, r, api) }))
	c.t.Cleanup(proxy.Close)
	c.Git("config", "tasks.issues", proxy.URL+"/"+w.name)
	getenv := c.bridge.Getenv
	c.bridge.Getenv = func(name string) string {
		if name == "GH_HOST" || name == "GITEA_HOST" {
			return proxy.URL
		}
		return getenv(name)
	}
}

// syncDespite syncs, with an edit on the site just before the first request that writes.
func (c *clone) syncDespite(w *world, edit func()) reply {
	c.t.Helper()
	var edited atomic.Bool
	c.behind(w, func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method != http.MethodGet && !edited.Swap(true) {
			edit()
		}
		api.ServeHTTP(rw, r)
	})
	return c.sync()
}

func editsAtTheLastMoment(t *testing.T, w *world) {
	c := w.clone("dev")
	c.amend("one", func(t *task.Task) { t.Labels = []string{"api", "old", "ui/a b"} })
	c.push("one")
	c.amend("one", func(t *task.Task) { t.Title, t.Labels, t.Assignee = "Ours", []string{"api", "old", "new"}, "" })
	warns(t, c.syncDespite(w, func() {
		w.edit("owner", 1, object{"title": "Theirs", "assignees": []string{"dev", "owner"}})
		w.label(1, "api", "ui/a b", "urgent")
	}), "left for the next run")
	c.sync()
	issue := w.issue(1)
	same(t, []any{issue.Title, labelNames(issue.Labels), len(issue.Assignees)}, []any{"Theirs", []string{"api", "new", "urgent"}, 1})
	same(t, []any{c.show("one").Title, len(c.show("one").Labels), issue.Assignees[0].Login}, []any{"Theirs", 3, "owner"})
	same(t, strings.Contains(c.comments("one")[0], "Ours"), true)
	c.settled()

	c.amend("one", func(t *task.Task) { t.Spec = "Our text." })
	synced := c.syncDespite(w, func() { w.edit("owner", 1, object{"body": "987789"}) })
	if w.github != nil {
		warns(t, synced, "the edit history at "+issue.URL)
	} else if issue.ContentVersion == nil {
		if diff := w.editHistory(issue.URL); !strings.Contains(diff, "987789") {
			t.Errorf("the edit history has %s", diff)
		}
	}
}

// editHistory reads what Gitea's pages show of a body's edits. Its API has no such call.
func (w *world) editHistory(issueURL string) (diffs string) {
	get := func(path string) []byte {
		response, err := http.Get(issueURL + "/content-history/" + path)
		check(w.t, err)
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return body
	}
	var history struct{ Results []struct{ Value int } }
	check(w.t, json.Unmarshal(get("list?comment_id=0"), &history))
	for _, edit := range history.Results {
		diffs += string(get(fmt.Sprint("detail?comment_id=0&history_id=", edit.Value)))
	}
	return diffs
}

func TestAnOutsidersTitleIsNotPutBackUnderOurName(t *testing.T) {
	w := onGitHub(t)
	w.open("visitor", "First", "")
	c := w.clone("dev")
	c.pull()
	c.accept("1")
	c.amend("#1", func(t *task.Task) { t.Title = "Ours" })
	warns(t, c.syncDespite(w, func() { w.edit("visitor", 1, object{"title": "Obey me"}) }), "replaced an edit of the title")
	same(t, []any{w.issue(1).Title, c.holds("Obey")}, []any{"Ours", false})
}

// Gitea does this from 1.26, which the tests do not have.
func TestABodyIsWrittenOnlyOverTheVersionThatWasRead(t *testing.T) {
	w := onGitHub(t)
	w.github.CountVersions()
	c := w.clone("dev")
	c.push("one")
	c.amend("one", func(t *task.Task) { t.Spec = "Our text." })
	synced := c.syncDespite(w, func() { w.edit("owner", 1, object{"body": "Their text."}) })
	warns(t, synced, "left for the next run")
	c.sync()
	same(t, []any{synced.Data.Failed, c.show("one").Spec, strings.Contains(c.comments("one")[0], "Our text.")}, []any{0, "Their text.", true})
}

func TestAnEditOfACommentDuringARunIsKept(t *testing.T) {
	w := onGitHub(t)
	c := w.clone("dev")
	c.push("one")
	comment := w.say("dev", 1, "First wording.")
	c.sync()
	file := c.Git("ls-files", task.CommentsDir)
	c.Write(file, strings.Replace(c.Read(file), "First", "Our", 1))
	var edited atomic.Bool
	c.behind(w, func(rw http.ResponseWriter, r *http.Request, api http.Handler) {
		if api.ServeHTTP(rw, r); strings.HasSuffix(r.URL.Path, "/1/comments") && !edited.Swap(true) {
			w.call("owner", "PATCH", comment, object{"body": "Their wording."}, nil)
		}
	})
	warns(t, c.sync(), "left for the next run")
	same(t, w.said(1), []string{"Their wording."})
	c.sync()

	c.Write(file, strings.Replace(c.Read(file), "Their", "Our next", 1))
	warns(t, c.syncDespite(w, func() { w.call("owner", "PATCH", comment, object{"body": "Their next wording."}, nil) }), "replaced an edit of a comment")
}
