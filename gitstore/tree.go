package gitstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"unsafe"

	"gittasks/internal/fault"
)

// The modes of tree entries, as trees spell them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
	modeFolder     = "40000"
)

// entry is one name in a tree. Its zero value stands for an absent one.
type entry struct {
	mode, name string
	id         string // the hash as raw bytes
}

func newEntry(mode, name, hash string) entry {
	id, _ := hex.DecodeString(hash)
	return entry{mode: mode, name: name, id: string(id)}
}

func (e entry) isFolder() bool { return e.mode == modeFolder }

func (e entry) hash() string {
	var digits [2 * sha256.Size]byte
	return string(hex.AppendEncode(digits[:0], []byte(e.id)))
}

// blob is the hash of a file or link, and "" for anything else.
func (e entry) blob() string {
	if e.isFolder() || e.mode == modeSubmodule {
		return ""
	}
	return e.hash()
}

// compareEntries is git's order, in which a folder's name ends with a slash.
func compareEntries(a, b entry) int {
	n := min(len(a.name), len(b.name))
	return cmp.Or(strings.Compare(a.name[:n], b.name[:n]), cmp.Compare(a.byteAt(n), b.byteAt(n)))
}

func (e entry) byteAt(i int) byte {
	switch {
	case i < len(e.name):
		return e.name[i]
	case e.isFolder():
		return '/'
	}
	return 0
}

// tree is a folder's entries in git's order. Trees are shared, and never changed.
type tree []entry

func (t tree) find(name string) entry {
	for _, mode := range []string{ModeFile, modeFolder} {
		if i, ok := slices.BinarySearchFunc(t, entry{mode: mode, name: name}, compareEntries); ok {
			return t[i]
		}
	}
	return entry{}
}

func (t tree) encode() []byte {
	size := 0
	for _, e := range t {
		size += len(e.mode) + len(e.name) + len(e.id) + 2
	}
	data := make([]byte, 0, size)
	for _, e := range t {
		data = append(append(data, e.mode...), ' ')
		data = append(append(data, e.name...), 0)
		data = append(data, e.id...)
	}
	return data
}

// children reads a folder's tree. Anything else has no children.
func (s *objectStore) children(ctx context.Context, folder entry) (tree, error) {
	if !folder.isFolder() {
		return nil, nil
	}
	if known, ok := s.trees.Load(folder.id); ok {
		return known.(tree), nil
	}
	if kept, ok := s.keptTree(ctx, folder.id); ok {
		s.trees.Store(folder.id, kept)
		return kept, nil
	}
	rest, err := s.encodedTree(ctx, folder)
	if err != nil {
		return nil, err
	}
	t := make(tree, 0, len(rest)/(s.hashSize+24))
	for rest != "" {
		e, size := s.firstEntry(rest)
		if size < 0 {
			return nil, damagedObject(folder.hash())
		}
		t, rest = append(t, e), rest[size:]
	}
	s.trees.Store(folder.id, t)
	s.keepTree(ctx, folder.id, t)
	return t, nil
}

// encodedTree gives a folder's tree as git stores it, and "" for anything else.
func (s *objectStore) encodedTree(ctx context.Context, folder entry) (string, error) {
	if !folder.isFolder() {
		return "", nil
	}
	data, err := s.read(ctx, folder.hash(), treeObject, noLimit)
	return unsafe.String(unsafe.SliceData(data), len(data)), err // Nothing writes to data again.
}

// firstEntry decodes the start of a tree. The size is 0 if the tree is empty, and -1 if the entry is cut short.
func (s *objectStore) firstEntry(encoded string) (_ entry, size int) {
	head, rest, _ := strings.Cut(encoded, "\x00")
	switch {
	case encoded == "":
		return entry{}, 0
	case len(rest) < s.hashSize:
		return entry{}, -1
	}
	mode, name, _ := strings.Cut(head, " ")
	// Some old tools padded a folder's mode with a zero.
	return entry{strings.TrimPrefix(mode, "0"), name, rest[:s.hashSize]}, len(head) + 1 + s.hashSize
}

// rootOf is the top folder of a commit, and absent for "".
func (r *Repo) rootOf(ctx context.Context, commit string) (entry, error) {
	if commit == "" {
		return entry{}, nil
	}
	hash, err := r.CommitHeader(ctx, commit, "tree")
	return newEntry(modeFolder, "", hash), err
}

// entryAt finds a path in a commit; "" is the top folder.
func (r *Repo) entryAt(ctx context.Context, commit, name string) (entry, error) {
	root, err := r.rootOf(ctx, commit)
	if err != nil {
		return entry{}, err
	}
	return r.objects.lookup(ctx, root, name)
}

func (s *objectStore) lookup(ctx context.Context, at entry, name string) (entry, error) {
	for name != "" {
		t, err := s.children(ctx, at)
		if err != nil {
			return entry{}, err
		}
		var first string
		first, name, _ = strings.Cut(name, "/")
		at = t.find(first)
	}
	return at, nil
}

// diff appends the files that differ between two versions of a path.
func (s *objectStore) diff(ctx context.Context, name string, before, after entry, changes []FileChange) ([]FileChange, error) {
	if before.id == after.id {
		return changes, nil
	}
	if before.blob() != after.blob() {
		changes = append(changes, FileChange{Path: name, Old: before.blob(), New: after.blob()})
	}
	left, err := s.children(ctx, before)
	if err != nil {
		return nil, err
	}
	right, err := s.children(ctx, after)
	for err == nil && len(left)+len(right) > 0 {
		var a, b entry
		switch {
		case len(left) > 0 && len(right) > 0 && left[0] == right[0]:
			left, right = left[1:], right[1:]
		case len(right) == 0 || len(left) > 0 && compareEntries(left[0], right[0]) < 0:
			a, left = left[0], left[1:]
		case len(left) == 0 || compareEntries(left[0], right[0]) > 0:
			b, right = right[0], right[1:]
		default:
			a, b, left, right = left[0], right[0], left[1:], right[1:]
		}
		if a.id != b.id {
			changes, err = s.diff(ctx, path.Join(name, cmp.Or(a.name, b.name)), a, b, changes)
		}
	}
	return changes, err
}

// TreeFile is a file in a tree. Its Blob is "" if it is absent, or is to be removed.
type TreeFile struct{ Path, Mode, Blob string }

// Tree is the top folder of a commit, or of one in the making.
type Tree struct {
	objects *objectStore
	root    entry
}

// Tree reads a commit's top folder, which is empty for "".
func (r *Repo) Tree(ctx context.Context, commit string) (Tree, error) {
	root, err := r.rootOf(ctx, commit)
	if root.hash() == r.objects.hash(treeObject, nil) {
		root = entry{}
	}
	return Tree{r.objects, root}, err
}

// Equal reports whether two trees hold the same.
func (t Tree) Equal(other Tree) bool { return t.root.id == other.root.id }

// TreeNamed is the tree with a hash that git has given.
func (r *Repo) TreeNamed(hash string) Tree { return Tree{r.objects, newEntry(modeFolder, "", hash)} }

// File finds a path. An absent file has the mode that a new one gets.
func (t Tree) File(ctx context.Context, path string) (TreeFile, error) {
	at, err := t.objects.lookup(ctx, t.root, path)
	file := TreeFile{Path: path, Mode: ModeFile, Blob: at.blob()}
	if at.mode == ModeExecutable {
		file.Mode = ModeExecutable
	}
	return file, err
}

// Edit returns the tree with the files, which are sorted by path, put in or removed.
func (b *Batch) Edit(ctx context.Context, t Tree, files []TreeFile) (_ Tree, err error) {
	t.root, err = b.editTree(ctx, t.root, "", files)
	return t, err
}

// Graft returns the tree with one of its top folders as another tree has it.
func (b *Batch) Graft(ctx context.Context, t Tree, dir string, from Tree) (Tree, error) {
	top, err := b.store.children(ctx, t.root)
	if err != nil {
		return t, err
	}
	folder, err := b.store.lookup(ctx, from.root, dir)
	var added tree
	if folder.id != "" {
		added = tree{folder}
	}
	t.root = b.addTree("", mergeEntries(top, added, map[string]bool{dir: true}))
	return t, err
}

// addTree queues a folder, and returns an absent entry for an empty one.
func (b *Batch) addTree(name string, children tree) entry {
	if len(children) == 0 {
		return entry{}
	}
	folder := newEntry(modeFolder, name, b.add(treeObject, children.encode()))
	b.store.trees.Store(folder.id, children)
	return folder
}

// editTree returns the folder with the edits made, or an absent entry if that
// empties it. The edits are sorted by path, and all begin with prefix.
func (b *Batch) editTree(ctx context.Context, folder entry, prefix string, edits []TreeFile) (entry, error) {
	old, err := b.store.children(ctx, folder)
	if err != nil {
		return entry{}, err
	}
	var added tree
	replaced := map[string]bool{}
	for len(edits) > 0 {
		name, _, nested := strings.Cut(edits[0].Path[len(prefix):], "/")
		current := old.find(name)
		if current.id != "" && (current.isFolder() != nested || current.mode == modeSubmodule) || replaced[name] {
			return entry{}, fault.New(fault.Conflict, "cannot write %s, because %s is a different kind of thing in git", edits[0].Path, prefix+name).
				Remedy("Rename or remove %s, and commit that.", prefix+name)
		}
		next, count := newEntry(edits[0].Mode, name, edits[0].Blob), 1
		if nested {
			inner := prefix + name + "/"
			for count < len(edits) && strings.HasPrefix(edits[count].Path, inner) {
				count++
			}
			current.name = name
			if next, err = b.editTree(ctx, current, inner, edits[:count]); err != nil {
				return entry{}, err
			}
		}
		if replaced[name] = true; next.id != "" {
			added = append(added, next)
		}
		edits = edits[count:]
	}
	return b.addTree(folder.name, mergeEntries(old, added, replaced)), nil
}

// mergeEntries joins two sorted trees, leaving the replaced names out of the first.
func mergeEntries(old, added tree, replaced map[string]bool) tree {
	merged := make(tree, 0, len(old)+len(added))
	for _, e := range old {
		for len(added) > 0 && compareEntries(added[0], e) < 0 {
			merged, added = append(merged, added[0]), added[1:]
		}
		if !replaced[e.name] {
			merged = append(merged, e)
		}
	}
	return append(merged, added...)
}
