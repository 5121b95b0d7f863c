package gitstore_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gittasks/gitstore"
	"gittasks/internal/testrepo"
	"gittasks/internal/warm"
)

// served is a folder of enough files to be watched, as a server sees it.
type served struct {
	*testrepo.Repo
	t     *testing.T
	ctx   context.Context
	store *gitstore.Repo
}

func serve(t *testing.T) served {
	t.Parallel()
	repo := testrepo.New(t)
	for i := range 300 {
		repo.Write(fmt.Sprintf("notes/%d.md", i), "first")
	}
	repo.Write("notes/a/b/deep.md", "first")
	ctx, release := warm.With(t.Context())
	t.Cleanup(release)
	s := served{repo, t, ctx, open(t, repo)}
	s.check("the first call")
	s.check("the call that starts to watch")
	return s
}

func (s served) list(ctx context.Context, dir string) []gitstore.File {
	files, err := s.store.Snapshot(gitstore.Place{Worktree: s.Dir}).Files(ctx, dir, func(dir string) bool { return strings.HasSuffix(dir, "_") })
	if err != nil {
		return []gitstore.File{{Path: err.Error()}}
	}
	return append([]gitstore.File{}, files...)
}

// check compares what the server lists with a fresh scan.
func (s served) check(after string) {
	s.t.Helper()
	for _, dir := range []string{"notes", "notes/a"} {
		if got, want := s.list(s.ctx, dir), s.list(s.t.Context(), dir); fmt.Sprint(got) != fmt.Sprint(want) {
			s.t.Fatalf("after %s, %s is stale:\n%s", after, dir, cmp.Diff(want, got))
		}
	}
}

// isWatched asks the kernel whether this process has a watch on a file.
func (s served) isWatched(name string) bool {
	infos, _ := filepath.Glob("/proc/self/fdinfo/*")
	for _, file := range s.list(s.t.Context(), "notes") {
		for i := 0; file.Path == name && i < len(infos); i++ {
			if info, _ := os.ReadFile(infos[i]); strings.Contains(string(info), fmt.Sprintf(" ino:%x ", file.Stamp.Inode)) {
				return true
			}
		}
	}
	return false
}

func (s served) needWatcher() {
	if runtime.GOOS != "linux" {
		s.t.Skip("only Linux has the watcher")
	}
	if !s.isWatched("notes/1.md") {
		testrepo.Missing(s.t, "inotify in the temporary folder")
	}
}

func TestAServerSeesEveryKindOfChange(t *testing.T) {
	s := serve(t)
	s.needWatcher()
	outside := testrepo.TempDir(t)
	for _, step := range []string{
		"echo more >>notes/1.md", "echo new >notes/new.md", "rm notes/2.md", "mv notes/3.md notes/a/3.md", "echo more >>notes/a/3.md", "chmod 600 notes/4.md",
		"ln notes/5.md $1/hard", "echo more >>$1/hard", "ln notes/6.md notes/twin.md", "echo more >>notes/twin.md", "rm notes/twin.md",
		"mkdir -p notes/c/d notes/skip_ && echo new >notes/c/d/e.md && echo new >notes/skip_/f.md", "echo more >>notes/c/d/e.md",
		"mv notes/a $1/a", "echo more >>$1/a/b/deep.md", "ln -s $1/a notes/a", "echo more >>$1/a/b/deep.md", "rm notes/a && mv $1/a notes/a",
		"echo more >>notes/a/b/deep.md", "rm notes/7.md && mkdir notes/7.md && echo new >notes/7.md/x", "rm -r notes/c && echo new >notes/c",
		"ln -sf 9.md notes/8.md", "mkdir notes/.git && echo new >notes/.git/x",
		"cp -R notes copy && mv notes old && mv copy notes", "echo more >>notes/1.md", "mv notes gone", "ln -s gone notes", "rm notes && mv gone notes",
		"echo more >>notes/1.md", `mv "$PWD" $1/tree && cp -R $1/tree "$PWD"`, "echo more >>notes/1.md",
	} {
		if out := s.Run("sh", "-c", step, "sh", outside); out.Code != 0 {
			t.Fatalf("%s: %s", step, out.Stderr)
		}
		s.check(step)
	}
	equal(t, "still watching", s.isWatched("notes/1.md"), true)
}

func TestAServerSeesAChangeAfterTheKernelsQueueOverflowed(t *testing.T) {
	s := serve(t)
	s.needWatcher()
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	events, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	must(t, err)
	for i := range events { // The kernel joins equal events that follow each other, so two files take turns.
		must(t, os.Chmod(s.Path(fmt.Sprintf("notes/%d.md", i%2)), 0o644))
	}
	s.Write("notes/99.md", "its event is dropped")
	s.check("an overflow")
	s.Write("notes/98.md", "later")
	s.check("a later edit")
}

func TestAServerScansWhereItCannotWatch(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	for i := range 300 {
		repo.Write(fmt.Sprintf("notes/%d.md", i), "first")
	}
	_ = os.Symlink("notes", repo.Path("NOTES")) // This looks like a file system that ignores case, and fails on one that does.
	ctx, release := warm.With(t.Context())
	defer release()
	s := served{repo, t, ctx, open(t, repo)}
	for i := range 4 {
		s.Write("notes/1.md", strings.Repeat("x", i))
		s.check("an edit")
	}
	equal(t, "watching", s.isWatched("notes/1.md"), false)
}

func TestCallsThatOverlapEachSeeTheirOwnEdit(t *testing.T) {
	s := serve(t)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(writer)))
			for size := range int64(50) {
				name := fmt.Sprintf("notes/w%d/%d/x.md", writer, random.IntN(5))
				s.Write(name, strings.Repeat("x", int(size)))
				seen := false
				for _, file := range s.list(s.ctx, "notes") {
					seen = seen || file.Path == name && file.Stamp.Size == size
				}
				if !seen {
					t.Errorf("%s with %d bytes was not seen", name, size)
				}
			}
		})
	}
	writers.Wait()
	s.check("all the edits")
}
