package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/internal/atomicfile"
	"gittasks/internal/fault"
)

// An edit gives a file's new content. Empty content, in or out, means no file.
type edit func(old []byte) ([]byte, error)

// file is one that setup changes.
type file struct {
	path            string // from the top of the worktree, with slashes, or absolute
	install, remove edit
	snippet         string // what to add by hand, if install cannot
	executable      bool
	// common is set if other hosts or other repositories use the same part of the file.
	common bool
	// entry is set for a list of servers. It gives ours, or nil.
	entry func(data []byte) (*Entry, error)
}

// Action is what happened to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
	Kept      Action = "kept" // because the user has edited our part of it
)

// Change reports on one file.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
}

// Result is what Apply did.
type Result struct {
	Changes   []Change
	Warnings  []string
	NextSteps []string
}

// Apply installs or removes the entry, the guide and the hooks of the host that is
// named, or else of those that it finds. It works out every edit before it writes,
// so a file that it cannot edit leaves all of them alone.
func Apply(o Options) (Result, error) {
	chosen, err := choose(o)
	if err != nil {
		return Result{}, err
	}
	list, err := filesToChange(o, chosen)
	if err != nil {
		return Result{}, err
	}
	result := Result{Changes: []Change{}}
	var writes []write
	for _, f := range list {
		w, err := plan(o, f)
		switch {
		case errors.Is(err, errEdited) || errors.Is(err, errCustomised):
			w.action = Kept
			result.Warnings = append(result.Warnings, f.path+" is kept as it is, because "+err.Error())
		case err != nil:
			return Result{}, refusal(o, f, err)
		case w.action != Unchanged:
			writes = append(writes, w)
			if o.Remove && f.common && f.personal() {
				result.Warnings = append(result.Warnings, "the entry in "+f.path+" served every repository; run setup again in any that still needs it")
			}
		case o.Remove:
			continue
		}
		result.Changes = append(result.Changes, Change{Path: f.path, Action: w.action})
	}
	for _, w := range writes {
		if err := w.do(o.Root); err != nil {
			return Result{}, fault.New(fault.ReadOnly, "cannot write %s: %w", w.target, err).
				Remedy("Check the folder's permissions, then run this again.")
		}
	}
	if o.Remove {
		return result, nil
	}
	for _, h := range chosen {
		result.NextSteps = append(result.NextSteps, h.next)
	}
	if o.Found() == "" && slices.ContainsFunc(list, func(f file) bool { return !f.personal() }) {
		result.Warnings = append(result.Warnings, "the host will look for git-tasks on PATH, so add "+filepath.Dir(o.Program)+" to it")
	}
	if slices.ContainsFunc(writes, func(w write) bool { return inWorktree(o.Root, w.target) }) {
		result.NextSteps = append(result.NextSteps, "Commit these files, so that other worktrees and clones have them too.")
	}
	return result, nil
}

// filesToChange gives each file once. Removing leaves those that another host still reads.
func filesToChange(o Options, chosen []host) ([]file, error) {
	var list []file
	passOver := map[string]bool{}
	for _, h := range hosts() {
		if o.Remove && !slices.ContainsFunc(chosen, func(c host) bool { return c.name == h.name }) && h.installed(o) {
			for _, f := range h.files(h.target(o)) {
				passOver[f.path] = true
			}
		}
	}
	for _, h := range chosen {
		files := h.files(h.target(o))
		if len(files) == 0 {
			return nil, fault.New(fault.Invalid, "the folder of the settings of %s, or the path of git-tasks, is not known", h.name).
				Remedy("Set HOME (on Windows, APPDATA and USERPROFILE) and try again.")
		}
		for _, f := range files {
			if !passOver[f.path] {
				list, passOver[f.path] = append(list, f), true
			}
		}
	}
	return list, nil
}

// personal reports whether the file is among the user's own settings, and not in the repository.
func (f file) personal() bool { return filepath.IsAbs(f.path) }

func refusal(o Options, f file, cause error) error {
	err := fault.New(fault.BrokenFile, "%s cannot be edited, so nothing was changed: %w", f.path, cause)
	if o.Remove || f.snippet == "" {
		return err.Remedy("Correct that, and run this again.")
	}
	return err.Remedy("Correct that and run this again, or add this to it by hand:\n%s", strings.TrimSpace(f.snippet))
}

type write struct {
	action Action
	target string // with links resolved
	data   []byte
	perm   fs.FileMode
}

const byteOrderMark = "\xef\xbb\xbf"

// read gives the place of a file, with links resolved, and its content and details if it exists.
func (f file) read(root string) (target string, data []byte, info fs.FileInfo, err error) {
	if target, err = resolve(f.in(root)); err != nil {
		return "", nil, nil, err
	}
	if info, err = os.Stat(target); err != nil {
		return target, nil, nil, nil
	}
	if !info.Mode().IsRegular() {
		return "", nil, nil, errors.New("it is not a plain file")
	}
	if data, err = os.ReadFile(target); bytes.IndexByte(data, 0) >= 0 {
		err = errors.New("it holds NUL bytes, as UTF-16 does, and must be plain UTF-8")
	}
	return target, data, info, err
}

func (f file) in(root string) string {
	if f.personal() {
		return f.path
	}
	return filepath.Join(root, filepath.FromSlash(f.path))
}

func plan(o Options, f file) (write, error) {
	named, personal := f.in(o.Root), f.personal()
	target, old, info, err := f.read(o.Root)
	w := write{action: Created, target: target, perm: 0o666}
	switch {
	case err != nil:
		return w, err
	case info != nil:
		w.action, w.perm = Updated, info.Mode().Perm()
	case personal:
		w.perm = 0o600 // a user's own settings often come to hold keys
	case f.executable:
		w.perm = 0o777
	}

	change := f.install
	if o.Remove {
		change = f.remove
	}
	content := bytes.TrimPrefix(old, []byte(byteOrderMark))
	edited, err := change(content)
	if err != nil {
		return w, err
	}
	w.data = slices.Concat(old[:len(old)-len(content)], edited)
	switch link, _ := os.Readlink(named); {
	case bytes.Equal(edited, content):
		w.action = Unchanged
	case !personal && !inWorktree(o.Root, w.target):
		// A cloned repository may hold any link, and must not be able to make us write outside it.
		return w, errors.New("a link leads from it to a place outside the worktree")
	case len(edited) == 0 && link == "":
		w.action = Removed
	case len(edited) == 0 && strings.HasPrefix(filepath.Ext(named), ".json"):
		w.data = []byte("{}\n")
	}
	return w, nil
}

// resolve follows the links in the part of path that exists.
func resolve(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		dir, err := resolve(filepath.Dir(path))
		return filepath.Join(dir, filepath.Base(path)), err
	}
	return filepath.EvalSymlinks(path)
}

// inWorktree reports whether a resolved path is below root, and not git's own.
func inWorktree(root, path string) bool {
	root, _ = resolve(root)
	relative, err := filepath.Rel(root, path)
	return err == nil && relative != "." && filepath.IsLocal(relative) &&
		!slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(relative)), "/"), ".git")
}

func (w write) do(root string) error {
	dir := filepath.Dir(w.target)
	if w.action == Removed {
		if err := os.Remove(w.target); err != nil {
			return err
		}
		// Remove fails on a folder that still holds anything.
		for inWorktree(root, dir) && os.Remove(dir) == nil {
			dir = filepath.Dir(dir)
		}
		return nil
	}
	if err := atomicfile.Write(w.target, w.data, w.perm); err != nil || w.action == Created {
		return err
	}
	return os.Chmod(w.target, w.perm) // undoes the umask
}
