package main_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
	"gittasks/internal/web"
)

type httpAnswer struct {
	status int
	header http.Header
	body   string // empty for a stream
}

// sendHTTP makes one request as an MCP client would. headers is names and values in turn.
func sendHTTP(t *testing.T, server *testrepo.Server, method, path, body string, headers ...string) httpAnswer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var text []byte
	if response.Header.Get("Content-Type") != "text/event-stream" {
		text, _ = io.ReadAll(response.Body)
	}
	return httpAnswer{response.StatusCode, response.Header, string(text)}
}

var (
	httpMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	mcpRoutes   = []string{"/mcp", "/mcp/", "/mcp/KEY", "/mcp/KEY/", "/sse", "/message?sessionId=x"}
)

// withKey puts a key in the path if the route has a place for it, and else in a header.
func withKey(route, key string) (path string, headers []string) {
	if strings.Contains(route, "KEY") || key == "" {
		return strings.Replace(strings.Replace(route, "KEY", key, 1), "//", "/", 1), nil
	}
	return route, []string{"Authorization", "Bearer " + key}
}

func TestEveryMCPRouteNeedsAGoodKeyAndLogsNone(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	good, revoked, replaced := onboardKey(t, repo, "good"), onboardKey(t, repo, "revoked"), onboardKey(t, repo, "replaced")
	wrong := onboardKey(t, testrepo.New(t), "good")
	repo.Tasks("agent", "revoke", "revoked")
	repo.Tasks("agent", "reissue", "replaced")
	for _, route := range mcpRoutes {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			for kind, key := range map[string]string{"no": "", "a wrong": wrong, "a revoked": revoked, "a replaced": replaced} {
				// A server each, so that the rate limit stands in for no refusal. Its own key is lent to nobody.
				server := testrepo.At(t, repo.Dir).With("GIT_TASKS_KEY=" + good).Serve("--verbose")
				path, headers := withKey(route, key)
				for _, method := range httpMethods {
					got := sendHTTP(t, server, method, path, handshake, headers...)
					explained := method == "HEAD" || strings.Contains(got.body, `"UNAUTHORIZED"`) && strings.Contains(got.body, "remediation")
					if got.status != http.StatusUnauthorized || got.header.Get("WWW-Authenticate") == "" || !explained || key != "" && strings.Contains(got.body, key) {
						t.Errorf("%s with %s key: %+v", method, kind, got)
					}
				}
				path, headers = withKey(route, good)
				method, want := "POST", http.StatusOK
				if route == "/sse" {
					method = "GET"
				} else if strings.HasPrefix(route, "/message") {
					want = http.StatusBadRequest // let in, and told that there is no such session
				}
				if got := sendHTTP(t, server, method, path, handshake, headers...); got.status != want || got.header.Get("Access-Control-Allow-Origin") != "" {
					t.Errorf("%s with a good key: %+v", method, got)
				}
				wantNoKeyIn(t, server.Stop(), good, wrong, revoked, replaced)
			}
		})
	}
}

func TestNoAgentsKeyOpensTheDashboard(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	id := repo.Add("Private")
	keys := []string{"", onboardKey(t, testrepo.New(t), "wrong"), onboardKey(t, repo, "revoked"), onboardKey(t, repo, "chief", "--admin")}
	repo.Tasks("agent", "revoke", "revoked")
	server := repo.Serve()
	for _, route := range web.Routes() {
		if route.Public {
			continue
		}
		for _, key := range keys {
			path, headers := withKey(strings.NewReplacer("{$}", "", "{id}", id).Replace(route.Path), key)
			got := sendHTTP(t, server, route.Method, path, "", append(headers, "X-Git-Tasks", "1")...)
			if got.status != http.StatusUnauthorized || strings.Contains(got.body, "Private") {
				t.Errorf("%s %s with the key %q: %+v", route.Method, path, key, got)
			}
		}
	}
}

func wantNoKeyIn(t *testing.T, log testrepo.Output, keys ...string) {
	t.Helper()
	if log.Code != 0 || !strings.Contains(log.Stderr, "--list") {
		t.Errorf("want a verbose log and a clean stop: %+v", log)
	}
	for _, key := range keys {
		if strings.Contains(log.Stdout+log.Stderr, key[len(key)-16:]) {
			t.Errorf("a key is in the log: %+v", log)
		}
	}
}

func TestForeignOriginsAndHostsAreRefusedOnEveryMethod(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	key := onboardKey(t, repo, "bot")
	for server, key := range map[*testrepo.Server]string{repo.Serve("--allow-host", "tasks.example.com"): key, repo.Serve("--no-auth"): ""} {
		address, _ := url.Parse(server.URL)
		for _, foreign := range [][]string{
			{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
			{"Host", "other.example"}, {"Host", "other.example:" + address.Port(), "Origin", "http://other.example:" + address.Port()},
		} {
			for _, route := range append([]string{"/healthz", "/"}, mcpRoutes...) {
				path, headers := withKey(route, key)
				for _, method := range httpMethods {
					if got := sendHTTP(t, server, method, path, handshake, append(headers, foreign...)...); got.status != http.StatusForbidden {
						t.Errorf("%s %s with %q: %+v", method, route, foreign, got)
					}
				}
			}
		}
		own := [][]string{{}, {"Origin", server.URL}, {"Host", "localhost:" + address.Port()}}
		if key != "" {
			own = append(own, []string{"Host", "tasks.example.com"}, []string{"Origin", "https://tasks.example.com"})
		}
		path, _ := withKey("/mcp/KEY", key)
		for _, headers := range own {
			if got := sendHTTP(t, server, "POST", path, handshake, headers...); got.status != http.StatusOK {
				t.Errorf("with %q: %+v", headers, got)
			}
		}
		if got := sendHTTP(t, server, "GET", "/healthz", ""); got.status != http.StatusOK || got.body != `{"ok":true}`+"\n" {
			t.Errorf("the health route gives %+v", got)
		}
	}
}

func TestFailedKeysAreRateLimitedAndGoodOnesAreNot(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	key, server := onboardKey(t, repo, "bot"), repo.Serve()
	var got httpAnswer
	tries := 0
	for ; got.status != http.StatusTooManyRequests && tries < 30; tries++ {
		got = sendHTTP(t, server, "POST", "/mcp/stale", handshake, "X-Forwarded-For", fmt.Sprint("192.0.2.", tries))
	}
	if tries <= 10 || got.status != http.StatusTooManyRequests || got.header.Get("Retry-After") != "6" || !strings.Contains(got.body, "remediation") {
		t.Errorf("try %d: %+v", tries, got)
	}
	testmcp.Must[any](testmcp.HTTP(t, server, key, testmcp.Options{}), "task_list", nil)
}

func TestARevokedKeyEndsAnOpenSession(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	key, server := onboardKey(t, repo, "bot"), repo.Serve()
	legacy := testmcp.Options{Protocol: testmcp.Legacy}
	clients := []*testmcp.Client{testmcp.HTTP(t, server, key, legacy), testmcp.HTTP(t, server, key, testmcp.Options{}), testmcp.SSE(t, server, key, legacy)}
	for _, client := range clients {
		testmcp.Must[any](client, "task_list", nil)
	}
	other := sendHTTP(t, server, "POST", "/mcp/"+onboardKey(t, repo, "other"), toolCall(1, "task_list", "{}"), "Mcp-Session-Id", clients[0].ID())
	if other.status != http.StatusNotFound {
		t.Errorf("another key in the session: %+v", other)
	}
	repo.Tasks("agent", "revoke", "bot")
	for i, client := range clients {
		if _, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: "task_list"}); err == nil || !strings.Contains(err.Error(), "Unauthorized") {
			t.Errorf("client %d: %v", i, err)
		}
	}
}

func TestOnlyAnAdminsKeyOnboardsOverHTTP(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	plain, admin := onboardKey(t, repo, "plain"), onboardKey(t, repo, "chief", "--admin")
	server, keyless := repo.Serve("--tools", "all", "--verbose"), repo.With("GIT_TASKS_KEY="+admin).Serve("--tools", "all", "--no-auth")
	args := testmcp.Args{"name": "recruit", "owner": "ops@example.com"}
	for _, client := range []*testmcp.Client{testmcp.HTTP(t, server, plain, testmcp.Options{Name: "chief"}), testmcp.HTTP(t, keyless, "", testmcp.Options{Name: "chief"})} {
		if refusal := testmcp.Call[any](client, "agent_onboard", args).Error; refusal.Code != "UNAUTHORIZED" {
			t.Errorf("without an admin's key: %+v", refusal)
		}
	}
	issued := testmcp.Must[struct{ Key string }](testmcp.HTTP(t, server, admin, testmcp.Options{}), "agent_onboard", args).Data.Key
	recruit := testmcp.Connect(t, &sdk.StreamableClientTransport{Endpoint: server.URL + "/mcp/" + issued}, testmcp.Options{})
	testmcp.Must[any](recruit, "task_create", testmcp.Args{"title": "First", "initial_spec": testmcp.Spec})
	if log := testmcp.Must[[]struct{ Agent, Owner string }](recruit, "audit_log_get", nil).Data; fmt.Sprint(log) != "[{recruit ops@example.com}]" {
		t.Errorf("the audit log has %v", log)
	}
	wantNoKeyIn(t, server.Stop(), plain, admin, issued)
}

func TestProjectRootOverHTTPStaysInTheServedRepository(t *testing.T) {
	t.Parallel()
	repo, unrelated := testrepo.New(t), testrepo.New(t)
	feat := repo.Worktree("feat")
	server := repo.With("CLAUDE_PROJECT_DIR="+unrelated.Dir).Serve("--no-auth", "--tools", "all")
	client := testmcp.HTTP(t, server, "", testmcp.Options{Roots: []string{fileURI(feat.Dir)}})
	for root, want := range map[string]string{"": "main", repo.Dir: "main", feat.Dir: "feat", fileURI(feat.Dir): "feat"} {
		reply := testmcp.Must[any](client, "task_create", testmcp.Args{"title": "T", "initial_spec": testmcp.Spec, "project_root": root})
		if reply.Branch != want || repo.Git("rev-parse", want) != reply.Commit {
			t.Errorf("%q reached %s", root, reply.Branch)
		}
	}
	messages := map[string]bool{}
	for _, root := range []string{unrelated.Dir, unrelated.Path("absent"), repo.Clone().Dir, repo.Path(".git"), ".."} {
		for _, tool := range []string{"task_list", "initialize_project", "TodoRead"} {
			refusal := testmcp.Call[any](client, tool, testmcp.Args{"project_root": root}).Error
			if messages[refusal.Message] = true; refusal.Code != "NO_REPOSITORY" {
				t.Errorf("%s in %s: %+v", tool, root, refusal)
			}
		}
	}
	if len(messages) != 1 {
		t.Errorf("the refusals tell which folders exist: %v", messages)
	}
}

func TestNoClientChoosesAnothersTagOverHTTP(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	server := repo.Serve("--no-auth", "--tools", "all")
	inBothEras(t, func(t *testing.T, era string) {
		one, two := testmcp.HTTP(t, server, "", testmcp.Options{Protocol: era}), testmcp.HTTP(t, server, "", testmcp.Options{Protocol: era})
		made := testmcp.Must[any](one, "tag_create", testmcp.Args{"name": era, "no_branch": true, "initial_spec": testmcp.Spec})
		if advice := fmt.Sprint(made.NextSteps); strings.Contains(advice, "tag_use") {
			t.Errorf("the advice is %s", advice)
		}
		if refusal := testmcp.Call[any](one, "tag_use", testmcp.Args{"name": era}).Error; !strings.Contains(fmt.Sprint(refusal.Remediation), "Pass tag") {
			t.Errorf("tag_use gave %+v", refusal)
		}
		if named, other := testmcp.Must[any](one, "task_list", testmcp.Args{"tag": era}), testmcp.Must[any](two, "task_list", nil); named.Tag != era || other.Tag != "main" {
			t.Errorf("one is on %s, and two on %s", named.Tag, other.Tag)
		}
	})
}

func TestServeRefusesBeforeItListens(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	// Outside a repository nothing could be served, even if a check were lost.
	outside := testrepo.At(t, testrepo.TempDir(t))
	for args, want := range map[string]string{
		"--no-auth --addr 0.0.0.0:0": "--no-auth", "--no-auth --addr :0": "--no-auth", "--no-auth --addr [::]:0": "--no-auth",
		"--no-auth --addr 127.0.0.1:0 --allow-host tasks.example.com": "--no-auth",
		"--addr 7420": "HOST:PORT", "--addr 127.0.0.1:0 --tools nope": "toolset", "--addr 127.0.0.1:0": "repository",
	} {
		if refusal := testrepo.JSON[any](outside, strings.Fields("serve "+args)...).Error; !strings.Contains(fmt.Sprint(refusal), want) {
			t.Errorf("%s: %+v", args, refusal)
		}
	}
	if refusal := testrepo.JSON[any](repo, "serve", "--addr", strings.TrimPrefix(repo.Serve().URL, "http://")).Error; refusal.Field != "addr" {
		t.Errorf("an address in use: %+v", refusal)
	}
}

func TestAMessageOverHTTPIsLimitedTo4MiB(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	server := repo.Serve("--no-auth")
	stream, err := http.Get(server.URL + "/sse")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Body.Close() }()
	var messages string
	if _, err := fmt.Fscanf(stream.Body, "event: endpoint\ndata: %s", &messages); err != nil {
		t.Fatal(err)
	}
	largest := handshake + strings.Repeat(" ", 4<<20-len(handshake))
	for _, path := range []string{"/mcp", messages} {
		if got := sendHTTP(t, server, "POST", path, largest+" "); got.status != http.StatusRequestEntityTooLarge || !strings.Contains(got.body, "4194304") {
			t.Errorf("%s, one byte over: %+v", path, got)
		}
		if got := sendHTTP(t, server, "POST", path, largest); got.status/100 != 2 {
			t.Errorf("%s, at the limit: %+v", path, got)
		}
	}
}

func TestThirtyTwoHTTPClientsWorkOneBacklog(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	const clients, tasks = 32, 48
	repo := testrepo.New(t)
	for i := range tasks {
		repo.Write(fmt.Sprintf(".tasks/job%02d.md", i), "# Job\n\n"+testmcp.Spec+"\n")
	}
	repo.Write(".tasks/diary.md", "---\nstatus: deferred\n---\n# Diary\n")
	repo.Commit("docs: plan")
	server := repo.Serve()

	var mu sync.Mutex
	var working sync.WaitGroup
	holders, start := map[string]string{}, make(chan struct{})
	for i := range clients {
		name, connect := fmt.Sprint("bot", i), testmcp.HTTP
		if i%4 == 0 {
			connect = testmcp.SSE
		}
		client := connect(t, server, onboardKey(t, repo, name), testmcp.Options{Protocol: []string{testmcp.Legacy, testmcp.Modern}[i%2]})
		call := func(tool string, args testmcp.Args) string {
			reply := testmcp.Call[testrepo.Task](client, tool, args)
			if !reply.OK {
				t.Errorf("%s, %s: %+v", name, tool, reply.Error)
			}
			return reply.Data.ID
		}
		working.Go(func() {
			<-start
			// Every client appends to one file, where a stale write would drop another's entry.
			call("task_record_progress", testmcp.Args{"task_id": "diary", "content": name})
			for id := call("task_begin_work", nil); id != ""; id = call("task_begin_work", nil) {
				mu.Lock()
				if holders[id] != "" {
					t.Errorf("%s went to %s and %s", id, holders[id], name)
				}
				holders[id] = name
				mu.Unlock()
				call("task_complete", testmcp.Args{"task_id": id, "closure_note": "Finished and checked by " + name})
			}
		})
	}
	close(start)
	working.Wait()

	signed := map[string]bool{}
	for _, entry := range repo.Show("diary", "--at", "HEAD").Progress {
		signed[entry.Author] = entry.Author == entry.Text
	}
	if len(signed) != clients || slices.Contains(slices.Collect(maps.Values(signed)), false) {
		t.Errorf("the diary has %v", signed)
	}
	for id, name := range holders {
		if file := repo.Read(".tasks/" + id + ".md"); !strings.Contains(file, "status: completed") || !strings.Contains(file, "checked by "+name+"\n") {
			t.Errorf("%s held %s:\n%s", name, id, file)
		}
	}
	if commits := repo.Git("rev-list", "--count", "HEAD"); len(holders) != tasks || commits != fmt.Sprint(2+clients+2*tasks) {
		t.Errorf("%d tasks were claimed, in %s commits", len(holders), commits)
	}
	if left := repo.Git("status", "--porcelain") + repo.Git("for-each-ref", "refs/tasks"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}
