package hooks

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/gitstore/rewrite"
	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// baseSearch finds the version of a file from which two sides of a merge really parted, when
// a squash on one side has taken in commits of the other. The file cannot show that alone: a value
// that the squashed branch took in and then set back looks as if it had never been taken in.
//
// Its methods keep their first failure in err.
type baseSearch struct {
	ctx  context.Context
	repo *gitstore.Repo
	file string
	// base is git's. guess is a later one that the file's versions suggest, or nil.
	base, guess []byte
	tips        map[string][]string // by a commit that they hold
	err         error
}

// bases gives every version that may be the true base, or none if git's is.
func (b *baseSearch) bases(ours, theirs []byte) ([][]byte, error) {
	var found [][]byte
	incoming, replayed := rewrite.Incoming(b.repo)
	head, err := b.repo.Head(b.ctx)
	b.fail(err)
	// The versions are those of other commits if the file was renamed, or if git is merging two bases.
	if incoming != "" && b.holds(head.Commit, ours) && b.holds(incoming, theirs) {
		here, there := b.changes(incoming, head.Commit), b.changes(head.Commit, incoming)
		if !replayed {
			found = append(b.takenIn(here, there, head.Commit), b.takenIn(there, here, incoming)...)
		} else if len(there) > 0 && there[0].Hash == incoming && slices.ContainsFunc(here, func(c gitstore.Commit) bool {
			return maySquash(c) && !reverted(c, here) && slices.Equal(b.lastTaken(c, there[:1]), []int{0})
		}) {
			found = [][]byte{theirs}
		}
	}
	if len(found) == 0 && b.guess != nil {
		found = [][]byte{b.guess}
	}
	return found, b.err
}

// takenIn gives the versions up to which the squashes among target may have taken in source. Both hold
// the commits that changed the file on one side only, the newest first, and tip is target's.
func (b *baseSearch) takenIn(target, source []gitstore.Commit, tip string) (bases [][]byte) {
	var unknown []gitstore.Commit
	var certain []int
	for _, squash := range target {
		if !maySquash(squash) || len(source) == 0 || reverted(squash, target) {
			continue
		}
		if certain = b.lastTaken(squash, source); len(certain) > 0 {
			break
		}
		unknown = append(unknown, squash)
	}
	isGuess := func(c gitstore.Commit) bool { return b.guess != nil && c.Files[0].New == b.repo.BlobHash(b.guess) }
	if len(certain) == 0 {
		// A side that made the version itself did not get it from a squash.
		i := slices.IndexFunc(source, isGuess)
		if i < 0 || slices.ContainsFunc(target, func(c gitstore.Commit) bool { return isGuess(c) && isMutation(c) }) {
			return nil
		}
		certain, bases = []int{i}, [][]byte{b.guess}
	} else {
		for _, i := range certain {
			bases = append(bases, b.withBase(source[i], tip)...)
		}
	}
	for i := slices.Min(certain) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(unknown, func(squash gitstore.Commit) bool { return mayHold(squash, source[i:]) }) {
			break
		}
		bases = append(bases, b.withBase(source[i], tip)...)
	}
	return bases
}

func isMutation(c gitstore.Commit) bool { return engine.ParseTrailers(c.Message).Action != "" }

func maySquash(c gitstore.Commit) bool { return !isMutation(c) && len(c.Parents) < 2 }

// reverted reports whether one of the commits takes a squash back. Merging its branch again then
// brings back the code, and so must bring back the changes to tasks.
func reverted(squash gitstore.Commit, commits []gitstore.Commit) bool {
	return slices.ContainsFunc(commits, func(c gitstore.Commit) bool {
		return strings.Contains(c.Message, "This reverts commit "+squash.Hash) || strings.HasPrefix(c.Message, `Revert "`+squash.Subject()+`"`)
	})
}

// mayHold reports whether a squash that has the rest of the commits may have the first too.
// It cannot if it is older, or if it quotes the subjects of the rest and not that one.
func mayHold(squash gitstore.Commit, commits []gitstore.Commit) bool {
	const clockSkew = 10 * time.Minute
	quotes := func(commits []gitstore.Commit) bool {
		seen := map[string]int{}
		return !slices.ContainsFunc(commits, func(c gitstore.Commit) bool {
			seen[c.Subject()]++
			return strings.Count(squash.Message, "* "+c.Subject()) < seen[c.Subject()]
		})
	}
	return commits[0].Authored.Before(squash.Committed.Add(clockSkew)) && (quotes(commits) || !quotes(commits[1:]))
}

// lastTaken gives the place among commits of the newest that a squash took in: by the hashes in git's own
// message, or else for each tip in this clone that it may have been made from. It is empty without such evidence.
func (b *baseSearch) lastTaken(squash gitstore.Commit, commits []gitstore.Commit) (places []int) {
	if i := slices.IndexFunc(commits, func(c gitstore.Commit) bool { return strings.Contains(squash.Message, "\ncommit "+c.Hash) }); i >= 0 {
		return []int{i}
	}
	tips := b.tipsHolding(commits[len(commits)-1].Hash)
	files := b.diff(squash.FirstParent(), squash.Hash)
	// The tip that was squashed has changed each of the squash's files.
	tips = slices.DeleteFunc(slices.Clone(tips), func(tip string) bool {
		return slices.ContainsFunc(files, func(f gitstore.FileChange) bool { return b.blobAt(tip, f.Path) == f.Old })
	})
	lines, err := rewrite.LinesTo(b.ctx, b.repo, tips, squash, commits)
	b.fail(err)
	for _, tip := range tips {
		line, ok := lines[tip]
		if !ok || line.HasSquash || line.Newest == len(commits) || slices.Contains(places, line.Newest) {
			continue
		}
		fork, err := line.Fork()
		if b.fail(err); b.squashes(squash, files, b.diff(fork, tip)) {
			places = append(places, line.Newest)
		}
	}
	return places
}

func (b *baseSearch) tipsHolding(commit string) []string {
	if _, known := b.tips[commit]; !known {
		tips, err := rewrite.TipsHolding(b.ctx, b.repo, commit)
		b.fail(err)
		b.tips[commit] = tips
	}
	return b.tips[commit]
}

// squashes reports whether a commit, which changed these files, is what squashing a branch's changes would give.
func (b *baseSearch) squashes(squash gitstore.Commit, files, branch []gitstore.FileChange) bool {
	made := map[string]bool{}
	var byBoth []gitstore.FileChange
	for _, own := range branch {
		made[own.Path] = true
		if b.blobAt(squash.Hash, own.Path) == own.New {
			continue
		}
		if b.blobAt(squash.FirstParent(), own.Path) == own.Old {
			return false
		}
		byBoth = append(byBoth, own)
	}
	// Where both sides changed a file, we can repeat the merge only for a task.
	mergesOtherwise := func(own gitstore.FileChange) bool {
		merged, _, err := task.Merge(own.Path, b.read(own.Old), b.read(b.blobAt(squash.FirstParent(), own.Path)), b.read(own.New))
		return err == nil && !bytes.Equal(merged, b.read(b.blobAt(squash.Hash, own.Path)))
	}
	return !slices.ContainsFunc(files, func(f gitstore.FileChange) bool { return !made[f.Path] }) && !slices.ContainsFunc(byBoth, mergesOtherwise)
}

// withBase gives a commit's version, together with what git's base has gained since the commit
// parted from the other side's tip. If the two do not merge, it gives both.
func (b *baseSearch) withBase(commit gitstore.Commit, tip string) [][]byte {
	version := b.read(commit.Files[0].New)
	if len(b.base) == 0 {
		return [][]byte{version}
	}
	fork, err := b.repo.MergeBase(b.ctx, commit.Hash, tip)
	b.fail(err)
	if both, clean, _ := task.Merge(b.file, b.read(b.blobAt(fork, b.file)), b.base, version); clean {
		return [][]byte{both}
	}
	return [][]byte{b.base, version}
}

// changes gives the commits after from and up to to that wrote the file, the newest first.
func (b *baseSearch) changes(from, to string) (commits []gitstore.Commit) {
	for commit, err := range b.repo.ChangesSince(b.ctx, from, to, []string{b.file}) {
		commit.Files = slices.DeleteFunc(commit.Files, func(f gitstore.FileChange) bool { return f.Path != b.file || f.New == "" })
		if b.fail(err); len(commit.Files) > 0 {
			commits = append(commits, commit)
		}
	}
	return commits
}

// holds allows for the line ends that git may convert before it merges.
func (b *baseSearch) holds(commit string, version []byte) bool {
	withLF := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(withLF(b.read(b.blobAt(commit, b.file))), withLF(version))
}

func (b *baseSearch) blobAt(commit, path string) string {
	tree, err := b.repo.Tree(b.ctx, commit)
	b.fail(err)
	file, err := tree.File(b.ctx, path)
	b.fail(err)
	return file.Blob
}

func (b *baseSearch) read(blob string) []byte {
	blobs, err := b.repo.Blobs(b.ctx, blob)
	if b.fail(err); err != nil {
		return nil
	}
	return blobs[0]
}

func (b *baseSearch) diff(from, to string) []gitstore.FileChange {
	files, err := b.repo.Changes(b.ctx, from, to, "")
	b.fail(err)
	return files
}

func (b *baseSearch) fail(err error) { b.err = cmp.Or(b.err, err) }
