package write

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/atomicfile"
)

// intent is what the checkout writer is about to do. It is saved as the
// checkout's journal before anything visible changes, and is enough to finish
// the change or take it back. A journal is gone by the time its change is acknowledged.
type intent struct {
	ID       string
	Worktree string
	// Ref was at Tip. It is HEAD when that is detached.
	Ref, Tip                 string
	Message, HandEditMessage string
	Author                   []string
	Files                    []changedFile // sorted by path
	Refs                     []Move
}

func newIntent(worktree string, c gitstore.Change) intent {
	return intent{ID: rand.Text(), Worktree: worktree, Ref: c.Place.Ref(), Message: c.Message, HandEditMessage: c.HandEditMessage, Author: c.Author}
}

type changedFile struct {
	Path string
	// Mode is for the tree, and Perm for the working file, which is new if that is 0.
	Mode string
	Perm fs.FileMode
	// Base is the blob in the tip. It differs from Old's if the file was edited by hand.
	Base     string
	Staged   gitstore.IndexEntry
	Old, New version

	converted bool // git stores something other than New's bytes, or may
}

func (f changedFile) as(v version) gitstore.TreeFile {
	return gitstore.TreeFile{Path: f.Path, Mode: f.Mode, Blob: v.Blob}
}

// version is a working file's bytes and the blob that git has for them, which is "" if it is absent.
type version struct {
	Blob string
	Data []byte
}

// content is nil only for an absent file. Gob alone would make an empty one nil too.
func (v version) content() []byte {
	if v.Blob != "" && v.Data == nil {
		return []byte{}
	}
	return v.Data
}

// handEdits lists the files that the user had changed and not committed, as they left them.
func (in intent) handEdits() (files []gitstore.TreeFile) {
	for _, file := range in.Files {
		if file.Old.Blob != file.Base {
			files = append(files, file.as(file.Old))
		}
	}
	return files
}

// commitOn makes the commit that puts files on parent, after one for the hand edits among them.
func (in intent) commitOn(ctx context.Context, repo *gitstore.Repo, batch *gitstore.Batch, parent string, files []changedFile) (string, error) {
	tree, err := repo.Tree(ctx, parent)
	if err != nil {
		return "", err
	}
	var byHand, ours []gitstore.TreeFile
	for _, file := range files {
		committed, err := tree.File(ctx, file.Path)
		if err != nil {
			return "", err
		}
		if committed.Blob != file.Old.Blob {
			byHand = append(byHand, file.as(file.Old))
		}
		if file.New.Blob != file.Old.Blob {
			ours = append(ours, file.as(file.New))
		}
	}
	add := func(files []gitstore.TreeFile, message string, author []string) {
		if err == nil && len(files) > 0 {
			parent, tree, err = commitFiles(ctx, batch, gitstore.NewCommit{Tree: tree, Parents: []string{parent}, Message: message, Author: author}, files)
		}
	}
	add(byHand, in.HandEditMessage, nil)
	add(ours, in.Message, in.Author)
	if err != nil {
		return "", err
	}
	return parent, batch.Sync(ctx)
}

const (
	journalPrefix = "journal"
	// doubtSuffix marks the journal of a change whose writer is alive, and waiting for the user's git.
	doubtSuffix = "~doubt"
)

// journalPath is in the folder that all worktrees share, so that a change in any of them finds it.
func journalPath(repo *gitstore.Repo) string {
	name := journalPrefix
	if repo.GitDir() != repo.CommonDir() {
		name += "-" + filepath.Base(repo.GitDir())
	}
	return filepath.Join(repo.StateDir(), name)
}

// journals lists the paths of all worktrees' journals.
func journals(repo *gitstore.Repo) (paths []string) {
	entries, _ := os.ReadDir(repo.StateDir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), journalPrefix) {
			paths = append(paths, filepath.Join(repo.StateDir(), entry.Name()))
		}
	}
	return paths
}

// filesPerPart is how many files a journal encodes at once, since gob holds all of a value's encoding in memory.
const filesPerPart = 1000

// saveJournal uses gob because, unlike JSON, it keeps file names that are not UTF-8. The intent
// has the first part of the files, and any other parts follow it.
func (in intent) saveJournal(repo *gitstore.Repo) error {
	return atomicfile.StreamVia(filepath.Join(asideDir(repo), "journal"), journalPath(repo), 0o666, func(file io.Writer) error {
		out, head := bufio.NewWriter(file), in
		head.Files = in.Files[:min(len(in.Files), filesPerPart)]
		encoder := gob.NewEncoder(out)
		err := encoder.Encode(head)
		for part := range slices.Chunk(in.Files[len(head.Files):], filesPerPart) {
			if err == nil {
				err = encoder.Encode(part)
			}
		}
		return errors.Join(err, out.Flush())
	})
}

func loadJournal(path string) (in intent, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return in, err
	}
	rest := bytes.NewReader(data)
	decoder := gob.NewDecoder(rest)
	err = decoder.Decode(&in)
	for err == nil && rest.Len() > 0 {
		var part []changedFile
		err = decoder.Decode(&part)
		in.Files = append(in.Files, part...)
	}
	return in, err
}

func (in intent) markInDoubt(repo *gitstore.Repo) error {
	return os.Rename(journalPath(repo), journalPath(repo)+doubtSuffix)
}

// stillInDoubt reports whether no other writer has dealt with the change meanwhile.
func (in intent) stillInDoubt(repo *gitstore.Repo) bool {
	return in.isSavedAt(journalPath(repo) + doubtSuffix)
}

// isSavedAt decodes only the journal's ID, since the rest holds every file of the change.
func (in intent) isSavedAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var saved struct{ ID string }
	return gob.NewDecoder(file).Decode(&saved) == nil && saved.ID == in.ID
}

// removeJournal ends a write. A journal that a power cut brings back is harmless:
// recovery finds its change in the branch.
func (in intent) removeJournal(repo *gitstore.Repo) {
	if in.stillInDoubt(repo) {
		_ = os.Remove(journalPath(repo) + doubtSuffix)
	}
	if in.isSavedAt(journalPath(repo)) {
		_ = os.Remove(journalPath(repo))
	}
}

// Interrupted reports whether a change was cut off and awaits recovery by the
// next Update, so that working files may show part of it. It writes nothing.
func Interrupted(repo *gitstore.Repo) bool {
	cutOff := slices.DeleteFunc(journals(repo), func(path string) bool { return strings.HasSuffix(path, doubtSuffix) })
	if len(cutOff) == 0 {
		return false
	}
	file, err := os.Open(filepath.Join(repo.StateDir(), storeLock))
	if err != nil {
		return true
	}
	defer release(file)
	free, err := lockFile(file, tryShared)
	return (free || err != nil) && slices.ContainsFunc(cutOff, fspath.Exists)
}
