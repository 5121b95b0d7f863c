package lists_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/oversight"
	"gittasks/internal/task"
	te "gittasks/internal/testengine"
	"gittasks/internal/testrepo"
	"gittasks/internal/warm"
)

// script is input for git fast-import.
type script struct {
	strings.Builder
	commits int
}

// commit begins a commit on a ref. Its parents are revisions, or marks that earlier calls gave.
func (s *script) commit(ref string, parents ...string) (mark string) {
	s.commits++
	when := time.Now().Add(time.Duration(s.commits-1000) * time.Second).Unix()
	fmt.Fprintf(&s.Builder, "commit %s\nmark :%d\ncommitter dev <dev@example.com> %d +0000\ndata 0\nfrom %s\n", ref, s.commits, when, parents[0])
	for _, parent := range parents[1:] {
		fmt.Fprintf(&s.Builder, "merge %s\n", parent)
	}
	return fmt.Sprint(":", s.commits)
}

func (s *script) write(file, content string) {
	fmt.Fprintf(&s.Builder, "M 100644 inline .tasks/%s\ndata %d\n%s\n", file, len(content), content)
}

func (s *script) run(t *testing.T, r *testrepo.Repo) {
	importer := r.Command("git", "fast-import", "--quiet", "--force")
	importer.Stdin = strings.NewReader(s.String())
	if out, err := importer.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.Reset()
	r.Git("reset", "-q", "--hard")
}

const randomTasks = 40

// change does something that merges and hand edits can do to a store, sensible or not.
func (s *script) change(random *rand.Rand, number int) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	other := func() string { return fmt.Sprint("t", random.IntN(randomTasks+5)) }
	folder := []string{"", "", "", "web/"}[number%4]
	file := fmt.Sprintf("%st%d.md", folder, number)
	content := "---\nstatus: " + pick("pending", "pending", "pending", "pending", "completed", "in_progress", "review", "blocked", "deferred\nuntil: 2020-01-01") + "\n" +
		pick("", "", "", "parent: "+other()+"\n") + pick("", "", "depends_on: ["+other()+"]\n") + pick("", "", "", "assignee: reviewer\n") + "---\n\n# Task\n"
	switch random.IntN(26) {
	case 0:
		fmt.Fprintf(&s.Builder, "D .tasks/%s\n", file)
	case 1:
		fmt.Fprintf(&s.Builder, "D .tasks/%s\n", file)
		s.write(fmt.Sprintf("_deleted/t%d.md", number), content)
	case 2:
		s.write(file, "---\nstatus: [\n")
	case 3:
		fmt.Fprintf(&s.Builder, "D .tasks/%s\n", file)
		fallthrough
	case 4:
		s.write(fmt.Sprintf("%st%d--again.md", pick("", "web/", "b1/"), number), content)
	case 5:
		s.write(pick("", "web/", "b2/")+"README.md", "---\ndescription: "+other()+"\n"+pick("", "branches: [b3]\n")+"---\n")
	case 6:
		fmt.Fprintf(&s.Builder, "M 120000 inline .tasks/%s\ndata 5\nt1.md\n", file)
	case 7:
		fmt.Fprintf(&s.Builder, "D .tasks/_deleted/t%d.md\n", number)
	case 8:
		s.write(fmt.Sprintf("_deleted/t%d--again.md", number), content)
	case 9:
		s.write("config.yml", pick("lease: 1h\n", "format: 1\n", "lease: [\n"))
	default:
		s.write(file, content)
	}
}

// Listing counts a branch by how it differs from the default one, and showing it loads all of its tasks.
func TestEachTagIsListedAsItIsShown(t *testing.T) {
	t.Parallel()
	for seed := range uint64(testrepo.Size(1, 9)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random, s := te.New(t, te.Tasks{"held": "", "waits": "depends_on: [held]"}), rand.New(rand.NewPCG(seed+2, 1)), &script{}
			r.Git("remote", "add", "origin", r.Dir)
			r.Git("branch", "working")
			_, err := te.Update(t, te.Agent(r, "dev").OnTag("working"), te.Step("held", engine.Action{}, task.Step{To: task.InProgress}))
			te.Expect(t, err, "")
			trunk := []string{s.commit("refs/heads/main", "refs/heads/main^0")}
			for number := range randomTasks {
				s.change(random, number)
			}
			refs := []string{"heads/main", "heads/main", "remotes/origin/main", "heads/b1", "heads/b2", "heads/b3", "heads/b4", "remotes/origin/b4", "remotes/origin/b5"}
			tips := map[string]string{}
			server, release := warm.With(t.Context())
			defer release()
			for round := range 3 {
				for range 24 / (1 + 2*round) {
					ref := refs[random.IntN(len(refs))]
					parents := []string{trunk[random.IntN(len(trunk))]}
					if ref == "heads/main" {
						parents[0] = trunk[len(trunk)-1]
					} else if tips[ref] != "" && random.IntN(3) > 0 {
						parents = slices.Compact([]string{tips[ref], parents[0]})[:1+random.IntN(2)]
					}
					if tips[ref] = s.commit("refs/"+ref, parents...); ref == "heads/main" {
						trunk = append(trunk, tips[ref])
					}
					for range 1 + random.IntN(4) {
						s.change(random, random.IntN(randomTasks+5))
					}
				}
				s.run(t, r)
				trunk, tips = []string{r.Git("rev-parse", "main~1"), r.Git("rev-parse", "main")}, map[string]string{}
				expectListedAsShown(server, t, twoHoursOn(te.Person(r)))
			}
		})
	}
}

// The context is for the listing alone, and may be a server's.
func expectListedAsShown(ctx context.Context, t *testing.T, e engine.Engine) {
	t.Helper()
	listed, err := lists.List(ctx, e, lists.ListRequest{Archived: true, Remote: true})
	te.Expect(t, err, "")
	if len(listed.Data) < 4 {
		t.Fatalf("only these are listed: %+v", listed.Data)
	}
	for _, row := range listed.Data {
		shown, err := lists.Show(t.Context(), e, lists.ShowRequest{Name: row.Name})
		te.Expect(t, err, "")
		if shown.Data.Current = row.Current; !reflect.DeepEqual(row, shown.Data.Tag) {
			t.Errorf("listed as %+v\n shown as %+v", row, shown.Data.Tag)
		}
	}
}

// Of two files for one deleted task, or of two READMEs for one list, a branch may remove or change either.
func TestABranchWithTwinFilesIsListedAsItIsShown(t *testing.T) {
	r, s := te.New(t, te.Tasks{"waits": "depends_on: [gone]"}), &script{}
	twins := []string{"_deleted/gone--again.md", "_deleted/gone.md", "README.md", "readme.md"}
	base := s.commit("refs/heads/main", "refs/heads/main^0")
	for _, file := range twins {
		s.write(file, "---\ndescription: "+file+"\n---\n")
	}
	for i, file := range twins {
		s.commit(fmt.Sprint("refs/heads/removed", i), base)
		fmt.Fprintf(&s.Builder, "D .tasks/%s\n", file)
		s.commit(fmt.Sprint("refs/heads/changed", i), base)
		s.write(file, "---\ndescription: changed\n---\n")
	}
	s.commit("refs/heads/large", base)
	s.write("readme.md", strings.Repeat("x", task.MaxFileBytes+1))
	s.write("config.yml", "#"+strings.Repeat("x", task.MaxFileBytes))
	s.run(t, r)
	expectListedAsShown(t.Context(), t, te.Person(r))
}

func TestABranchIsCountedByWhereItPartedAndByItsOwnLinks(t *testing.T) {
	const pending, completed = "# Task\n", "---\nstatus: completed\n---\n# Task\n"
	r, s := te.New(t, nil), &script{}
	before := s.commit("refs/heads/main", "refs/heads/main^0")
	s.write("a.md", pending)
	s.write("b.md", pending)
	s.write("done.md", completed)
	after := s.commit("refs/heads/main", before)
	s.write("a.md", completed)
	// These two have the same files, but only the second has reopened the task.
	s.commit("refs/heads/behind", before)
	s.commit("refs/heads/reopened", after)
	s.write("a.md", pending)
	s.commit("refs/heads/linked", after)
	s.write("b.md", "---\ndepends_on: [done]\n---\n# Task\n")
	s.run(t, r)
	expectListedAsShown(t.Context(), t, te.Person(r))
}

func TestHandEditsCountOnlyInTheirWorktree(t *testing.T) {
	r := te.New(t, te.Tasks{"a": "", "b": "depends_on: [a]", "c": "depends_on: [gone]", "z": ""})
	for _, branch := range []string{"one", "two", "three"} {
		r.Git("branch", branch)
	}
	server, release := warm.With(t.Context())
	defer release()
	file := func(id string) string { return r.Git("ls-files", ".tasks/"+id+"*.md") }
	for _, edit := range []func(){
		func() {},
		func() { r.Write(file("a"), "---\nstatus: completed\n---\n# Task\n") },
		func() { r.Write(".tasks/new.md", "# Task\n") },
		func() { r.Write(".tasks/zz.md", "# Task\n") },
		func() { r.Git("rm", "-q", file("z")) },
		func() { r.Write(".tasks/_deleted/gone.md", "# Task\n") },
		func() { r.Write(".tasks/README.md", "---\ndescription: Mine\n---\n") },
	} {
		edit()
		expectListedAsShown(server, t, te.Person(r))
		r.Git("stash", "-qu")
	}
}

func TestABranchFromALaterReleaseIsNamedAndLeftOut(t *testing.T) {
	r, s := te.New(t, te.Tasks{"a": ""}), &script{}
	s.commit("refs/heads/later", "refs/heads/main^0")
	s.write("config.yml", "format: 99\n")
	s.run(t, r)
	listed, err := lists.List(t.Context(), te.Person(r), lists.ListRequest{})
	te.Expect(t, err, "")
	if len(listed.Data) != 1 || len(listed.Warnings) != 1 || !strings.Contains(listed.Warnings[0], "the tag later cannot be read") {
		t.Errorf("got %+v, with %q", listed.Data, listed.Warnings)
	}
}

func TestABranchIsCountedByItsOwnLease(t *testing.T) {
	r, s := te.New(t, te.Tasks{"held": ""}), &script{}
	r.Git("branch", "working")
	r.Git("branch", "other")
	_, err := te.Update(t, te.Agent(r, "dev").OnTag("working"), te.Step("held", engine.Action{}, task.Step{To: task.InProgress}))
	te.Expect(t, err, "")
	s.commit("refs/heads/impatient", "refs/heads/main^0")
	s.write("config.yml", "lease: 1h\n")
	s.run(t, r)
	expectListedAsShown(t.Context(), t, twoHoursOn(te.Person(r)))
}

func twoHoursOn(e engine.Engine) engine.Engine {
	then := time.Now().Add(2 * time.Hour)
	e.Clock = func() time.Time { return then }
	return e
}

// Loading a branch's tasks allocates a third of what the two operations do with one branch.
func TestBranchesCostLittleBesideTheStore(t *testing.T) {
	const tasks, branches = 1000, 30
	r, s := te.New(t, nil), &script{}
	s.commit("refs/heads/main", "refs/heads/main^0")
	for number := range tasks {
		s.write(fmt.Sprintf("t%d.md", number), "# Task\n")
	}
	s.commit("refs/heads/first", ":1")
	s.run(t, r)
	e := te.Person(r)
	allocated := func() uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := lists.List(t.Context(), e, lists.ListRequest{})
		te.Expect(t, err, "")
		_, err = oversight.Inbox(t.Context(), e, oversight.InboxRequest{})
		te.Expect(t, err, "")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// The first run fills the caches.
	settled := func() uint64 { return min(allocated(), allocated()) }
	few := settled()
	for number := range branches {
		s.commit(fmt.Sprint("refs/heads/b", number), "refs/heads/main^0")
		s.write(fmt.Sprintf("t%d.md", number), "---\nstatus: completed\n---\n# Task\n")
	}
	s.run(t, r)
	if many := settled(); many > few+branches*few/10 {
		t.Errorf("%d branches take %d bytes, and one %d", branches, many, few)
	}
	s.commit("refs/heads/main", "refs/heads/main^0")
	s.write("t999.md", "---\nstatus: completed\n---\n# Task\n")
	s.run(t, r)
	if moved := allocated(); moved > few+branches*few/10 {
		t.Errorf("once the default branch has moved, %d branches take %d bytes, and one %d", branches, moved, few)
	}
}
