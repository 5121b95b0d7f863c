package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"gittasks/internal/engine"
	"gittasks/internal/testmcp"
	"gittasks/internal/testrepo"
	"gittasks/internal/todo"
)

const testersTodos = "refs/tasks/todos/tester"

type todoClient struct {
	*testmcp.Client
	t *testing.T
}

func newTodoClient(t *testing.T, repo *testrepo.Repo, name string) todoClient {
	t.Helper()
	return todoClient{testmcp.Stdio(t, repo, testmcp.Options{Name: name}, "--tools", "todo"), t}
}

func (c todoClient) write(list string) string {
	c.t.Helper()
	text, _ := c.Raw("TodoWrite", testmcp.Args{"todos": json.RawMessage(list)})
	return text
}

func (c todoClient) put(content string) {
	c.t.Helper()
	if text := c.write(fmt.Sprintf(`[{"content":%q,"status":"pending"}]`, content)); !strings.HasPrefix(text, `{"success":true,"count":1`) {
		c.t.Errorf("writing %s: %s", content, text)
	}
}

func (c todoClient) wantRead(parts ...string) string {
	c.t.Helper()
	text, _ := c.Raw("TodoRead", nil)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.t.Errorf("TodoRead lacks %s: %s", part, text)
		}
	}
	return text
}

func TestTodosStayOffEveryBranch(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Git("checkout", "-q", "-b", "topic")
	repo.Write("README.md", "topic\n")
	repo.Commit("docs: topic")
	repo.Git("checkout", "-q", "main")
	repo.Write("README.md", "main\n")
	repo.Commit("docs: main")
	if repo.Run("git", "rebase", "topic").Code == 0 {
		t.Fatal("the rebase did not stop")
	}
	state := func() string { return repo.Git("status") + repo.Git("branch", "-v") }
	before := state()

	c := newTodoClient(t, repo, "tester")
	c.wantRead(`{"todos":[]}`)
	got := c.write(`[{"id":1,"content":"Old <shape>","status":"done","priority":"high","metadata":{"n":1.50}},
		{"content":"New shape","status":"in_progress","activeForm":"Trying it"}]`)
	if got != `{"success":true,"count":2}` {
		t.Fatal(got)
	}
	read := c.wantRead(`{"todos":[{"id":"1","content":"Old <shape>","status":"completed","priority":"high","metadata":{"n":1.50},"created_at":"2`,
		`{"content":"New shape","status":"in_progress","activeForm":"Trying it","created_at"`)
	if got := c.write(read[len(`{"todos":`) : len(read)-1]); got != `{"success":true,"count":2}` {
		t.Errorf("sending back what was read: %s", got)
	}
	for list, field := range map[string]string{
		`""`: "todos", `null`: "todos", `[{"status":"pending"}]`: "todos[0].content",
		`[{"content":"a","status":"in_progress"},{"content":"b","status":"in_progress"}]`: "todos[1].status",
	} {
		if got := c.write(list); !strings.Contains(got, `"field":"`+field+`"`) {
			t.Errorf("%s: %s", list, got)
		}
	}
	if commits := repo.Git("rev-list", "--count", testersTodos); commits != "1" {
		t.Errorf("%s commits", commits)
	}

	// This name is too long for a ref once it is escaped.
	long := strings.Repeat("助手", 40)
	other := newTodoClient(t, repo, long)
	other.wantRead(`{"todos":[]}`)
	other.put("Theirs")
	if all, err := todo.All(t.Context(), (engine.Engine{Dir: repo.Dir})); err != nil || len(all.Data) != 2 || all.Data[0].Owner != long || len(all.Data[1].Todos) != 2 {
		t.Errorf("%+v, %v", all, err)
	}
	if got := c.write(`[]`); got != `{"success":true,"count":0}` {
		t.Error(got)
	}
	c.wantRead(`{"todos":[]}`)
	if state() != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, state())
	}
}

func TestDamagedTodosAreReadFromTheLastGoodCommit(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	c := newTodoClient(t, repo, "tester")
	c.put("Good")
	commit := func(content string) {
		repo.Write("todos.json", content)
		repo.Git("add", "todos.json")
		repo.Git("update-ref", testersTodos, repo.Git("commit-tree", repo.Git("write-tree"), "-p", testersTodos, "-m", "by hand"))
	}
	repo.Git("update-ref", testersTodos, repo.Git("commit-tree", "HEAD^{tree}", "-p", testersTodos, "-m", "no file"))
	commit(`{"version":1,"todos":[{"cont`)
	c.wantRead(`"content":"Good"`, "last good commit")
	c.put("Mended")
	if text := c.wantRead("Mended"); strings.Contains(text, "warnings") {
		t.Error(text)
	}

	commit(`{"version":2}`)
	if got := c.write(`[]`); !strings.Contains(got, "FORMAT_TOO_NEW") {
		t.Error(got)
	}
	repo.Git("update-ref", testersTodos, "HEAD:README.md")
	c.wantRead("BROKEN_FILE", "update-ref -d "+testersTodos)
}

func TestTodosOutsideARepositoryBelongToTheWorkspace(t *testing.T) {
	t.Parallel()
	state := testrepo.At(t, testrepo.TempDir(t))
	folders := make([]*testrepo.Repo, 2)
	var writers sync.WaitGroup
	var clients []todoClient
	for i := range folders {
		folders[i] = testrepo.At(t, testrepo.TempDir(t)).With("XDG_STATE_HOME=" + state.Dir)
		c := newTodoClient(t, folders[i], "tester")
		clients = append(clients, c)
		for step := range 3 {
			writers.Go(func() { c.put(fmt.Sprintf("Folder %d, step %d", i, step)) })
		}
	}
	writers.Wait()
	for i, folder := range folders {
		_ = clients[i].Close()
		newTodoClient(t, folder, "tester").wantRead(fmt.Sprintf("Folder %d,", i))
		if entries, _ := os.ReadDir(folder.Dir); len(entries) != 0 {
			t.Errorf("the workspace holds %v", entries)
		}
	}
	if commits := state.Git("--git-dir=git-tasks/todos.git", "rev-list", "--count", "--all"); commits != "6" {
		t.Errorf("%s commits", commits)
	}
}
