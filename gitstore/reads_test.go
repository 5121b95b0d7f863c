package gitstore_test

import (
	"fmt"
	"strings"
	"testing"

	"gittasks/gitstore"
	"gittasks/internal/fault"
	"gittasks/internal/testrepo"
)

func TestOpen(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	linked := repo.Worktree("linked")
	for dir, root := range map[string]string{repo.Path("notes"): repo.Dir, repo.Path(".git/refs"): repo.Dir, linked.Path("src"): linked.Dir} {
		store := open(t, testrepo.At(t, dir))
		equal(t, "root", store.Root(), root)
		equal(t, "state folder", store.StateDir(), repo.Path(".git/tasks"))
	}
	_, err := gitstore.Open(t.Context(), testrepo.TempDir(t))
	wantFault(t, err, fault.NoRepository, "git init")
	_, err = gitstore.Open(t.Context(), repo.Path("absent"))
	wantFault(t, err, fault.NoRepository, "not a folder")
	contains(t, runChild(t, repo.With("GIT_TEST_ASSUME_DIFFERENT_OWNER=1"), "report").Stderr, "safe.directory "+repo.Dir+"]")
	contains(t, runChild(t, repo.With("PATH="), "report").Stderr, "git is not on PATH")
	repo.Write(".git/config", "[broken")
	_, err = gitstore.Open(t.Context(), repo.Dir)
	wantFault(t, err, fault.NoRepository, "bad config line")
}

func TestConfig(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	store := open(t, repo)
	equal(t, "user", store.UserName(), testrepo.UserName)
	must(t, store.SetConfig(t.Context(), "Merge.MyName.Driver", "-a \"b\"\nc"))
	equal(t, "value", store.Config("merge.MyName.driver"), "-a \"b\"\nc")
	equal(t, "another subsection", store.Config("merge.myname.driver"), "")
	for range 2 {
		must(t, store.UnsetConfig(t.Context(), "merge.MyName.driver"))
	}
	equal(t, "unset", store.Config("merge.MyName.driver")+open(t, repo).Config("merge.MyName.driver"), "")
}

func TestRefsMatchGits(t *testing.T) {
	t.Parallel()
	repo := seeded(t).Clone()
	for _, name := range []string{"a", "a-b", "ab/c", "deleted", "moved"} {
		repo.Git("branch", name)
	}
	repo.Git("tag", "-am", "v1", "v1")
	repo.Git("pack-refs", "--all")
	repo.Commit("second")
	repo.Git("branch", "-f", "moved")
	repo.Git("branch", "-D", "deleted")
	repo.Git("branch", "é/loose")
	repo.Write(".git/refs/heads/busy.lock", repo.Git("rev-parse", "HEAD"))
	store := open(t, repo)
	for _, prefixes := range [][]string{nil, {"refs/heads/"}, {"refs/heads/a"}, {"refs/heads/moved", "refs/remotes"}, {"refs/none/"}} {
		refs, err := store.Refs(t.Context(), prefixes...)
		must(t, err)
		var got []string
		for _, ref := range refs {
			got = append(got, ref.Name, ref.Hash)
		}
		format := "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname)%(end)"
		want := strings.Fields(repo.Git(append([]string{"for-each-ref", format}, prefixes...)...))
		equal(t, fmt.Sprint(prefixes), fmt.Sprint(got), fmt.Sprint(want))
	}
	for name, want := range map[string]bool{"a": true, "ab": false, "a/b": false, "deleted": false, "../../HEAD": false} {
		_, found, err := store.Branch(t.Context(), name)
		must(t, err)
		equal(t, "branch "+name, found, want)
	}
}

func TestValidBranchNameMatchesGit(t *testing.T) {
	t.Parallel()
	repo := testrepo.Unborn(t)
	for _, name := range []string{
		"a", "a/b", "é", "a.b", "a@b", "a./b", "", "-a", "HEAD", "a b", "a..b", "a/", "/a", "a//b", ".a", "a/.b", "a.", "a.lock",
		"a.lock/b", "a@{b", "a~", "a^", "a:", "a?", "a*", "a[", `a\b`, "a\x7f", "a\nb",
	} {
		equal(t, name, gitstore.ValidBranchName(name), repo.Run("git", "check-ref-format", "--branch", name).Code == 0)
	}
}

func TestDefaultBranch(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	want := func(repo *testrepo.Repo, branch string) {
		t.Helper()
		got, err := open(t, repo).DefaultBranch(t.Context())
		must(t, err)
		equal(t, "default branch", got, branch)
	}
	repo.Git("branch", "master")
	want(repo, "main")
	repo.Git("branch", "-m", "team/trunk")
	want(repo, "master")
	want(repo.Clone(), "team/trunk")
	repo.Git("branch", "-D", "master")
	want(repo, "")
	repo.Git("branch", "develop")
	want(repo, "develop")
	repo.Git("config", "init.defaultBranch", "team/trunk")
	want(repo, "team/trunk")
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	first := repo.Git("rev-parse", "HEAD")
	repo.Git("tag", "-am", "v1", "v1")
	repo.With("GIT_COMMITTER_DATE=2030-01-02T03:04:05+02:00").Commit("second")
	second, unrelated := repo.Git("rev-parse", "HEAD"), repo.Git("commit-tree", "-m", "alone", "HEAD^{tree}")
	store, ctx := open(t, repo), t.Context()

	for _, rev := range []string{"v1", "HEAD~", first[:8], ":/start"} {
		got, err := store.Resolve(ctx, rev)
		must(t, err)
		equal(t, rev, got, first)
	}
	for _, rev := range []string{"", "nope", "--all", "^HEAD", "HEAD~9", "v1..HEAD", "HEAD:notes", "@{u}", strings.Repeat("1", 40)} {
		_, err := store.Resolve(ctx, rev)
		wantFault(t, err, fault.NotFound, "does not name a commit")
	}
	when, err := store.CommitTime(ctx, second)
	equal(t, "time", fmt.Sprint(when, err), "2030-01-02 01:04:05 +0000 UTC <nil>")
	equal(t, "base", fmt.Sprint(store.MergeBase(ctx, first, second)), first+"<nil>")
	equal(t, "no base", fmt.Sprint(store.MergeBase(ctx, first, unrelated)), "<nil>")
	equal(t, "ancestor", fmt.Sprint(store.IsAncestor(ctx, first, second)), "true <nil>")
	equal(t, "descendant", fmt.Sprint(store.IsAncestor(ctx, second, first)), "false <nil>")
}

func TestChangesAndBlobs(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("gc", "-q")
	repo.Git("rm", "-q", "notes/b")
	repo.Write("notes/b/in", "now a folder")
	repo.Write("notes/a", "changed")
	repo.Write("notes/b.md", "")
	repo.Write("src/code", "elsewhere")
	repo.Commit("second")
	store := open(t, repo)
	describe := func(from, to string) (text string) {
		changes, err := store.Changes(t.Context(), from, to, "notes")
		must(t, err)
		for _, change := range changes {
			blobs, err := store.Blobs(t.Context(), change.Old, change.New)
			must(t, err)
			text += fmt.Sprintf("%s %q %t;", change.Path, blobs, blobs[1] != nil)
		}
		return text
	}
	equal(t, "changes", describe("HEAD~", "HEAD"),
		`notes/a ["a\n" "changed"] true;notes/b ["b\n" ""] false;notes/b.md ["" ""] true;notes/b/in ["" "now a folder"] true;`)
	equal(t, "from nothing", describe("", "HEAD~"), `notes/a ["" "a\n"] true;notes/b ["" "b\n"] true;`)
	for _, hash := range []string{strings.Repeat("1", 40), repo.Git("rev-parse", "HEAD~"), "short"} {
		_, err := store.Blobs(t.Context(), hash)
		wantFault(t, err, fault.NotFound, hash)
	}
	equal(t, "after errors", describe("HEAD~", ""), `notes/a ["a\n" ""] false;notes/b ["b\n" ""] false;`)
}

func TestCheckoutMark(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("branch", "side")
	linked, store := repo.Worktree("linked"), open(t, repo)
	seen := map[string]bool{}
	isNew := func() bool {
		mark, err := store.CheckoutMark(t.Context())
		must(t, err)
		defer func() { seen[mark] = true }()
		return !seen[mark]
	}
	isNew()
	for range 2 {
		repo.Git("switch", "-q", "side")
		repo.Git("switch", "-q", "main")
		equal(t, "after going there and back", isNew(), true)
	}
	repo.Commit("more")
	repo.Git("switch", "-q", "main")
	repo.Git("checkout", "-q", "HEAD", "notes/a")
	linked.Git("switch", "-q", "side")
	equal(t, "after staying on the branch", isNew(), false)
}

func TestRenamedTo(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Git("branch", "one")
	repo.Git("branch", "-m", "one", "two")
	repo.Git("branch", "-m", "two", "three")
	repo.Git("branch", "-c", "three", "twin")
	store := open(t, repo)
	for old, want := range map[string]string{"one": "three", "two": "three", "on": ""} {
		got, found, err := store.RenamedTo(t.Context(), old)
		must(t, err)
		equal(t, old, fmt.Sprint(got, found), fmt.Sprint(want, want != ""))
	}
}

func TestIgnored(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Write(".gitignore", "*.log\n")
	for path, want := range map[string]bool{"src/a.log": true, ":odd.log": true, "src/code": false} {
		got, err := open(t, repo).Ignored(t.Context(), path)
		must(t, err)
		equal(t, path, got, want)
	}
}
