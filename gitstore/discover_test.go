package gitstore_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gittasks/gitstore"
	"gittasks/internal/testrepo"
)

func TestOpenAgreesWithGitOnEveryLayout(t *testing.T) {
	t.Parallel()
	outer := seeded(t)
	inner := func(name string, args ...string) *testrepo.Repo {
		outer.Git(append([]string{"init", "-q", name}, args...)...)
		return testrepo.At(t, outer.Path(name))
	}
	damaged, moved, bare := inner("damaged"), inner("moved"), inner("bare.git", "--bare")
	damaged.Write(".git/HEAD", "")
	moved.Git("config", "core.worktree", outer.Path("notes"))
	apart := inner("apart", "--separate-git-dir", filepath.Join(testrepo.TempDir(t), "git"))
	link := filepath.Join(testrepo.TempDir(t), "link")
	must(t, os.Symlink(outer.Path("notes"), link))
	for _, dir := range []string{
		link, damaged.Dir, moved.Dir, apart.Dir, bare.Path("refs"), outer.Worktree("linked").Path("src"),
		inner("sha256", "--object-format=sha256").Dir,
	} {
		at := testrepo.At(t, dir)
		store := open(t, at)
		ask := func(option string) string {
			return filepath.FromSlash(strings.TrimSpace(at.Run("git", "rev-parse", "--path-format=absolute", option).Stdout))
		}
		equal(t, "root of "+dir, store.Root(), ask("--show-toplevel"))
		equal(t, "git directory of "+dir, store.GitDir(), ask("--git-dir"))
		equal(t, "common directory of "+dir, store.CommonDir(), ask("--git-common-dir"))
		equal(t, "SHA-256 in "+dir, len(store.ZeroHash()) == 64, ask("--show-object-format") == "sha256")
	}
}

func TestOpenRunsOneProcessInAnOrdinaryCheckout(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems ask git for the paths")
	}
	repo := seeded(t)
	for _, dir := range []string{repo.Dir, repo.Path("notes"), repo.Worktree("linked").Path("src")} {
		trace := filepath.Join(t.TempDir(), "trace")
		t.Setenv("GIT_TRACE", trace)
		_, err := gitstore.Open(t.Context(), dir)
		must(t, err)
		said, err := os.ReadFile(trace)
		must(t, err)
		equal(t, "processes for "+dir, strings.Count(string(said), "built-in: git"), 1)
	}
}
