// Package gitstore reads a git repository: its refs, worktrees, objects and
// history, and snapshots of its files. It can add objects, which nobody sees
// until a ref points to them. Its subpackages do the rest:
//
//	write      commits changes beside whatever else the user is doing
//	rewrite    folds and merges branches, and keeps the runner's worktrees
//	remote     fetches and pushes
//	precommit  runs the user's pre-commit hook on what we commit for them
//	running    finds the user's git commands
//	gitcmd     runs git
//
// None of them knows of tasks, and no other package runs git. Paths in a
// repository are relative to its top and use forward slashes.
package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// Repo is a repository as seen from one checkout. It is short-lived, since it
// reads git's configuration once, and serves one call at a time.
type Repo struct {
	root      string
	gitDir    string
	commonDir string
	config    map[string]string
	objects   *objectStore
}

// Open finds the repository that holds dir. Variables that point git at
// another one, as a hook inherits them, are ignored.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.NoRepository, "%s is not a folder", dir).
			Remedy("Name a folder inside a git repository.")
	}
	if r := openOrdinary(ctx, dir); r != nil {
		return r, nil
	}
	r, err := open(ctx, dir)
	if err == nil && r.root == "" && filepath.Base(r.gitDir) == ".git" && !r.ConfigBool("core.bare", false) {
		return open(ctx, filepath.Dir(r.gitDir))
	}
	return r, err
}

func open(ctx context.Context, dir string, env ...string) (*Repo, error) {
	var (
		r         Repo
		configErr error
		wg        sync.WaitGroup
	)
	wg.Go(func() {
		r.config, configErr = readConfig(ctx, gitcmd.In(dir, "config", "-z", "--list").WithEnv(env...))
	})
	// Without a worktree the last option fails, after the others have answered.
	out, err := gitcmd.In(dir, "rev-parse", "--show-object-format", "--path-format=absolute",
		"--git-dir", "--git-common-dir", "--show-toplevel").WithEnv(env...).Text(ctx)
	wg.Wait()
	lines := strings.Split(out, "\n")
	if len(lines) < 3 {
		return nil, notOpened(dir, err)
	}
	if configErr != nil {
		return nil, configErr
	}
	if !filepath.IsAbs(lines[1]) {
		return nil, fault.New(fault.Internal, "this git is too old").Remedy("Install git 2.39 or newer.")
	}
	r.gitDir, r.commonDir = filepath.Clean(lines[1]), filepath.Clean(lines[2])
	if err == nil && len(lines) > 3 {
		r.root = filepath.Clean(lines[3])
	}
	r.objects = newObjectStore(&r, lines[0])
	return &r, nil
}

func notOpened(dir string, err error) error {
	switch said := gitcmd.Stderr(err); {
	case gitcmd.ExitCode(err) == 0:
		return err
	case strings.Contains(said, "dubious ownership"):
		_, quoted, _ := strings.Cut(err.Error(), "'")
		quoted = quoted[:max(strings.LastIndexByte(quoted, '\''), 0)]
		return fault.New(fault.NoRepository, "%w", err).
			Remedy("If you trust its owner, run: git config --global --add safe.directory %s", gitcmd.ShellWord(quoted))
	case strings.Contains(said, "not a git repository"):
		return fault.New(fault.NoRepository, "%s is not in a git repository", dir).
			Remedy("Go to a folder inside one, or make one here with: git init")
	}
	return fault.New(fault.NoRepository, "cannot open the repository at %s: %w", dir, err).
		Remedy("Mend what git reports, until git status works there.")
}

// Init makes a repository, on the branch main, in a folder that exists.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if err := gitcmd.In(dir, "init", "--quiet", "--initial-branch=main").Run(ctx); err != nil {
		return nil, err
	}
	return Open(ctx, dir)
}

// InitBare opens the bare repository at dir, and makes it first if need be.
func InitBare(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !fspath.Exists(filepath.Join(dir, "HEAD")) {
		if err := createBare(ctx, dir); err != nil {
			return nil, gitcmd.ExplainWrite(err)
		}
	}
	return open(ctx, dir, "GIT_DIR="+dir)
}

// createBare builds the repository aside, so that nobody opens half of one.
func createBare(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	aside, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(aside) }()
	if err := gitcmd.In(aside, "init", "--quiet", "--bare", "--template=").Run(ctx); err != nil {
		return err
	}
	_ = os.Remove(dir) // Only an empty folder gives way.
	if err := os.Rename(aside, dir); err != nil && !fspath.Exists(filepath.Join(dir, "HEAD")) {
		return err
	}
	return nil
}

// Git prepares git at the top of this checkout. None of the user's hooks run,
// what it writes is synced to disk, and text goes in and comes out as UTF-8.
func (r *Repo) Git(args ...string) *gitcmd.Command {
	return r.GitAsConfigured(args...).WithConfig(gitcmd.OwnMark,
		"core.hooksPath="+os.DevNull, "core.fsync=all", "core.fsmonitor=false", "core.safecrlf=false", "core.ignoreStat=false",
		"i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8", "log.showSignature=false")
}

// GitAsConfigured overrides no setting, for questions about the settings.
func (r *Repo) GitAsConfigured(args ...string) *gitcmd.Command {
	if r.root == "" {
		return gitcmd.In(r.gitDir, args...).WithEnv("GIT_DIR=" + r.gitDir)
	}
	return gitcmd.In(r.root, args...)
}

// WithoutRepoEnv removes from an environment what would send a program's git
// to another repository, as a hook leaves it.
func WithoutRepoEnv(variables []string) []string { return gitcmd.WithoutRepoEnv(variables) }

// Close ends the git process that reads objects, if one was started.
func (r *Repo) Close() { r.objects.close() }

// Root is the top of the worktree, or "" in a bare repository.
func (r *Repo) Root() string { return r.root }

// GitDir is this checkout's own git directory.
func (r *Repo) GitDir() string { return r.gitDir }

// CommonDir is the git directory that all worktrees share.
func (r *Repo) CommonDir() string { return r.commonDir }

// StateDir is the folder for untracked state that all worktrees share. It may
// not exist yet.
func (r *Repo) StateDir() string { return filepath.Join(r.commonDir, stateFolder) }

const stateFolder = "tasks"

// CheckoutState is the path of a state file that belongs to this checkout alone.
func (r *Repo) CheckoutState(name string) string { return filepath.Join(r.gitDir, stateFolder, name) }

// InWorktree runs f on the checkout at dir, whose index and configuration may
// differ from this one's. An empty dir means this one.
func (r *Repo) InWorktree(ctx context.Context, dir string, f func(*Repo) error) error {
	if dir == "" || dir == r.root {
		return f(r)
	}
	other, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	defer other.Close()
	if !fspath.Same(other.commonDir, r.commonDir) {
		return fault.New(fault.NoRepository, "%s is no longer a worktree of this repository", dir).
			Remedy("Run: git worktree prune")
	}
	return f(other)
}
