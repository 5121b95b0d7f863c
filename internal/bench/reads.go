package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// reads times the reads in each kind of store. All stores take turns in one run.
func (b *bench) reads() error {
	small, err := b.store(b.scale, b.scale)
	if err != nil {
		return err
	}
	large, err := b.store(10*b.scale, b.scale)
	if err != nil {
		return err
	}
	shared, err := b.sharedStore(10 * b.scale)
	if err != nil {
		return err
	}
	busy, _, err := b.busyStore()
	if err != nil {
		return err
	}
	var rows []row
	largeStatus := large.gitStatus()
	for _, kind := range []struct {
		name  string
		store store
		git   *call
	}{
		{thousands(small.tasks) + " tasks", small, small.gitStatus()},
		{thousands(large.tasks) + " tasks", large, largeStatus},
		// A shared backlog is in no checkout, so git is timed on the same tasks in the default mode.
		{"shared mode", shared, largeStatus},
		{"a busy branch", busy, busy.gitStatus()},
	} {
		list, show, next, _, _, _ := kind.store.work()
		for _, c := range []*call{list, show, next} {
			rows = append(rows, row{fmt.Sprintf("`%s`, %s", c.args[0], kind.name), c, []*call{kind.git}})
		}
	}
	return b.compare("Reads", []string{"`git status .tasks`"}, rows...)
}

func (b *bench) sharedStore(tasks int) (store, error) {
	s, err := b.store(tasks, b.scale)
	if err == nil {
		err = do(b.command(s.dir, b.binary, "share"))
	}
	return s, err
}

// warm times calls to one running stdio server, from the request to the end of the reply.
func (b *bench) warm() (err error) {
	s, err := b.store(10*b.scale, b.scale)
	if err != nil {
		return err
	}
	server, err := b.startServer(s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	id, gitStatus := fmt.Sprintf(`{"task_id":%q}`, s.subject.id()), []*call{s.gitStatus()}
	err = b.compare("Reads from a running server, at "+thousands(s.tasks)+" tasks", []string{"`git status .tasks`"},
		row{"`task_get`", server.call("task_get", s.subject.title).alternating(id), gitStatus},
		row{"`task_list`", server.call("task_list", "Rework").alternating("{}"), gitStatus},
		row{"`session_context`", server.call("session_context", "Rework").alternating("{}"), gitStatus})
	if err != nil {
		return err
	}
	update := server.call("task_update", `"assignee":"dev`).varying(func(run int) (string, error) {
		return fmt.Sprintf(`{"task_id":%q,"assignee":"dev%d"}`, s.subject.id(), run), nil
	})
	// Each of these calls follows a commit, the server's own or git's, so none finds the store as it left it.
	gitCommit := s.gitCommit()
	return b.compare("A change through that server, and the first read after it", []string{"`git commit --only`", "`git status .tasks`"},
		row{"`task_update`", update, []*call{gitCommit, nil}},
		row{"`task_get`", server.call("task_get", s.subject.title).alternating(id), []*call{nil, s.gitStatus()}})
}

// runningServer is an MCP server that has been initialised.
type runningServer struct {
	process  *exec.Cmd
	in       io.WriteCloser
	replies  *bufio.Reader
	requests int
}

func (b *bench) startServer(s store) (_ *runningServer, err error) {
	server := &runningServer{process: b.command(s.dir, s.binary, "mcp"), requests: 1}
	server.process.Stderr = b.log
	if server.in, err = server.process.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := server.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.process.Start(); err != nil {
		return nil, err
	}
	server.replies = bufio.NewReader(out)
	if _, err = ask(server.in, server.replies, 1, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+handshake+`}`); err == nil {
		_, err = io.WriteString(server.in, initialized)
	}
	if err != nil {
		return nil, errors.Join(err, server.stop())
	}
	return server, nil
}

func (s *runningServer) stop() error { return errors.Join(s.in.Close(), s.process.Wait()) }

// call is a call of a tool. Its vary gives the arguments, as JSON.
func (s *runningServer) call(tool, want string) *call {
	return &call{server: s, program: tool, want: want}
}

func (s *runningServer) time(c *call) (sample, error) {
	arguments, err := c.vary(c.runs)
	if err != nil {
		return sample{}, err
	}
	c.runs++
	s.requests++
	start := time.Now()
	reply, err := ask(s.in, s.replies, s.requests,
		fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, s.requests, c.program, arguments))
	took := time.Since(start)
	if err == nil && (len(reply.Content) == 0 || !strings.Contains(reply.Content[0].Text, c.want)) {
		err = fmt.Errorf("the reply of %s lacks %q: %.2000v", c.program, c.want, reply.Content)
	}
	return sample{wall: took}, err
}
