package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gittasks/internal/web"
)

// validForm gives a form that a route would accept.
func validForm(path, task string) url.Values {
	return map[string]url.Values{
		"/tasks/create":   {"title": {"New"}},
		"/tasks/status":   {"task_id": {task}, "status": {"completed"}},
		"/tasks/edit":     {"task_id": {task}, "title": {"New"}},
		"/tasks/tick":     {"task_id": {task}, "check": {"1"}, "text": {"It works"}},
		"/tasks/comment":  {"task_id": {task}, "comment": {"It works"}},
		"/tasks/release":  {"task_id": {task}},
		"/tasks/change":   {"task_id": {task}, "priority": {"high"}},
		"/tasks/move":     {"task_id": {task}, "first": {"true"}},
		"/tasks/delete":   {"task_id": {task}},
		"/tasks/answer":   {"task_id": {task}, "answer": {"Yes"}},
		"/tasks/approve":  {"task_id": {task}},
		"/tasks/reject":   {"task_id": {task}, "reason": {"It has no tests"}},
		"/tags/create":    {"name": {"newcomer"}},
		"/tags/status":    {"status": {"archived"}},
		"/agents/onboard": {"name": {"newcomer"}},
		"/name":           {"name": {"newcomer"}},
		"/password":       {"password": {"four plain words"}, "again": {"four plain words"}},
	}[path]
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	id := repo.Add("A private title", "--spec", "- [ ] It works")
	server, head := repo.Serve(), repo.Git("rev-parse", "HEAD")
	member, nobody := signedIn(t, server), stranger(t, server)
	address, _ := url.Parse(server.URL)
	wrongCookie := member.http.Jar.Cookies(address)[0].Name + "=AAAAAAAAAAAAAAAAAAAAAAAAAA"

	for _, route := range web.Routes() {
		path := strings.NewReplacer("{$}", "", "{id}", id, "{name...}", "app.js").Replace(route.Path)
		if route.Public != (route.Path == "/login" || route.Path == "/logout" || strings.HasPrefix(route.Path, "/assets/")) {
			t.Errorf("%s %s: public is %v", route.Method, path, route.Public)
		}
		for _, cookie := range []string{"", wrongCookie} {
			got := nobody.do(route.Method, path, validForm(path, id), "Cookie", cookie)
			turnedAway := got.status == http.StatusUnauthorized || got.status == http.StatusSeeOther && strings.HasPrefix(got.header.Get("Location"), "/login?")
			if !route.Public && !turnedAway || strings.Contains(got.body, "private") {
				t.Errorf("%s %s with the cookie %q answered %d", route.Method, path, cookie, got.status)
			}
			if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s %s has the policy %q", route.Method, path, policy)
			}
		}
		if route.Method != http.MethodPost {
			continue
		}
		for _, foreign := range [][]string{
			{"Origin", "https://elsewhere.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
			{"Origin", "", "Sec-Fetch-Site", "cross-site"}, {"Origin", "", "Sec-Fetch-Site", "same-site"}, {"Origin", "", "X-Git-Tasks", ""},
		} {
			if got := member.do(route.Method, path, validForm(path, id), foreign...); got.status != http.StatusForbidden {
				t.Errorf("%s with %q answered %d", path, foreign, got.status)
			}
		}
	}
	if repo.Git("rev-parse", "HEAD") != head {
		t.Error("a refused request made a commit")
	}
	if page := member.page("/admin", "Set a password"); strings.Contains(page, "newcomer") {
		t.Error("a refused request onboarded an agent")
	}
}

func TestReadOnlyRefusesWritesAndHidesTheirControls(t *testing.T) {
	t.Parallel()
	repo, pages := furnish(t, "Plain words", "worker")
	c, refs := stranger(t, repo.Serve("--read-only", "--no-auth")), repo.Git("for-each-ref")
	for _, path := range pages {
		page := c.page(path, `id="read-only"`)
		for _, control := range []string{`method="post"`, "data-post", "data-ask", "data-criterion=", `draggable="true"`, "edit=1"} {
			if strings.Contains(page, control) {
				t.Errorf("%s has %s", path, control)
			}
		}
	}
	if !strings.Contains(c.get("/nowhere").body, `id="read-only"`) {
		t.Error("the error page does not say that the server is read-only")
	}
	id := repo.Add("Ticked", "--spec", "- [ ] It works")
	if repo.Git("for-each-ref") == refs {
		t.Fatal("the refs do not show a change")
	}
	refs = repo.Git("for-each-ref")
	for _, route := range web.Routes() {
		if route.Method == http.MethodPost && !strings.Contains("/login /logout /preview", route.Path) {
			if got := c.do(route.Method, route.Path, validForm(route.Path, id)); got.status != http.StatusForbidden || !strings.Contains(got.body, "READ_ONLY") {
				t.Errorf("%s answered %d: %s", route.Path, got.status, got.body)
			}
		}
	}
	if repo.Git("for-each-ref") != refs {
		t.Error("a ref moved")
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	const password, newer = "four plain words", "five quite other words"
	repo := newRepo(t)
	server := repo.Start("--verbose", "serve", "--addr", "127.0.0.1:0")
	link := strings.TrimPrefix(server.Login, server.URL)
	first, second := stranger(t, server), stranger(t, server)

	if o := second.post("/login", "password", ""); o.OK {
		t.Error("an empty password signs in before one is set")
	}
	second.do(http.MethodHead, link, nil)
	cookie, err := http.ParseSetCookie(first.get(link).header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("the cookie is %+v (%v)", cookie, err)
	}
	second.page(link, "has been used")
	if second.get("/").status != http.StatusSeeOther {
		t.Error("the link worked twice")
	}

	if o := first.post("/password", "password", password, "again", "another"); o.OK {
		t.Error("two different passwords were accepted")
	}
	first.must("/password", "password", password, "again", password)
	if o := second.must("/login", "name", "dev", "password", password, "next", "/audit?agent=x"); o.Location != "/audit?agent=x" {
		t.Errorf("signing in leads to %q", o.Location)
	}
	for _, next := range []string{"//elsewhere.example", "https://elsewhere.example", `/\elsewhere.example`, "/\t/elsewhere.example", "javascript:alert(1)"} {
		if to := second.get("/login?next=" + url.QueryEscape(next)).header.Get("Location"); to != "/" && !strings.HasPrefix(to, "/%5C") {
			t.Errorf("%q leads to %q", next, to)
		}
	}
	key := second.must("/agents/onboard", "name", "worker").Key
	second.must("/password", "password", newer, "again", newer)
	if first.get("/").status != http.StatusSeeOther {
		t.Error("a session outlived its password")
	}
	address, _ := url.Parse(server.URL)
	kept := second.http.Jar.Cookies(address)[0]
	second.must("/logout")
	if second.do(http.MethodGet, "/", nil, "Cookie", kept.String()).status != http.StatusSeeOther {
		t.Error("a cookie outlived signing out")
	}

	second.must("/logout") // Being signed out already is no failure.
	second.must("/login", "name", "dev", "password", newer)
	live := second.http.Jar.Cookies(address)[0]

	written := server.Stop().Stderr + repo.Read(".git/tasks/auth.json") + repo.Git("log", "--all", "-p")
	for _, file := range sessionFiles(t, repo) {
		written += file + repo.Read(file)
	}
	for _, secret := range []string{password, newer, key, cookie.Value, live.Value, strings.TrimPrefix(link, "/login?token=")} {
		if strings.Contains(written, secret) {
			t.Errorf("%q was logged or stored", secret)
		}
	}
}

func TestGuessingIsSlowed(t *testing.T) {
	t.Parallel()
	c := stranger(t, newRepo(t).Serve())
	for range 30 {
		if got := c.do(http.MethodPost, "/login", url.Values{"password": {"a guess"}}); got.status == http.StatusTooManyRequests {
			return
		}
	}
	t.Error("thirty guesses were all heard")
}
