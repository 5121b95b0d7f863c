package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// store is a git-tasks store, and the calls that are timed in it.
type store struct {
	dir, binary string
	tasks       int
	subject     task
}

func (b *bench) store(tasks, codeFiles int) (store, error) {
	dir, err := b.newStore(gitTasksFormat, tasks, codeFiles)
	return store{dir: dir, binary: b.binary, tasks: tasks, subject: subject(tasks)}, err
}

func (s store) call(want string, args ...string) *call {
	return &call{dir: s.dir, program: s.binary, args: args, want: want}
}

// query matches the subject's title, and few others.
func (s store) query() string { return strings.TrimPrefix(s.subject.title, "Rework the ") }

// work is the everyday commands. Each status change also takes or ends a claim.
func (s store) work() (list, show, next, search, status, add *call) {
	id, title := s.subject.id(), s.subject.title
	return s.call(title, "list"), s.call(title, "show", id), s.call("pending, ready", "next"), s.call(title, "search", s.query()),
		s.call("committed", "status", id).alternating("in_progress", "pending"), s.call("committed", "add").varying(newTitle)
}

func newTitle(run int) (string, error) { return fmt.Sprint("Another task ", run), nil }

func (s store) gitStatus() *call {
	return &call{dir: s.dir, program: "git", args: []string{"status", ".tasks"}, want: "nothing to commit"}
}

// gitCommit commits a hand edit to a task other than the subject.
func (s store) gitCommit() *call {
	file := taskAt(s.subject.number - 1).path()
	commit := &call{dir: s.dir, program: "git", args: []string{"commit", "--only", "-m", "edit"}, want: "1 file changed"}
	return commit.varying(func(int) (string, error) { return file, appendTo(filepath.Join(s.dir, file), "More.\n") })
}

// rivals makes the same backlog for all three tools.
func (b *bench) rivals(tasks int) (ours store, backlog, master peer, err error) {
	if ours, err = b.store(tasks, b.scale); err == nil {
		if backlog, err = b.newPeer(backlogFormat, tasks); err == nil {
			master, err = b.newPeer(taskMasterFormat, tasks)
		}
	}
	return ours, backlog, master, err
}

func (b *bench) commands() error {
	for _, tasks := range []int{b.scale, 10 * b.scale} {
		s, backlog, master, err := b.rivals(tasks)
		if err != nil {
			return err
		}
		list, show, next, search, status, add := s.work()
		number, gitStatus, gitCommit := strconv.Itoa(s.subject.number), s.gitStatus(), s.gitCommit()
		task := func(args ...string) *call {
			return backlog.call("TASK-", "backlog", append([]string{"task"}, args...)...)
		}
		err = b.compare(thousands(tasks)+" tasks", []string{"git", "Backlog.md", "Task Master"},
			row{"`list`", list, []*call{gitStatus, task("list", "--plain"), master.call("Rework", "task-master", "list")}},
			row{"`show`", show, []*call{gitStatus, task(number, "--plain"), master.call("Rework", "task-master", "show", number)}},
			row{"`next`", next, []*call{gitStatus, task("list", "--plain", "--ready", "--sort", "priority", "--limit", "1"), master.call("Rework", "task-master", "next")}},
			row{"`search`", search, []*call{gitStatus, backlog.call(s.subject.title, "backlog", "search", "--plain", s.query()), nil}},
			row{"`status`", status, []*call{
				gitCommit, task("edit", number, "--plain", "--status").alternating("In Progress", "To Do"),
				master.call(number, "task-master", "set-status", "--id", number, "--status").alternating("in-progress", "pending"),
			}},
			row{"`add`", add, []*call{gitCommit, task("create", "--plain").varying(newTitle), nil}})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) mcp() error {
	s, backlog, master, err := b.rivals(b.scale)
	if err != nil {
		return err
	}
	large, err := b.store(10*b.scale, b.scale)
	if err != nil {
		return err
	}
	return b.compare("MCP: from start to the first list of tasks", []string{"Backlog.md", "Task Master"},
		row{thousands(s.tasks) + " tasks", s.call("Rework", "mcp").serving("task_list", "{}"), []*call{
			backlog.call("Rework", "backlog", "mcp", "start").serving("task_list", "{}"),
			master.call("Rework", "task-master-mcp").serving("get_tasks", fmt.Sprintf(`{"projectRoot":%q}`, master.dir)),
		}},
		row{thousands(large.tasks) + " tasks", large.call("Rework", "mcp").serving("task_list", "{}"), []*call{nil, nil}})
}

func (b *bench) history() error {
	commits := 10 * b.scale
	var rows []row
	for _, layout := range []struct{ name, git string }{
		{"packed", "repack -adq"},
		{"packed, with Bloom filters", "commit-graph write --reachable --changed-paths"},
	} {
		s, err := b.store(b.scale, b.scale)
		if err == nil {
			err = b.addHistory(s, commits)
		}
		if err == nil {
			err = b.git(s.dir, "repack -adq", layout.git)
		}
		if err != nil {
			return err
		}
		floor := &call{dir: s.dir, program: "git", args: []string{"log", "--", s.subject.path()}, want: "start"}
		rows = append(rows, row{"`log ID`, " + layout.name, s.call("added", "log", s.subject.id()), []*call{floor}})
	}
	return b.compare(fmt.Sprintf("%s commits to %s tasks", thousands(commits), thousands(b.scale)), []string{"`git log -- FILE`"}, rows...)
}

// addHistory adds commits that each log progress on one task, going round them all.
func (b *bench) addHistory(s store, commits int) error {
	importer := b.command(s.dir, "git", "fast-import", "--quiet")
	importer.Stderr = b.log
	in, err := importer.StdinPipe()
	if err != nil {
		return err
	}
	if err := importer.Start(); err != nil {
		return err
	}
	now, from := time.Now().UTC(), "from refs/heads/main^0\n"
	for i := range commits {
		t := taskAt(1 + i%s.tasks)
		entries := strings.Repeat("### 2026-01-02T00:00:00Z bench\n\nA step further.\n\n", 1+i/s.tasks)
		file := strings.Replace(t.file(), "## Closure", entries+"## Closure", 1)
		message := fmt.Sprintf("chore(tasks): progress %s %s\n\nTask: %[1]s\nTask-Action: progress\nTask-Agent: bench\n", t.id(), t.title)
		// A failed write shows in how git exits.
		_, _ = fmt.Fprintf(in, "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata %d\n%s%sM 100644 inline %s\ndata %d\n%s\n",
			now.Unix()+int64(i), len(message), message, from, t.path(), len(file), file)
		from = ""
	}
	_ = in.Close()
	if err := importer.Wait(); err != nil {
		return err
	}
	return b.git(s.dir, "reset -q --hard")
}

// busyStore is the dearest everyday case: every read has to judge each claim, and
// to find what the default branch has finished since this one left it.
func (b *bench) busyStore() (s store, title string, err error) {
	if s, err = b.store(10*b.scale, b.scale); err != nil {
		return s, "", err
	}
	each := b.scale * 3 / 10
	var ids []string
	for t := range freeTasks(s.subject.number+1, s.tasks) {
		ids = append(ids, t.id())
	}
	ids = ids[:min(len(ids), 2*each)]
	finished, claimed := ids[:len(ids)/2], ids[len(ids)/2:]
	for _, step := range [][]string{
		{"git", "branch", "feature"},
		append([]string{b.binary, "done"}, finished...),
		{"git", "update-ref", "refs/remotes/origin/main", "main"},
		{"git", "switch", "-q", "feature"},
		{"git", "branch", "-f", "main"},
		append([]string{b.binary, "done"}, claimed...),
	} {
		if err := do(b.command(s.dir, step[0], step[1:]...)); err != nil {
			return s, "", err
		}
	}
	return s, fmt.Sprintf("%s tasks, on a branch with %d claims, and %d more tasks finished on origin/main", thousands(s.tasks), len(claimed), len(finished)), nil
}

func (b *bench) branch() error {
	s, title, err := b.busyStore()
	if err != nil {
		return err
	}
	_, _, _, _, status, _ := s.work()
	return b.compare(title, []string{"git"}, row{"`status`", status, []*call{s.gitCommit()}})
}

func (b *bench) codeFiles() error {
	s, err := b.store(b.scale, 100*b.scale)
	if err != nil {
		return err
	}
	_, _, _, _, status, add := s.work()
	gitCommit := []*call{s.gitCommit()}
	return b.compare(fmt.Sprintf("%s tasks beside %s code files", thousands(b.scale), thousands(100*b.scale)), []string{"git"},
		row{"`status`", status, gitCommit}, row{"`add`", add, gitCommit})
}

func (b *bench) large() error {
	var calls [2][]*call
	for i, tasks := range []int{10 * b.scale, 100 * b.scale} {
		s, err := b.store(tasks, b.scale)
		if err != nil {
			return err
		}
		list, show, next, search, status, add := s.work()
		calls[i] = []*call{list, show, next, search, status, add, s.gitStatus(), s.gitCommit()}
	}
	if err := b.interleave(append(calls[0], calls[1]...)...); err != nil {
		return err
	}
	table := [][]string{{"Work", "Time", "Against " + thousands(10*b.scale), "Peak memory", "Against " + thousands(10*b.scale)}}
	for i, c := range calls[1] {
		name, small, large := c.args[0], calls[0][i].median(), c.median()
		if c.program == "git" {
			name = "git " + name
		}
		growth := ""
		if small.peak > 0 {
			growth = fmt.Sprintf("%.1f×", float64(large.peak)/float64(small.peak))
		}
		table = append(table, []string{"`" + name + "`", millis(large.wall), fmt.Sprintf("%.1f×", float64(large.wall)/float64(small.wall)), megabytes(large.peak), growth})
	}
	b.table(thousands(100*b.scale)+" tasks", table)
	return nil
}

func (b *bench) growth() error {
	s, err := b.store(10*b.scale, b.scale)
	if err == nil {
		err = b.git(s.dir, "config --unset gc.auto")
	}
	if err != nil {
		return err
	}
	mutations := 5 * b.scale
	progress := s.call("committed", "progress")
	var size, largest int64
	var slowest time.Duration
	for i := range mutations {
		progress.args = []string{"progress", idOf(1 + i*7%s.tasks), fmt.Sprint("Step ", i)}
		took, err := b.time(progress)
		if err != nil {
			return err
		}
		progress.samples, slowest = append(progress.samples, took), max(slowest, took.wall)
		if done := i + 1; done%10 == 0 || done == mutations {
			if size, err = sizeOf(filepath.Join(s.dir, ".git")); err != nil {
				return err
			}
			if largest = max(largest, size); done%500 == 0 {
				b.progress("%s after %d mutations", megabytes(size), done)
			}
		}
	}
	all := progress.median()
	b.table(fmt.Sprintf("%s mutations of %s tasks, with `gc.auto` unset", thousands(mutations), thousands(s.tasks)), [][]string{
		{"Git directory at the end", "At its largest", "Median mutation", "Slowest", "Peak memory"},
		{megabytes(size), megabytes(largest), millis(all.wall), millis(slowest), megabytes(all.peak)},
	})
	return nil
}

// sizeOf counts each file and folder in whole blocks of 4 KiB, as most disks do.
func sizeOf(dir string) (size int64, err error) {
	const block = 4 << 10
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += (info.Size() + block - 1) / block * block
		}
		return err
	})
	return size, err
}
