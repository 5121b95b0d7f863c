package web_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
	"gittasks/internal/web"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// client is a browser without a renderer.
type client struct {
	t testing.TB
	*testrepo.Server
	http *http.Client
}

func stranger(t testing.TB, server *testrepo.Server) *client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{t, server, &http.Client{Jar: jar, CheckRedirect: stay}}
}

func signedIn(t testing.TB, server *testrepo.Server) *client {
	t.Helper()
	c := stranger(t, server)
	if got := c.get(strings.TrimPrefix(server.Login, server.URL)); got.status != http.StatusSeeOther {
		t.Fatalf("the login link answered %d", got.status)
	}
	return c
}

type response struct {
	status int
	header http.Header
	body   string
}

// outcome is the answer to a form.
type outcome struct {
	OK, Forceable               bool
	Commit, Key, Task, Location string
	Error                       struct{ Code, Message string }
}

// do sends a request with more headers, as names and values. An empty value removes one.
func (c *client) do(method, path string, form url.Values, headers ...string) response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, strings.NewReader(form.Encode()))
	if err != nil {
		c.t.Fatal(err)
	}
	if method == http.MethodPost {
		headers = append([]string{"Content-Type", "application/x-www-form-urlencoded", "X-Git-Tasks", "1", "Origin", c.URL}, headers...)
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			request.Header.Del(headers[i])
		}
	}
	answer, err := c.http.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return response{answer.StatusCode, answer.Header, string(body)}
}

func (c *client) get(path string) response {
	c.t.Helper()
	return c.do(http.MethodGet, path, nil)
}

// page gets a page that must be there and hold some texts.
func (c *client) page(path string, texts ...string) string {
	c.t.Helper()
	got := c.get(path)
	if got.status != http.StatusOK {
		c.t.Fatalf("%s answered %d:\n%s", path, got.status, got.body)
	}
	for _, text := range texts {
		if !strings.Contains(got.body, text) {
			c.t.Errorf("%s lacks %q", path, text)
		}
	}
	return got.body
}

// post sends a form, given as names and values.
func (c *client) post(path string, pairs ...string) (o outcome) {
	c.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	got := c.do(http.MethodPost, path, form)
	if err := json.Unmarshal([]byte(got.body), &o); err != nil {
		c.t.Fatalf("%s answered %d: %s", path, got.status, got.body)
	}
	return o
}

func (c *client) must(path string, pairs ...string) outcome {
	c.t.Helper()
	o := c.post(path, pairs...)
	if !o.OK {
		c.t.Fatalf("%s was refused: %+v", path, o.Error)
	}
	return o
}

func newRepo(t testing.TB) *testrepo.Repo {
	repo := testrepo.New(t)
	repo.Tasks("init", "--no-hooks")
	return repo
}

// furnish puts a text into every place that a page shows, and a name into every
// name. It gives an address for each page, and fails if there is one that it lacks.
func furnish(t *testing.T, text, name string) (*testrepo.Repo, []string) {
	t.Helper()
	repo := testrepo.New(t)
	repo.Tasks("init", "--no-hooks", "--name", text, "--description", text)
	spec := testmcp.Spec + "\n- [x] " + text + "\n\n" + text + "\n\n| A | B |\n|---|---|\n| " + text + " | `b` |\n\n```\n" + text + "\n```\n\nSee https://example.com."
	parent := repo.Add(text, "--spec", spec, "--label", `"`+strings.ReplaceAll(text, `"`, `""`)+`"`, "--assignee", text, "--priority", "critical")
	child := repo.Add("Child "+text, "--spec", spec, "--parent", parent)
	later := repo.Add("Later "+text, "--depends-on", parent)
	repo.Tasks("status", later, "blocked", "--reason", text)
	repo.Tasks("done", repo.Add("Done "+text), "--note", text)
	repo.Tasks("edit", parent, "--closure", text)
	repo.Tasks("tag", "add", "list", "--no-branch", "--description", text)
	repo.Tasks("agent", "onboard", "keyed", "--owner", text)
	repo.Git("commit", "--allow-empty", "-m", parent+" "+text)

	agent := testmcp.Stdio(t, repo, testmcp.Options{Name: name}, "--tools", "all")
	testmcp.Must[any](agent, "comment_add", testmcp.Args{"task_id": parent, "comment": text})
	testmcp.Must[any](agent, "task_record_progress", testmcp.Args{"task_id": parent, "content": text})
	if said, failed := agent.Raw("TodoWrite", testmcp.Args{"todos": []testmcp.Args{{"content": text, "status": "in_progress", "priority": "high"}}}); failed {
		t.Fatal(said)
	}
	run := testmcp.Must[struct {
		ID string `json:"session_id"`
	}](agent, "start_session", testmcp.Args{"request": text, "end_goal": text, "entries": []testmcp.Args{{"situation": "review", "scope": "page", "goal": text}}})
	branch := repo.Worktree(name).With("GIT_TASKS_AGENT=" + name)
	branch.Tasks("start", child)
	branch.Tasks("edit", parent, "--spec", spec+"\n\nMore "+text)
	repo.Write(".tasks/broken.md", "---\nstatus: "+text+"\n---\n")

	on := "?tag=" + url.QueryEscape(name)
	byRoute := map[string][]string{
		"/{$}":         {"/"},
		"/tasks":       {"/tasks?open=_finished&open=" + parent, "/tasks" + on + "&view=board", "/tasks?view=graph", "/tasks?view=burn-up", "/tasks?q=" + url.QueryEscape(text)},
		"/task/{id}":   {"/task/" + parent, "/task/" + child},
		"/docs":        {"/docs?task=" + child, "/docs?edit=1&task=" + parent},
		"/review":      {"/review" + on},
		"/audit":       {"/audit"},
		"/todos":       {"/todos"},
		"/design":      {"/design"},
		"/design/{id}": {"/design/" + run.Data.ID},
		"/admin":       {"/admin"},
	}
	var pages []string
	for _, route := range web.Routes() {
		if route.Method == http.MethodGet && !route.Public && route.Path != "/changes" && route.Path != "/task/{id}/history" {
			if pages = append(pages, byRoute[route.Path]...); byRoute[route.Path] == nil {
				t.Fatalf("no address is given for %s", route.Path)
			}
		}
	}
	return repo, pages
}
