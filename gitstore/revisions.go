package gitstore

import (
	"bytes"
	"context"
	"strings"
	"time"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// Resolve finds the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	notFound := fault.New(fault.NotFound, "%q does not name a commit", rev).
		Remedy("Give a branch, a git tag or a commit hash, as git log --oneline --all shows them.")
	if rev == "" || strings.ContainsAny(rev[:1], "-^") || strings.ContainsRune(rev, 0) {
		return "", notFound
	}
	// In two steps, because a suffix would become part of a search such as :/text.
	hash := rev
	for _, suffix := range []string{"", "^{commit}"} {
		if suffix == "" && !strings.Contains(rev, ":") {
			continue
		}
		var err error
		if hash, err = r.Git("rev-parse", "--quiet", "--verify", "--end-of-options", hash+suffix).Text(ctx); err != nil {
			if gitcmd.ExitCode(err) != 0 {
				return "", notFound
			}
			return "", err
		}
	}
	return hash, nil
}

// HashAt gives the hash of what a commit has at a path, or "". Unlike Tree.File, it holds no trees in memory, but starts a process.
func (r *Repo) HashAt(ctx context.Context, commit, path string) (string, error) {
	hash, err := r.Git("rev-parse", "--quiet", "--verify", commit+":"+path).WithEnv("GIT_NO_REPLACE_OBJECTS=1").Text(ctx)
	if gitcmd.ExitCode(err) == 1 {
		return "", nil
	}
	return hash, err
}

// CommitTime is when a commit was made, by its committer's clock.
func (r *Repo) CommitTime(ctx context.Context, commit string) (time.Time, error) {
	committer, err := r.CommitHeader(ctx, commit, "committer")
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(signatureTime(committer), 0).UTC(), nil
}

// CommitHeader reads one header of a commit, given by its hash or as any revision.
func (r *Repo) CommitHeader(ctx context.Context, commit, name string) (string, error) {
	if !r.objects.isHash(commit) {
		var err error
		if commit, err = r.Resolve(ctx, commit); err != nil {
			return "", err
		}
	}
	headers, err := keptCommits.Once(ctx, objectName{r.commonDir, commit}, func() (string, error) {
		data, err := r.objects.read(ctx, commit, commitObject, noLimit)
		headers, _, _ := bytes.Cut(data, []byte("\n\n"))
		return string(headers), err
	})
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(headers, "\n") {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return value, nil
		}
	}
	return "", damagedObject(commit)
}

// MergeBase is the best common ancestor of two commits, or "" when they have none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if a == "" || b == "" {
		return "", nil
	}
	base, err := r.Git("merge-base", "--end-of-options", a, b).Text(ctx)
	if gitcmd.ExitCode(err) == 1 {
		return "", nil
	}
	return base, err
}

// LatestShared is the latest commit that one has in common with any of the others, or "". Others
// that this repository lacks are passed over.
func (r *Repo) LatestShared(ctx context.Context, commit string, others []string) (string, error) {
	if commit == "" || len(others) == 0 {
		return "", nil
	}
	input := commit + "\n^" + strings.Join(others, "\n^") + "\n"
	lines, err := r.Git("rev-list", "--ignore-missing", "--boundary", "--stdin").WithInput([]byte(input)).Lines(ctx)
	if err != nil || len(lines) == 0 {
		return commit, err
	}
	var boundary []string
	for _, line := range lines {
		if hash, ok := strings.CutPrefix(line, "-"); ok {
			boundary = append(boundary, hash)
		}
	}
	if len(boundary) == 0 {
		return "", nil
	}
	return r.Git(append([]string{"merge-base", commit}, boundary...)...).Text(ctx)
}

// IsAncestor reports whether commit a is b or lies in its history.
func (r *Repo) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	if a == "" || b == "" || a == b {
		return a != "" && b != "", nil
	}
	return r.Git("merge-base", "--is-ancestor", "--end-of-options", a, b).Holds(ctx)
}

// FileChange is a path with its blob before and after; "" means absent.
type FileChange struct{ Path, Old, New string }

// Changes lists, by path, the files under dir that differ between two commits.
// An empty commit stands for no files. A moved file is a removal and an addition.
func (r *Repo) Changes(ctx context.Context, from, to, dir string) ([]FileChange, error) {
	dir = fspath.CleanDir(dir)
	before, err := r.entryAt(ctx, from, dir)
	if err != nil {
		return nil, err
	}
	after, err := r.entryAt(ctx, to, dir)
	if err != nil {
		return nil, err
	}
	return r.objects.diff(ctx, dir, before, after, nil)
}
