package todo_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gittasks/internal/conversation"
	"gittasks/internal/engine"
	"gittasks/internal/task"
	"gittasks/internal/testengine"
	"gittasks/internal/testrepo"
	"gittasks/internal/todo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// talker is one conversation of the agent bot.
type talker struct {
	t      *testing.T
	engine engine.Engine
	end    func()
}

func converse(t *testing.T, r *testrepo.Repo) talker {
	server, e := conversation.NewServer(), testengine.Agent(r, "bot")
	t.Cleanup(server.Close)
	e.Caller.Origin = conversation.Call{Server: server, Client: "bot"}
	return talker{t, e, server.Close}
}

func (c talker) write(content string, status task.Status) {
	c.t.Helper()
	var req todo.WriteRequest
	_ = json.Unmarshal(fmt.Appendf(nil, `{"todos":[{"content":%q,"status":%q}]}`, content, status), &req)
	_, err := todo.Write(c.t.Context(), c.engine, req)
	testengine.Expect(c.t, err, "")
}

func (c talker) has(want string) {
	c.t.Helper()
	reply, err := todo.Read(c.t.Context(), c.engine, todo.ReadRequest{})
	var got []string
	for _, item := range reply.Data {
		got = append(got, item.Content+":"+string(item.Status))
	}
	if err != nil || strings.Join(got, " ") != want {
		c.t.Errorf("the list is %v, %v; want %q", got, err, want)
	}
}

func TestEachOpenConversationHasItsOwnList(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	first, second := converse(t, r), converse(t, r)
	first.write("First", task.InProgress)
	second.has("")
	second.write("Second", task.InProgress)
	first.has("First:in_progress")

	// One that has a list keeps it, and a newcomer carries on with the one that was left.
	first.end()
	second.has("Second:in_progress")
	third, fourth := converse(t, r), converse(t, r)
	third.has("First:in_progress")
	third.write("Third", task.Pending)
	fourth.has("")
	if all, err := todo.All(t.Context(), testengine.Person(r)); err != nil || len(all.Data) != 2 {
		t.Errorf("the lists are %+v, %v", all.Data, err)
	}
}

func TestANewcomerPrefersTheUnfinishedListOfItsWorktree(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	linked := r.Worktree("other")
	done, there, here := converse(t, r), converse(t, linked), converse(t, r)
	done.write("Done", task.Completed)
	there.write("There", task.Pending)
	here.write("Here", task.Pending)
	for _, c := range []talker{done, there, here} {
		c.end()
	}
	converse(t, r).has("Here:pending")
	converse(t, linked).has("There:pending")
}

func TestAHostsCopiesStayInTheirConversation(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	talkers := map[string]talker{"First": converse(t, r), "Second": converse(t, r)}
	for name, c := range talkers {
		testengine.Expect(t, todo.Mirror(t.Context(), c.engine, name, func([]todo.Item) []todo.Item {
			return []todo.Item{{ID: "1", Content: name, Status: task.InProgress}}
		}), "")
	}
	for name, c := range talkers {
		c.has(name + ":in_progress")
	}
}
