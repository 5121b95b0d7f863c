package main_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gittasks/internal/testrepo"
)

var (
	safetyChanges = flag.Int("changes", 0, "run TestBesideTheUsersGit as a benchmark, with this many acknowledged changes")
	safetyRepos   = flag.Int("repos", 8, "how many repositories share the changes of that benchmark")
)

// safetyTally counts what happened in one or more repositories.
type safetyTally struct {
	sync.Mutex
	counts map[string]int
}

func (s *safetyTally) add(what string) {
	s.Lock()
	defer s.Unlock()
	s.counts[what]++
}

func (s *safetyTally) of(what string) int {
	s.Lock()
	defer s.Unlock()
	return s.counts[what]
}

// TestBesideTheUsersGit makes two changes a second, and kills some of them,
// while a user runs git commands that all succeed when left alone.
func TestBesideTheUsersGit(t *testing.T) {
	t.Parallel()
	for name, hidden := range map[string]bool{"visible": false, "hidden": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changes, repos := 20, 1
			if *safetyChanges > 0 {
				changes, repos = *safetyChanges, *safetyRepos
			}
			tally := &safetyTally{counts: map[string]int{}}
			t.Run("repos", func(t *testing.T) {
				var all sync.WaitGroup
				for seed := range repos {
					all.Go(func() {
						t.Run(fmt.Sprint(seed), func(t *testing.T) { newSafetyRun(t, tally, hidden).run(uint64(seed), changes/repos) })
					})
				}
				all.Wait()
			})
			t.Log(tally.counts)
			if tally.of("retried") == 0 || tally.of("recovered") == 0 {
				t.Error("the run reached no race, or no recovery")
			}
			if waited := tally.of("waited for git") > 0; waited == hidden {
				t.Errorf("waited for git: %v", waited)
			}
			// How often the user is disturbed depends on the machine's load, so only the benchmark judges it.
			if *safetyChanges > 0 && !hidden && (tally.of("commands failed")*100 >= tally.of("commands") || tally.of("left midway") > 0) {
				t.Error("the user's git was disturbed")
			}
		})
	}
}

type safetyRun struct {
	t      *testing.T
	repo   *testrepo.Repo
	origin *testrepo.Repo
	tally  *safetyTally
	hidden bool
	tasks  []string
	// acknowledged gives the branch on which each change's marker was reported.
	acknowledged map[string]string
}

func newSafetyRun(t *testing.T, tally *safetyTally, hidden bool) *safetyRun {
	s := &safetyRun{t: t, repo: testrepo.New(t), tally: tally, hidden: hidden, acknowledged: map[string]string{}}
	s.repo.Write("code", "0\n")
	s.repo.Write("draft", "0\n")
	s.repo.Commit("code")
	s.repo.Tasks("init")
	for i := range 5 {
		s.tasks = append(s.tasks, s.repo.Add(fmt.Sprint("Task ", i)))
	}
	s.repo.Git("branch", "other")
	s.origin = testrepo.At(t, testrepo.TempDir(t))
	s.origin.Git("init", "-q", "--bare")
	s.repo.Git("remote", "add", "origin", s.origin.Dir)
	s.repo.Git("push", "-qu", "origin", "main", "other")
	return s
}

func (s *safetyRun) run(seed uint64, changes int) {
	var stop atomic.Bool
	var user sync.WaitGroup
	user.Go(func() {
		for random := rand.New(rand.NewPCG(seed, 1)); !stop.Load(); {
			s.userStep(random)
		}
	})
	s.write(rand.New(rand.NewPCG(seed, 2)), changes)
	stop.Store(true)
	user.Wait()

	if lost := s.lost(); s.hidden {
		for range lost {
			s.tally.add("lost until rescued")
		}
	} else if len(lost) > 0 {
		s.t.Errorf("lost: %v", lost)
	}
	for _, branch := range []string{"main", "other"} {
		s.repo.Git("switch", "-q", branch)
		s.repo.Tasks("edit", s.tasks[0], "--priority", "medium") // Any change recovers the last one.
		if s.hidden {
			s.repo.Tasks("rescue", "--all")
		} else {
			sameValue(s.t, "status", s.repo.Git("status", "--porcelain", ".tasks"), "")
		}
		s.repo.Tasks("check")
	}
	if lost := s.lost(); len(lost) > 0 {
		s.t.Errorf("lost for good: %v", lost)
	}
	wantSoundRepository(s.repo)
}

// write goes on past the number of changes, without pausing, until it has met a race and a recovery.
func (s *safetyRun) write(random *rand.Rand, changes int) {
	writer := s.repo.With("GIT_TASKS_DEBUG=1")
	if s.hidden {
		writer = writer.With("HOST_PROC=" + testrepo.TempDir(s.t)) // The process table is read from there.
	}
	span := 100 * time.Millisecond // of the last change that met no obstacle
	start := time.Now()
	for i := 0; i < changes*2+500; i++ {
		enough := len(s.acknowledged) >= changes
		if enough && s.tally.of("retried") > 0 && s.tally.of("recovered") > 0 {
			return
		}
		if !enough {
			// The jitter keeps the changes from falling in step with anything.
			time.Sleep(time.Until(start.Add(time.Duration(i)*time.Second/2 + time.Duration(random.Int64N(int64(time.Second/4))))))
		}
		marker, id := fmt.Sprintf("MARK%dX", i), s.tasks[random.IntN(len(s.tasks))]
		args := [][]string{{"add", marker}, {"progress", id, marker}, {"progress", id, marker}, {"comment", id, marker}}[random.IntN(4)]
		cmd := writer.Command(testrepo.Binary(s.t), append(args, "--json")...)
		var stdout, stderr bytes.Buffer
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Setpgid: true}
		began := time.Now()
		if err := cmd.Start(); err != nil {
			s.t.Error(err)
			return
		}
		killAfter := time.Hour
		if random.IntN(8) == 0 || enough && i%2 == 0 {
			killAfter = time.Duration(random.Int64N(int64(span)))
		}
		timer := time.AfterFunc(killAfter, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		err := cmd.Wait()
		timer.Stop()
		for text, what := range map[string]string{
			"DEBUG waiting": "retried", "is still running": "waited for git", "DEBUG in doubt": "overlapped", "An interrupted change was": "recovered",
		} {
			if strings.Contains(stdout.String()+stderr.String(), text) {
				s.tally.add(what)
			}
		}
		var reply struct {
			Branch string
			Error  struct{ Code, Message string }
		}
		_ = json.Unmarshal(stdout.Bytes(), &reply)
		switch {
		case err == nil:
			s.acknowledged[marker] = reply.Branch
			s.tally.add("acknowledged")
			if !strings.Contains(stderr.String(), "DEBUG waiting") {
				span = time.Since(began)
			}
		case !cmd.ProcessState.Exited():
			s.tally.add("killed")
		case s.hidden || reply.Error.Code == "GIT_BUSY":
			s.tally.add("refused with " + reply.Error.Code)
		default:
			s.t.Errorf("%v: %s", args, stdout.String())
		}
	}
}

// lost lists the acknowledged markers that their branch lacks. Any branch will
// do when we could not see the user's git, and otherwise no other may have them.
func (s *safetyRun) lost() (lost []string) {
	found := map[string]map[string]int{}
	for _, branch := range []string{"main", "other"} {
		found[branch] = map[string]int{}
		for _, marker := range regexp.MustCompile(`MARK\d+X`).FindAllString(s.repo.Run("git", "grep", "-h", "MARK", branch, "--", ".tasks").Stdout, -1) {
			found[branch][marker]++
		}
	}
	for marker, branch := range s.acknowledged {
		copies := found["main"][marker] + found["other"][marker]
		switch {
		case copies == 0:
			lost = append(lost, marker)
		case !s.hidden && (copies > 1 || found[branch][marker] == 0):
			s.t.Errorf("%s was reported on %s, and is %d times on main and %d times on other", marker, branch, found["main"][marker], found["other"][marker])
		}
	}
	return lost
}

// userStep does one thing that a person might, none of which asks to drop a commit.
func (s *safetyRun) userStep(random *rand.Rand) {
	branch, text := s.repo.Git("branch", "--show-current"), fmt.Sprintln(random.Int64())
	var commands []string
	switch step := random.IntN(41); step / 4 {
	case 0:
		s.repo.Write("code", text)
		commands = []string{"commit -qam code"}
	case 1:
		s.repo.Write("code", text)
		commands = []string{"add code", "commit -qm code"}
	case 2:
		s.repo.Write("draft", text)
		commands = []string{"stash -q", "stash pop -q", "restore draft"}
	case 3:
		s.repo.Write("draft", text)
		commands = []string{"reset -q --hard"}
	case 4:
		s.repo.Write("litter", text)
		commands = []string{"clean -qfd"}
	case 5, 6:
		commands = []string{"switch -q " + map[string]string{"main": "other", "other": "main"}[branch]}
	case 7, 8, 9:
		s.commitUpstream(branch, text)
		commands = [][]string{
			{"pull -q --rebase"}, {"pull -q --no-rebase --no-edit"}, {"fetch -q", "merge -q --no-edit @{u}"}, {"fetch -q", "rebase -q @{u}"},
		}[step%4]
		commands = append(commands, "push -q")
	default:
		commands = []string{"gc -q"}
	}
	for _, command := range commands {
		time.Sleep(time.Duration(random.Int64N(int64(time.Second / 2))))
		// Fetching and pushing do not touch the checkout, and would flatter the count.
		if command != "fetch -q" && command != "push -q" {
			s.tally.add("commands")
		}
		if out := s.repo.Run("git", strings.Fields(command)...); out.Code != 0 {
			s.tally.add("commands failed")
			if !s.hidden {
				s.t.Logf("git %s: %s", command, out.Stderr+out.Stdout)
			}
			s.startAfresh()
			return
		}
	}
}

// commitUpstream adds someone else's commit to the remote's branch.
func (s *safetyRun) commitUpstream(branch, text string) {
	s.origin.Write("upstream", text)
	aside := s.origin.With("GIT_INDEX_FILE=" + s.origin.Path("aside"))
	aside.Git("read-tree", branch)
	aside.Git("update-index", "--add", "--cacheinfo", "100644,"+s.origin.Git("hash-object", "-w", "upstream")+",upstream")
	s.origin.Git("update-ref", "refs/heads/"+branch, s.origin.Git("commit-tree", "-p", branch, "-m", "upstream", aside.Git("write-tree")))
}

// startAfresh does what a user does after a command has failed.
func (s *safetyRun) startAfresh() {
	for marker, abort := range map[string]string{"rebase-merge": "rebase --abort", "MERGE_HEAD": "merge --abort"} {
		for attempt := 0; attempt < 10 && fileExists(s.repo.Path(".git/"+marker)); attempt++ {
			if attempt == 0 {
				s.tally.add("left midway")
			}
			s.repo.Run("git", strings.Fields(abort)...)
		}
	}
	s.repo.Run("git", "reset", "-q", "--hard")
	s.repo.Run("git", "stash", "clear")
}
