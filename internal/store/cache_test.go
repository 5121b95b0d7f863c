package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gittasks/gitstore"
	"gittasks/internal/task"
	"gittasks/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, r *testrepo.Repo) *gitstore.Repo {
	repo := must(gitstore.Open(t.Context(), r.Dir))
	t.Cleanup(repo.Close)
	return repo
}

const fullTask = `---
status: blocked
reason: No mail server
until: 2027-01-04
handover: h2b7kqx merged
asked: 2026-12-25T18:02:00Z by kim
submitted_by: kim
rejected: "2026-12-25T18:00:00Z by sam to kim: No tests"
priority: high
assignee: sam
parent: up
rank: a3
depends_on: [x, y]
labels: [api]
aliases: ["3.2"]
due: 2027-01-15
complexity: 4
created: 2026-12-25T17:30:00.5Z
---
# Café login

Spec words

## Progress

### 2026-12-25T18:02:00Z kim

Begun

## Closure

Shipped
`

// A digest is never edited: a change to what is cached takes a new format.
var formatDigests = map[int]string{1: "904b859ac6d7ad25", 2: "26ca6bd3a61e2ea8", 3: "da823c7c7fe38736", 4: "8e6573515d29a46b", 5: "92d2a6db2b7a8b92", 6: "30c017c8e3e171f9", 7: "d910cd8a4c870d2f", 8: "aef8fc997ad94d7f"}

func TestCacheFormatRisesWhenRecordsChange(t *testing.T) {
	t.Parallel()
	odd := strings.Split(strings.ReplaceAll(string(must(os.ReadFile("testdata/odd-lines.txt"))), "\r\n", "\n"), "\n")
	lines := strings.SplitAfter(fullTask, "\n")
	samples := []string{"", "\x00", "\xff", "\ufeff" + fullTask, strings.ReplaceAll(fullTask, "\n", "\r\n")}
	for _, line := range odd {
		samples = append(samples, line, "---\n"+line+"\n---\n")
		for i := range lines {
			samples = append(samples, strings.Join(slices.Replace(slices.Clone(lines), i, i+1, line+"\n"), ""))
		}
	}
	var out encoder
	for _, sample := range samples {
		for _, path := range []string{".tasks/ui/A--b.md", ".tasks/_comments/a/1.md"} {
			for _, kind := range []recordKind{new(Snapshot).taskRecords(), taskWords, commentWords} {
				file := gitstore.File{Path: path, Stamp: gitstore.Stamp{Size: 1, ModTime: 2, ChangeTime: 3, Inode: 4, Blob: "5"}}
				out.entry(file, kind.name+kind.derive(path, []byte(sample), nil))
			}
		}
	}
	if got := fmt.Sprintf("%.8x", sha256.Sum256(out)); got != formatDigests[cacheFormat] {
		t.Errorf("what is cached has changed: raise cacheFormat, and add its digest %q to formatDigests", got)
	}
}

func TestARecordHoldsEveryFieldOfMeta(t *testing.T) {
	t.Parallel()
	const file = ".tasks/ui/a.md"
	want := must(task.Parse(file, []byte(fullTask))).Meta
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() {
			t.Errorf("fullTask does not set %s", field.Name)
		}
	}
	got, _, _ := newRecordReader().decode(file, recordOf(file, []byte(fullTask), nil))
	if diff := cmp.Diff(want, *got); diff != "" {
		t.Error(diff)
	}
}

// readCounting gives the records of a branch's files, and how many of them were not cached.
func readCounting(t *testing.T, r *testrepo.Repo, repo *gitstore.Repo, branch string) (records []string, derived int) {
	var count atomic.Int32
	kind := recordKind{"test", func(_ string, data []byte, _ error) string { count.Add(1); return string(data) }}
	place := gitstore.Place{Branch: branch, Commit: r.Git("rev-parse", branch)}
	source := repo.Snapshot(place)
	records = must(newCache(repo, place).records(t.Context(), source, kind, must(source.Files(t.Context(), task.Dir, nil))))
	return records, int(count.Load())
}

func commitTasks(r *testrepo.Repo, from, to int, text string) {
	for i := from; i < to; i++ {
		r.Write(fmt.Sprintf(".tasks/t%02d.md", i), fmt.Sprint("# ", text, i))
	}
	r.Commit("docs: plan")
}

func TestBranchesShareTheCacheAndDoNotEvictEachOther(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	commitTasks(r, 0, 30, "main")
	for i, branch := range []string{"a", "b"} {
		r.Git("switch", "-qc", branch, "main")
		commitTasks(r, 20+i, 32+i, branch)
	}
	repo := open(t, r)
	cold := map[string][]string{}
	for _, step := range []struct {
		branch  string
		derived int
	}{{"main", 30}, {"a", 12}, {"b", 12}, {"main", 0}, {"a", 0}, {"b", 0}} {
		records, derived := readCounting(t, r, repo, step.branch)
		if cold[step.branch] == nil {
			cold[step.branch] = records
		}
		if diff := cmp.Diff(cold[step.branch], records); derived != step.derived || diff != "" || records[25] != "# "+step.branch+"25" {
			t.Errorf("%s: read %d files, want %d; got %q\n%s", step.branch, derived, step.derived, records[25], diff)
		}
	}
}

func TestADamagedCacheIsWrittenAgain(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	commitTasks(r, 0, 10, "task")
	repo := open(t, r)
	want, _ := readCounting(t, r, repo, "main")
	name := must(filepath.Rel(r.Dir, newCache(repo, gitstore.Place{}).path(recordKind{name: "test"})))
	whole := r.Read(name)
	for _, damaged := range []string{"", whole[:3], whole[:len(whole)/2], whole[:len(whole)-1], strings.Repeat("\x00", len(whole)), strings.Replace(whole, "task3", "task4", 1)} {
		r.Write(name, damaged)
		got, derived := readCounting(t, r, repo, "main")
		if diff := cmp.Diff(want, got); diff != "" || derived != 10 || r.Read(name) != whole {
			t.Errorf("after %.20q, %d files were read\n%s", damaged, derived, diff)
		}
	}
}

func TestOtherVersionsAreKeptNewestFirstWhileTheyFit(t *testing.T) {
	t.Parallel()
	if got := string(appendWithin(encoder("own "), []string{"new ", "old ", "older"}, 12)); got != "own new old " {
		t.Errorf("got %q", got)
	}
}

func TestPruningRemovesTheOldestFiles(t *testing.T) {
	t.Parallel()
	dir := testrepo.At(t, t.TempDir())
	c := cache{dir: dir.Dir, began: time.Now()}
	for name, age := range map[string]time.Duration{"new": 0, "older": time.Hour, "oldest": 2 * time.Hour, "stale": cacheLifetime + time.Hour} {
		dir.Write(name, "12345")
		if err := os.Chtimes(dir.Path(name), time.Time{}, c.began.Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		room int64
		want []string
	}{{100, []string{"new", "older", "oldest"}}, {14, []string{"new", "older"}}} {
		c.prune(step.room)
		var left []string
		for _, entry := range must(os.ReadDir(c.dir)) {
			left = append(left, entry.Name())
		}
		if diff := cmp.Diff(step.want, left); diff != "" {
			t.Errorf("with room for %d bytes: %s", step.room, diff)
		}
	}
}

func TestAFileChangedWithinATickIsNotCached(t *testing.T) {
	t.Parallel()
	c := cache{began: time.Unix(1000, 500e6)}
	for ago, want := range map[time.Duration]bool{
		10 * time.Millisecond: false, 60 * time.Millisecond: true,
		1500 * time.Millisecond: false, 2500 * time.Millisecond: true, // whole seconds, as on FAT
	} {
		if got := c.trusts(gitstore.Stamp{ChangeTime: c.began.Add(-ago).UnixNano()}); got != want {
			t.Errorf("a file changed %v ago: trusted is %v", ago, got)
		}
	}
}

// A warm read of 10,000 tasks decodes that many records.
func BenchmarkDecodeRecords(b *testing.B) {
	const file = ".tasks/ui/a.md"
	record := recordOf(file, []byte(fullTask), nil)
	b.ReportAllocs()
	for b.Loop() {
		reader := newRecordReader()
		for range 10_000 {
			reader.decode(file, record)
		}
	}
}
