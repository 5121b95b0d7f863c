// Package remote fetches and pushes. Nothing here may run under the store's
// lock, where one slow remote would stop every writer.
package remote

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/write"
	"gittasks/internal/fault"
	"gittasks/internal/proc"
)

// Wait is how long to wait for a remote that can be done without: the git setting tasks.wait, or else the usual time.
func Wait(r *gitstore.Repo, usual time.Duration) time.Duration {
	if chosen, err := time.ParseDuration(r.Config("tasks.wait")); err == nil && chosen > 0 {
		return chosen
	}
	return usual
}

type unattendedKey struct{}

// Unattended marks work that nobody asked for just now, and for which ssh must not ask for a passphrase.
func Unattended(ctx context.Context) context.Context {
	return context.WithValue(ctx, unattendedKey{}, true)
}

// network prepares a git that talks to a remote.
func network(ctx context.Context, r *gitstore.Repo, args ...string) *gitcmd.Command {
	git := r.Git(args...).WithEnv("GIT_TERMINAL_PROMPT=0")
	if ctx.Value(unattendedKey{}) != nil || !proc.HasTerminal() {
		return git.WithEnv("GCM_INTERACTIVE=never").Detached()
	}
	return git
}

// fetchQuietly has git fetch touch nothing but the refs that it is given,
// whatever the user's settings: no tags, FETCH_HEAD, submodules or maintenance.
func fetchQuietly(ctx context.Context, r *gitstore.Repo, args ...string) error {
	return network(ctx, r, append([]string{
		"fetch", "--quiet", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc",
	}, args...)...).WithConfig("fetch.writeCommitGraph=false").Run(ctx)
}

// FetchBranches updates a remote's remote-tracking branches, as git fetch
// would. It gives those that were made or moved, by names such as origin/main.
func FetchBranches(ctx context.Context, r *gitstore.Repo, remote string) (moved []string, err error) {
	const remotes = "refs/remotes/"
	before, err := r.Refs(ctx, remotes+remote+"/")
	if err != nil {
		return nil, err
	}
	err = fetchQuietly(ctx, r, "--prune", "--", remote)
	recordFetch(ctx, r, err)
	if err != nil {
		return nil, err
	}
	after, err := r.Refs(ctx, remotes+remote+"/")
	for _, ref := range after {
		if !slices.Contains(before, ref) {
			moved = append(moved, strings.TrimPrefix(ref.Name, remotes))
		}
	}
	return moved, err
}

// Mirror makes local refs equal to a remote's, and removes those that the remote
// lacks. Each refspec is REMOTE:LOCAL. The caller must be the only writer of the
// local refs, so a lock file on one is taken for the leftover of a crash.
func Mirror(ctx context.Context, r *gitstore.Repo, remote string, refspecs ...string) error {
	if len(refspecs) == 0 {
		return nil
	}
	err := fetchQuietly(ctx, r, append([]string{"--prune", "--force", "--refmap=", "--", remote}, refspecs...)...)
	for i, refspec := range refspecs {
		from, to, _ := strings.Cut(refspec, ":")
		if removeLock(r, err, to) {
			return Mirror(ctx, r, remote, refspecs...)
		}
		if strings.Contains(gitcmd.Stderr(err), "couldn't find remote ref "+from+"\n") {
			return cmp.Or(removeRef(ctx, r, to), Mirror(ctx, r, remote, slices.Delete(slices.Clone(refspecs), i, i+1)...))
		}
	}
	return err
}

// removeLock reports whether it removed a lock file that made git fail, on a ref that matches a pattern.
func removeLock(r *gitstore.Repo, failure error, pattern string) bool {
	file, locked := gitcmd.LockInTheWay(failure)
	name, err := filepath.Rel(r.CommonDir(), file)
	ours, _ := path.Match(pattern+".lock", filepath.ToSlash(name))
	return locked && err == nil && ours && os.Remove(file) == nil
}

func removeRef(ctx context.Context, r *gitstore.Repo, name string) error {
	if hash, err := r.RefValue(ctx, name); err != nil || hash == "" {
		return err
	}
	return r.Git("update-ref", "-d", name).Outliving(nil).Run(ctx)
}

// push sends only the refspecs, and runs no hook. Each lease is REF:HASH.
func push(ctx context.Context, r *gitstore.Repo, remote string, leases, refspecs []string) error {
	args := []string{"push", "--no-verify", "--no-follow-tags", "--no-signed", "--no-recurse-submodules"}
	for _, lease := range leases {
		args = append(args, "--force-with-lease="+lease)
	}
	git := network(ctx, r, slices.Concat(args, []string{"--", remote}, refspecs)...)
	return withRejections(git.WithConfig("remote."+remote+".mirror=false", "push.negotiate=false").Run(ctx))
}

// Advance moves a remote's branch from old, which is "" if it must not exist, to
// a commit that has old in its history. So it is never a forced push. It is
// stricter than a plain one, which would refill a branch that was deleted or wound back.
func Advance(ctx context.Context, r *gitstore.Repo, remote, branch, old, commit string) error {
	if forward, err := r.IsAncestor(ctx, old, commit); err != nil || !forward && old != "" {
		return cmp.Or(err, ErrNotForward)
	}
	ref := "refs/heads/" + branch
	return push(ctx, r, remote, []string{ref + ":" + old}, []string{commit + ":" + ref})
}

// ErrNotForward says that a push would have dropped commits, and was not tried.
var ErrNotForward = errors.New("the commit does not follow from the remote's")

// Refused reports whether a push failed for want of the right to make it, and
// not by a lost race. Git has no code for that, so it goes by the words that servers use.
func Refused(err error) bool {
	words := []string{
		"declined", "denied", "deny", "forbidden", "error: 403", "not allowed", "not authorized", "unauthorized", "protected", "permission",
		"authentication failed", "could not read username", "read-only", "read only", "unpacker error", "unable to create temporary object directory",
	}
	for line := range strings.Lines(strings.ToLower(gitcmd.Stderr(err))) {
		namesRemote := strings.HasPrefix(line, "to ") || strings.HasPrefix(line, "error: failed to push")
		if !namesRemote && !strings.Contains(line, "cannot lock ref") && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
			return true
		}
	}
	return false
}

// PushBlobs makes the edits on a remote, each provided that its ref there is
// still Old, and then makes them in the local refs that mirror gives for
// theirs. After a failure some may have been made, and Mirror tells which.
func PushBlobs(ctx context.Context, r *gitstore.Repo, remote string, edits []gitstore.RefEdit, mirror func(ref string) string) error {
	const mostAtOnce = 100 // keeps the command line within Windows' limit
	for edits := range slices.Chunk(edits, mostAtOnce) {
		var leases, refspecs []string
		var moves []write.Move
		blobs := r.NewBatch()
		for _, edit := range edits {
			hash := blobs.AddBlob(edit.Blob)
			leases, refspecs = append(leases, edit.Name+":"+edit.Old), append(refspecs, hash+":"+edit.Name)
			moves = append(moves, write.Move{Name: mirror(edit.Name), Old: edit.Old, New: hash})
		}
		if err := blobs.Sync(ctx); err != nil {
			return gitcmd.ExplainWrite(err)
		}
		if err := push(ctx, r, remote, leases, refspecs); err != nil {
			return err
		}
		if err := write.Do(ctx, r, func(lock *write.Lock) error { return lock.MoveRefs(ctx, "push", moves...) }); err != nil {
			return err
		}
	}
	return nil
}

// withRejections adds the remote's own reason, which git's last line leaves out.
func withRejections(err error) error {
	for line := range strings.Lines(gitcmd.Stderr(err)) {
		if _, reason, ok := strings.Cut(line, " ("); ok && strings.Contains(line, "rejected]") {
			return fault.New(fault.Internal, "%w (%s", err, strings.TrimSpace(reason))
		}
	}
	return err
}
