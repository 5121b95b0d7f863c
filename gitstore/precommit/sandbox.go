package precommit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
)

// fillSandbox makes dir a repository in which files are staged on base. It only
// borrows this one's objects. A linked worktree would share the user's stash
// and refs too, and stay listed after a crash.
func fillSandbox(ctx context.Context, r *gitstore.Repo, dir, hooks, base string, files []gitstore.TreeFile) error {
	sandbox, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.Close() }()
	// The hook runs from a copy, since a script often finds the checkout from its own path.
	hooksCopy := hooks
	for _, top := range toolRoots(r) {
		if inside, err := filepath.Rel(top, hooks); err == nil && filepath.IsLocal(inside) && hooksCopy == hooks {
			hooksCopy = inside
		}
	}
	if hooks == filepath.Join(r.CommonDir(), "hooks") {
		hooksCopy = filepath.Join(".git", "hooks")
	}
	if err := writeSandboxGitDir(ctx, r, sandbox, hooksCopy, base); err != nil {
		return err
	}
	if err := stageInSandbox(ctx, sandbox, base, files); err != nil {
		return err
	}
	for _, top := range toolRoots(r) {
		if err := lendTools(ctx, r, sandbox, top); err != nil {
			return err
		}
	}
	if filepath.IsAbs(hooksCopy) {
		return nil
	}
	// The hook on disk counts, and not the version that base holds.
	_ = sandbox.Remove(filepath.Join(hooksCopy, "pre-commit"))
	return lend(sandbox, hooks, hooksCopy, true)
}

// writeSandboxGitDir gives the sandbox copies of this repository's settings and
// refs, with the current branch at base.
func writeSandboxGitDir(ctx context.Context, r *gitstore.Repo, sandbox *os.Root, hooks, base string) error {
	settings, err := r.GitAsConfigured("config", "-z", "--list").Records(ctx)
	if err != nil {
		return err
	}
	refs, err := r.Git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags").Output(ctx)
	if err != nil {
		return err
	}
	branch, _ := r.Git("symbolic-ref", "--quiet", "HEAD").Text(ctx) // It fails on a detached HEAD.
	branch = cmp.Or(branch, "refs/heads/detached")
	refs = regexp.MustCompile(`(?m)^\w+ `+regexp.QuoteMeta(branch)+`\n`).ReplaceAll(refs, nil)
	if base != "" {
		refs = fmt.Appendf(refs, "%s %s\n", base, branch)
	}
	config := sandboxConfig(settings, "core.repositoryformatversion\n1", "core.hookspath\n"+filepath.ToSlash(hooks),
		"extensions.objectformat\n"+cmp.Or(r.Config("extensions.objectFormat"), "sha1"),
		"core.fsmonitor\nfalse", "index.sparse\nfalse", "gc.auto\n0", "maintenance.auto\nfalse")
	return errors.Join(
		sandbox.MkdirAll(".git/objects/info", 0o700),
		sandbox.Mkdir(".git/refs", 0o700),
		sandbox.WriteFile(".git/objects/info/alternates", []byte(filepath.ToSlash(r.CommonDir())+"/objects\n"), 0o600),
		sandbox.WriteFile(".git/HEAD", []byte("ref: "+branch+"\n"), 0o600),
		sandbox.WriteFile(".git/packed-refs", refs, 0o600),
		sandbox.WriteFile(".git/config", []byte(config), 0o600),
		lend(sandbox, filepath.Join(r.GitDir(), "info", "sparse-checkout"), ".git/info/sparse-checkout", false),
		lend(sandbox, filepath.Join(r.CommonDir(), "info", "attributes"), ".git/info/attributes", false),
		lend(sandbox, filepath.Join(r.CommonDir(), "info", "exclude"), ".git/info/exclude", false),
		lend(sandbox, filepath.Join(r.CommonDir(), "shallow"), ".git/shallow", false),
		lend(sandbox, filepath.Join(r.GitDir(), "git-crypt"), ".git/git-crypt", true))
}

// sandboxConfig writes records of `git config -z --list` as a file, without
// those that describe the repository's layout, and then the overrides.
func sandboxConfig(settings []string, overrides ...string) string {
	layout := regexp.MustCompile(`^(include|includeif|extensions)\.|^core\.(bare|worktree|repositoryformatversion)\b`)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var file strings.Builder
	for i, record := range append(settings, overrides...) {
		key, value := gitcmd.Setting(record)
		dot := strings.LastIndexByte(key, '.')
		if dot < 0 || i < len(settings) && layout.MatchString(key) {
			continue
		}
		section, subsection, nested := strings.Cut(key[:dot], ".")
		if nested {
			section += ` "` + escape(subsection) + `"`
		}
		fmt.Fprintf(&file, "[%s]\n%s = \"%s\"\n", section, key[dot+1:], escape(value))
	}
	return file.String()
}

// stageInSandbox checks out base, and then files, in the sandbox.
func stageInSandbox(ctx context.Context, sandbox *os.Root, base string, files []gitstore.TreeFile) error {
	r, err := gitstore.Open(ctx, sandbox.Name())
	if err != nil {
		return err
	}
	defer r.Close()
	const skipDownloads = "GIT_LFS_SKIP_SMUDGE=1"
	if base != "" {
		if err := r.Git("read-tree", "--reset", "-u", "--no-recurse-submodules", base).WithEnv(skipDownloads).Run(ctx); err != nil {
			return err
		}
	}
	var removed, entries, written []string
	for _, file := range files {
		if file.Blob == "" {
			removed = append(removed, file.Path)
			_ = sandbox.Remove(file.Path) // A sparse checkout may not have it.
			continue
		}
		entries = append(entries, cmp.Or(file.Mode, "100644")+" "+file.Blob+"\t"+file.Path)
		written = append(written, file.Path)
	}
	for _, step := range []*gitcmd.Command{
		r.Git("update-index", "--force-remove", "-z", "--stdin").WithRecords(removed),
		r.Git("update-index", "-z", "--index-info").WithRecords(entries),
		r.Git("checkout-index", "--force", "--index", "-z", "--stdin").WithRecords(written).WithEnv(skipDownloads),
	} {
		if err := step.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// lendTools gives the sandbox what a hook may need from the checkout at top and
// no commit holds: ignored files such as node_modules, and new settings files.
func lendTools(ctx context.Context, r *gitstore.Repo, sandbox *os.Root, top string) error {
	for _, selection := range [][]string{{"--ignored", "--directory"}, {":(glob).*", ":(glob)lefthook*", ".husky"}} {
		list := r.Git(append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, selection...)...)
		list.WithDir(top)
		names, err := list.Records(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			// The hook says so if it misses a file that could not be lent.
			_ = lend(sandbox, filepath.Join(top, name), filepath.Clean(name), true)
		}
	}
	return nil
}

// lend makes source appear in the sandbox as name, unless something is there.
// A small file is copied, and the rest is linked. With open, a folder is made
// anew and its entries are lent, so that emptying it harms nothing of the user's.
func lend(sandbox *os.Root, source, name string, open bool) error {
	const largestCopy = 1 << 20
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err = errors.Join(err, sandbox.MkdirAll(filepath.Dir(name), 0o700)); err != nil {
		return err
	}
	if info.IsDir() && open {
		entries, err := os.ReadDir(source)
		for _, entry := range entries {
			err = errors.Join(err, lend(sandbox, filepath.Join(source, entry.Name()), filepath.Join(name, entry.Name()), false))
		}
		return err
	}
	if _, err := sandbox.Lstat(name); err == nil {
		return nil
	}
	target, notLink := os.Readlink(source)
	if notLink == nil {
		// A link to a tracked file leads to the sandbox's version of it.
		if _, err := sandbox.Stat(filepath.Join(filepath.Dir(name), target)); err == nil {
			source = target
		}
	} else if info.Mode().IsRegular() && info.Size() <= largestCopy {
		data, err := os.ReadFile(source)
		return errors.Join(err, sandbox.WriteFile(name, data, info.Mode().Perm()))
	}
	return sandbox.Symlink(source, name)
}
