package gitstore

import (
	"bufio"
	"context"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
)

// Commit is one commit of a Walk.
type Commit struct {
	Hash    string
	Parents []string
	// Shallow is set where a shallow clone's history ends. Parents and Files are then empty.
	Shallow bool

	Author              string
	Authored, Committed time.Time
	Message             string

	// Files are those among the walk's paths that the commit changed. For a
	// merge they are the ones that differ from every parent, and Old is the
	// first parent's.
	Files []FileChange
}

// FirstParent is "" for a commit that has none.
func (c Commit) FirstParent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return subject
}

// Walk chooses the commits of a Log.
type Walk struct {
	From        string // a commit's hash; "" gives no commits
	Also        string // another commit to start from, or ""
	AllBranches bool   // also from every local branch
	FirstParent bool
	// Paths are the files and folders whose changes are wanted. They hide no commit.
	Paths []string
}

// Log yields commits, the newest first. Git reads no more of the history than
// the caller takes.
func (r *Repo) Log(ctx context.Context, walk Walk) iter.Seq2[Commit, error] {
	if walk.From == "" {
		return func(func(Commit, error) bool) {}
	}
	return r.log(ctx, append(walk.fileOptions(), walk.revisions()...), walk.Paths)
}

// ChangesSince yields the commits after from, which may be "", and up to to, with what they did to the paths.
func (r *Repo) ChangesSince(ctx context.Context, from, to string, paths []string) iter.Seq2[Commit, error] {
	walk := Walk{Paths: coveringPaths(paths)}
	args := append(walk.fileOptions(), "--ignore-missing", to)
	if from != "" {
		args = append(args, "^"+from)
	}
	return r.log(ctx, args, walk.Paths)
}

// OwnCommits yields a branch's commits that no remote-tracking branch, other branch or git tag holds.
func (r *Repo) OwnCommits(ctx context.Context, branch, tip string) iter.Seq2[Commit, error] {
	return r.log(ctx, []string{tip, "--not", "--exclude=" + branch, "--branches", "--remotes", "--tags"}, nil)
}

// fileOptions make git log show every commit, with what it did to the paths.
func (w Walk) fileOptions() []string {
	if len(w.Paths) == 0 {
		return nil
	}
	return []string{"--sparse", "--full-history", "--no-follow", "--root", "-c", "--raw", "--no-abbrev", "--no-renames"}
}

// revisions are the last arguments of a command that walks.
func (w Walk) revisions() []string {
	var args []string
	if w.AllBranches {
		args = append(args, "--branches")
	}
	if w.FirstParent {
		args = append(args, "--first-parent")
	}
	if args = append(args, "--end-of-options", w.From); w.Also != "" {
		args = append(args, w.Also)
	}
	return args
}

// walker prepares a git that walks the history.
func (r *Repo) walker(args, paths []string) *gitcmd.Command {
	// A walk needs each tree's delta base only briefly, and a small cache stays in the processor's.
	return r.Git(args...).WithConfig("core.deltaBaseCacheLimit=32m").WithEnv("GIT_FLUSH=0", "GIT_NO_REPLACE_OBJECTS=1").WithPaths(paths...)
}

func (r *Repo) log(ctx context.Context, args, paths []string) iter.Seq2[Commit, error] {
	return r.logWithInput(ctx, args, paths, nil)
}

func (r *Repo) logWithInput(ctx context.Context, args, paths []string, input []byte) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		git := r.walker(append([]string{"log", "-z", "--format=%H %P%x00%aN%x00%at%x00%ct%x00%B"}, args...), paths).WithInput(input)
		running, stop := context.WithCancel(ctx)
		out, in := io.Pipe()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_ = in.CloseWithError(git.Stream(running, in))
		}()
		defer func() {
			stop()
			_ = out.Close()
			<-ended
		}()
		reader := logReader{in: bufio.NewReaderSize(out, 64<<10)}
		for reader.next(); reader.err == nil; {
			commit := reader.commit()
			if reader.err != nil && reader.err != io.EOF { //nolint:errorlint // bufio returns it bare.
				break
			}
			if len(commit.Parents) == 0 && r.Shallow() {
				if _, err := r.CommitHeader(ctx, commit.Hash, "parent"); err == nil {
					commit.Shallow, commit.Files = true, nil
				}
			}
			if !yield(commit, nil) {
				return
			}
		}
		if reader.err != io.EOF { //nolint:errorlint // As above.
			yield(Commit{}, reader.err)
		}
	}
}

// logReader splits git's output at NUL, which no message, name or path can hold.
type logReader struct {
	in    *bufio.Reader
	field string
	err   error
}

// next moves on by one field, and returns the one that it leaves.
func (l *logReader) next() string {
	left := l.field
	if l.err == nil {
		l.field, l.err = l.in.ReadString(0)
		l.field = strings.TrimSuffix(l.field, "\x00")
	}
	return left
}

func (l *logReader) time() time.Time {
	seconds, _ := strconv.ParseInt(l.next(), 10, 64)
	return time.Unix(seconds, 0).UTC()
}

func (l *logReader) commit() Commit {
	hash, parents, _ := strings.Cut(strings.TrimSpace(l.next()), " ")
	commit := Commit{Hash: hash, Parents: strings.Fields(parents), Author: l.next(), Authored: l.time(), Committed: l.time(), Message: l.next()}
	for l.err == nil {
		info := strings.TrimSpace(l.field)
		if info != "" && info[0] != ':' {
			break
		}
		if l.next(); info == "" {
			continue
		}
		if change, ok := parseRawChange(againstFirstParent(info), l.next()); ok {
			commit.Files = append(commit.Files, change)
		}
	}
	return commit
}

// againstFirstParent cuts a merge's raw line, which has a colon, a mode and a
// hash for each parent, down to an ordinary one.
func againstFirstParent(info string) string {
	rest := strings.TrimLeft(info, ":")
	parents := len(info) - len(rest)
	if parents == 1 {
		return info
	}
	fields := strings.Fields(rest)
	if len(fields) < 2*parents+2 {
		return ""
	}
	return strings.Join([]string{fields[0], fields[parents], fields[parents+1], fields[2*parents+1]}, " ")
}

// Shallow reports whether the clone lacks some history.
func (r *Repo) Shallow() bool { return fspath.Exists(r.commonPath("shallow")) }

// Has reports whether a commit holds a file or folder.
func (r *Repo) Has(ctx context.Context, commit, path string) (bool, error) {
	at, err := r.entryAt(ctx, commit, fspath.CleanDir(path))
	return at.id != "", err
}

// Opened yields the given commits with what each changed below dir.
func (r *Repo) Opened(ctx context.Context, commits []string, dir string) iter.Seq2[Commit, error] {
	if len(commits) == 0 {
		return func(func(Commit, error) bool) {}
	}
	walk := Walk{Paths: []string{dir}}
	return r.logWithInput(ctx, append(walk.fileOptions(), "--no-walk=unsorted", "--stdin"), walk.Paths, []byte(strings.Join(commits, "\n")+"\n"))
}

// ChangesBeyond yields the commits that a tip has and no seen commit does, with what they did to the paths.
// A seen commit that has been pruned hides nothing.
func (r *Repo) ChangesBeyond(ctx context.Context, tip string, seen, paths []string) iter.Seq2[Commit, error] {
	walk := Walk{Paths: coveringPaths(paths)}
	revisions := strings.Join(append([]string{tip}, seen...), "\n^") + "\n"
	return r.logWithInput(ctx, append(walk.fileOptions(), "--ignore-missing", "--stdin"), walk.Paths, []byte(revisions))
}
