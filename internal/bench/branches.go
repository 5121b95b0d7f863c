package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// manyBranches times what looks at every branch. The default branch has finished five tasks between
// each branch and the next, so no two branches part from it at the same commit.
func (b *bench) manyBranches() error {
	s, err := b.store(10*b.scale, b.scale)
	if err != nil {
		return err
	}
	var free []task
	for t := range freeTasks(1, s.tasks) {
		free = append(free, t)
	}
	branches := b.scale / 5
	if err := b.addBranches(s, free, branches); err != nil {
		return err
	}
	last := free[len(free)-1]
	// A call can prepare its run only by giving a last argument, so these give one that changes nothing.
	after := func(c *call, prepare func(run int) error) *call {
		return c.varying(func(run int) (string, error) { return "--json=false", prepare(run) })
	}
	commitOn := func(branch string) func(int) error {
		return func(run int) error {
			return do(b.command(s.dir, b.binary, "progress", last.id(), fmt.Sprint("Step ", run), "--tag", branch))
		}
	}
	dropCache := func(int) error { return os.RemoveAll(filepath.Join(s.dir, ".git", "tasks", "cache")) }
	tagList := func() *call { return s.call("branch1", "tag", "list") }
	inbox := func() *call { return s.call("review", "inbox", "--all") }
	list := func() *call { return s.call(last.title, "list") }

	title, warm := fmt.Sprintf("%s tasks and %d branches", thousands(s.tasks), branches), []*call{list()}
	err = b.compare(title, []string{"`list`"},
		row{"`list`", warm[0], []*call{nil}},
		row{"`tag list`", tagList(), warm},
		row{"`tag list`, after a commit on one branch", after(tagList(), commitOn("branch1")), warm},
		row{"`tag list`, after a commit on the default branch", after(tagList(), commitOn("main")), warm},
		row{"`inbox`", inbox(), warm},
		row{"`inbox`, after a commit on one branch", after(inbox(), commitOn("branch1")), warm},
		row{"`standup`", s.call("bench", "standup"), warm})
	if err != nil {
		return err
	}
	// The server starts only now, so that it does nothing while the commands are timed.
	server, err := b.startDashboard(s)
	if err != nil {
		return err
	}
	home, beside := func() *call { return server.page("/", "branch1") }, []*call{list()}
	err = b.compare(title+", in a running dashboard", []string{"`list`"},
		row{"`list`", beside[0], []*call{nil}},
		row{"Home", home(), beside},
		row{"Home, after a commit on one branch", after(home(), commitOn("branch1")), beside},
		row{"Home, after a commit on the default branch", after(home(), commitOn("main")), beside})
	if server.stop(); err != nil {
		return err
	}
	few, cold := *b, []*call{after(list(), dropCache)}
	few.runs = min(b.runs, 3)
	return few.compare(title+", with no cache", []string{"`list`"},
		row{"`list`", cold[0], []*call{nil}},
		row{"`tag list`", after(tagList(), dropCache), cold},
		row{"`inbox`", after(inbox(), dropCache), cold})
}

// addBranches adds branches that each have one task in review, one an hour up to now.
func (b *bench) addBranches(s store, free []task, branches int) error {
	var script strings.Builder
	commit := func(branch string, hoursAgo int, from, status string, tasks []task) {
		when := time.Now().Add(-time.Duration(hoursAgo) * time.Hour).Unix()
		fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter bench <bench@example.com> %d +0000\ndata 4\nwork\n%s", branch, when, from)
		for _, t := range tasks {
			file := strings.Replace(t.file(), "status: pending", "status: "+status, 1)
			fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", t.path(), len(file), file)
		}
	}
	from := "from refs/heads/main^0\n"
	for i := range branches {
		commit("main", branches-i, from, "completed", free[6*i:6*i+5])
		commit(fmt.Sprint("branch", i+1), branches-i, "from refs/heads/main\n", "review", free[6*i+5:6*i+6])
		from = ""
	}
	importer := b.command(s.dir, "git", "fast-import", "--quiet")
	importer.Stdin = strings.NewReader(script.String())
	if err := do(importer); err != nil {
		return err
	}
	return b.git(s.dir, "reset -q --hard", "gc -q")
}

// importing times one import into an empty store, beside git's adding and committing of the files that it wrote.
func (b *bench) importing() error {
	table := [][]string{{"Tasks", "Source", "Time", "CPU", "Peak memory", "Against the source", "`git add` and `git commit`"}}
	for _, tasks := range []int{10 * b.scale, 100 * b.scale} {
		cells, err := b.importOf(tasks)
		if err != nil {
			return err
		}
		table = append(table, cells)
	}
	b.table("Importing from Task Master", table)
	return nil
}

func (b *bench) importOf(tasks int) ([]string, error) {
	s, err := b.store(0, 0)
	if err != nil {
		return nil, err
	}
	file := s.dir + ".json"
	size, err := writeTaskMasterFile(file, tasks)
	if err != nil {
		return nil, err
	}
	ours, err := b.time(s.call("committed", "import", file))
	if err != nil {
		return nil, err
	}
	again := "--git-dir=" + s.dir + ".git --work-tree=. -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 "
	start := time.Now()
	if err := b.git(s.dir, again+"init -q", again+"add .tasks", again+"commit -q -m import"); err != nil {
		return nil, err
	}
	git := &call{samples: []sample{{wall: time.Since(start)}}}
	growth := ""
	if ours.peak > 0 {
		growth = fmt.Sprintf("%.1f×", float64(ours.peak)/float64(size))
	}
	return []string{thousands(tasks), megabytes(size), millis(ours.wall), millis(ours.cpu), megabytes(ours.peak), growth, against(ours, git)}, nil
}

// writeTaskMasterFile writes short tasks, since 100,000 of the usual ones would pass the limit for an import.
func writeTaskMasterFile(name string, tasks int) (size int64, err error) {
	file, err := os.Create(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	out := bufio.NewWriter(file)
	before := `{"master": {"metadata": {}, "tasks": [`
	for number := 1; number <= tasks; number++ {
		t := taskAt(number)
		n, _ := fmt.Fprintf(out, `%s
{"id": %d, "title": %q, "description": %[3]q, "details": %q, "status": %q, "priority": %q, "dependencies": [%s], "subtasks": []}`, // Flush reports a failure.
			before, number, t.title, t.text[:190], t.status("pending", "done"), t.priority, t.dependency(strconv.Itoa))
		before, size = ",", size+int64(n)
	}
	_, _ = out.WriteString("\n]}}\n")
	return size, out.Flush()
}
