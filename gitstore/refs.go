package gitstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// Refs kept in files are read directly, since a process for each question
// would cost more than the rest of a command. Git is asked about any others.

const branchPrefix = "refs/heads/"

// Place is a commit and, if it is checked out, where.
type Place struct {
	// Branch is "" for a detached HEAD.
	Branch string
	// Commit is "" before the branch's first commit.
	Commit string
	// Worktree is "" when only git's objects are there to read and write.
	Worktree string
}

// Ref is the full name of the place's branch, or HEAD when it is detached.
func (p Place) Ref() string {
	if p.Branch == "" {
		return "HEAD"
	}
	return branchPrefix + p.Branch
}

// Ref is a full ref name and the object that it points to.
type Ref struct{ Name, Hash string }

// Head is what this checkout has checked out now.
func (r *Repo) Head(ctx context.Context) (Place, error) {
	place, err := r.headOf(ctx, checkout{gitDir: r.gitDir, dir: r.root})
	if err != nil || r.root != "" {
		return place, err
	}
	holder, _, err := r.holder(ctx, place.Branch)
	place.Worktree = holder.dir
	return place, err
}

func (r *Repo) headOf(ctx context.Context, c checkout) (Place, error) {
	name, hash, err := r.resolveRef(ctx, c.gitDir, "HEAD")
	place := Place{Commit: hash, Worktree: c.dir}
	if branch, ok := strings.CutPrefix(name, branchPrefix); ok {
		place.Branch = branch
	}
	return place, err
}

// Branch finds a local branch, with the worktree that has it checked out. A
// branch that is checked out exists even before its first commit.
func (r *Repo) Branch(ctx context.Context, name string) (Place, bool, error) {
	if !ValidBranchName(name) {
		return Place{}, false, nil
	}
	target, hash, err := r.resolveRef(ctx, r.gitDir, branchPrefix+name)
	if err != nil {
		return Place{}, false, err
	}
	name = strings.TrimPrefix(target, branchPrefix)
	holder, held, err := r.holder(ctx, name)
	if err != nil || (hash == "" && !held) {
		return Place{}, false, err
	}
	return Place{Branch: name, Commit: hash, Worktree: holder.dir}, true, nil
}

// DefaultBranch is the branch that origin/HEAD names, which may have no local branch. Else it is
// the first that exists of main, master, git's init.defaultBranch, trunk and develop, or else "".
// The last three do not count if origin has main or master.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	const origin = "refs/remotes/origin/"
	target, hash, err := r.resolveRef(ctx, r.gitDir, origin+"HEAD")
	if err != nil {
		return "", err
	}
	if name, ok := strings.CutPrefix(target, origin); ok && name != "HEAD" && hash != "" {
		return name, nil
	}
	head, _, err := r.resolveRef(ctx, r.gitDir, "HEAD")
	if err != nil {
		return "", err
	}
	firstLocal := func(names ...string) (string, error) {
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !ValidBranchName(name) }) {
			if hash, err := r.RefValue(ctx, branchPrefix+name); err != nil || hash != "" || head == branchPrefix+name {
				return name, err
			}
		}
		return "", nil
	}
	if name, err := firstLocal("main", "master"); err != nil || name != "" {
		return name, err
	}
	// A CI job's checkout has no origin/HEAD, and only the branch that it builds.
	for _, name := range []string{"main", "master"} {
		if hash, err := r.RefValue(ctx, origin+name); err != nil || hash != "" {
			return "", err
		}
	}
	return firstLocal(r.Config("init.defaultBranch"), "trunk", "develop")
}

// Refs lists, by name, the refs that are one of the prefixes or lie below one,
// or all refs when no prefix is given. Symbolic refs are left out.
func (r *Repo) Refs(ctx context.Context, prefixes ...string) ([]Ref, error) {
	if len(prefixes) == 0 {
		prefixes = []string{"refs/"}
	}
	if !r.refsInFiles() {
		return r.refsFromGit(ctx, prefixes)
	}
	found := map[string]string{}
	// Loose refs come first, because packing writes packed-refs before it deletes them.
	for _, prefix := range prefixes {
		if err := r.looseRefs(prefix, found); err != nil {
			return nil, err
		}
	}
	if err := r.packedRefs(prefixes, found); err != nil {
		return nil, err
	}
	refs := make([]Ref, 0, len(found))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if r.objects.isHash(found[name]) {
			refs = append(refs, Ref{Name: name, Hash: found[name]})
		}
	}
	return refs, nil
}

func (r *Repo) refsInFiles() bool {
	storage := r.Config("extensions.refStorage")
	return storage == "" || storage == "files"
}

func (r *Repo) commonPath(name string) string {
	return filepath.Join(r.commonDir, filepath.FromSlash(name))
}

func (r *Repo) looseRefs(prefix string, found map[string]string) error {
	return filepath.WalkDir(r.commonPath(prefix), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return fspath.IgnoreAbsent(err)
		}
		name := filepath.ToSlash(path[len(r.commonDir)+1:])
		if !ValidRefName(name) {
			return nil
		}
		value, err := readRefFile(path)
		if value != "" {
			found[name] = value
		}
		return err
	})
}

// EmptyRefs lists the files below a prefix that a power cut has left with no value. Git trips over them.
func (r *Repo) EmptyRefs(prefix string) (paths []string) {
	_ = filepath.WalkDir(r.commonPath(prefix), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".lock") {
			if data, err := os.ReadFile(path); err == nil && len(bytes.Trim(data, "\x00\n")) == 0 {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths
}

// readRefFile gives a hash, "ref: NAME", or "" when there is no such file.
func readRefFile(path string) (string, error) {
	file, err := openNoFollow(path)
	if errors.Is(err, errIsLink) {
		if target, err := os.Readlink(path); err == nil && strings.HasPrefix(target, "refs/") {
			return "ref: " + target, nil
		}
		file, err = os.Open(path)
	}
	if err != nil {
		return "", fspath.IgnoreAbsent(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	if err != nil {
		if info, statErr := file.Stat(); statErr == nil && info.IsDir() { // It holds the refs below this name.
			return "", nil
		}
	}
	return string(bytes.TrimSpace(data)), err
}

// packedRefs adds the packed refs under the prefixes that found lacks.
func (r *Repo) packedRefs(prefixes []string, found map[string]string) error {
	data, err := os.ReadFile(r.commonPath("packed-refs"))
	if err != nil {
		return fspath.IgnoreAbsent(err)
	}
	width := 2 * r.objects.hashSize
	for _, prefix := range prefixes {
		prefix = strings.TrimSuffix(prefix, "/")
		needle := []byte(" " + prefix)
		for at := 0; ; {
			i := bytes.Index(data[at:], needle)
			if i < 0 {
				break
			}
			space := at + i
			line, _, _ := bytes.Cut(data[space+1:], []byte("\n"))
			at = space + 1 + len(line)
			name := string(line)
			if _, loose := found[name]; !loose && space >= width && fspath.Within(name, prefix) {
				found[name] = string(data[space-width : space])
			}
		}
	}
	return nil
}

func (r *Repo) refsFromGit(ctx context.Context, prefixes []string) ([]Ref, error) {
	args := append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)", "--"}, prefixes...)
	lines, err := r.Git(args...).Lines(ctx)
	var refs []Ref
	for _, line := range lines {
		if fields := strings.Split(line, " "); len(fields) == 3 && fields[2] == "" {
			refs = append(refs, Ref{Name: fields[1], Hash: fields[0]})
		}
	}
	return refs, err
}

// RefValues gives the objects that full ref names point to. An absent ref has none.
func (r *Repo) RefValues(ctx context.Context, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	refs, err := r.Refs(ctx, coveringPaths(names)...)
	values := make(map[string]string, len(refs))
	for _, ref := range refs {
		values[ref.Name] = ref.Hash
	}
	return values, err
}

// Unmerged lists the refs below the prefixes whose commits are not in a commit's history.
func (r *Repo) Unmerged(ctx context.Context, commit string, prefixes ...string) ([]string, error) {
	args := []string{"for-each-ref", "--format=%(refname)"}
	if commit != "" {
		args = append(args, "--no-merged="+commit)
	}
	return r.Git(slices.Concat(args, []string{"--"}, prefixes)...).Lines(ctx)
}

// RefValue is the object that a full ref name or HEAD points to, or "".
func (r *Repo) RefValue(ctx context.Context, name string) (string, error) {
	_, hash, err := r.resolveRef(ctx, r.gitDir, name)
	return hash, err
}

// resolveRef follows symbolic refs, as the checkout with that git directory
// sees them, to the last name and its hash, which is "" if that ref is absent.
func (r *Repo) resolveRef(ctx context.Context, gitDir, name string) (target, hash string, err error) {
	if !r.refsInFiles() {
		return r.resolveRefWithGit(ctx, gitDir, name)
	}
	const maxDepth = 5 // git's own limit
	for range maxDepth {
		path := r.commonPath(name)
		if !strings.HasPrefix(name, "refs/") {
			path = filepath.Join(gitDir, name)
		}
		value, err := readRefFile(path)
		if err == nil && value == "" {
			packed := map[string]string{}
			err = r.packedRefs([]string{name}, packed)
			value = packed[name]
		}
		if err != nil || value == "" || r.objects.isHash(value) {
			return name, value, err
		}
		next, symbolic := strings.CutPrefix(value, "ref:")
		if next = strings.TrimSpace(next); !symbolic || !ValidRefName(next) {
			break
		}
		name = next
	}
	return "", "", fault.New(fault.Internal, "the ref %s is damaged", name).Remedy("Run git fsck to learn more.")
}

func (r *Repo) resolveRefWithGit(ctx context.Context, gitDir, name string) (target, hash string, err error) {
	ask := func(args ...string) (string, error) {
		out, err := r.Git(args...).WithEnv("GIT_DIR=" + gitDir).Text(ctx)
		if gitcmd.ExitCode(err) == 1 {
			return "", nil
		}
		return out, err
	}
	if target, err = ask("symbolic-ref", "--quiet", name); err != nil {
		return "", "", err
	}
	if target == "" {
		target = name
	}
	hash, err = ask("rev-parse", "--quiet", "--verify", target)
	return target, hash, err
}

// ValidBranchName reports whether git allows a branch of that name.
func ValidBranchName(name string) bool {
	return name != "HEAD" && name != "@" && !strings.HasPrefix(name, "-") && ValidRefName(branchPrefix+name)
}

// ValidRefName applies the rules of git check-ref-format to a name under refs/.
func ValidRefName(name string) bool {
	if !strings.HasPrefix(name, "refs/") || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") || strings.ContainsAny(name, `~^:?*[\`) ||
		strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c == 0x7f }) {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}
