package store

import (
	"maps"
	"slices"
	"strings"

	"gittasks/internal/task"
)

type readme struct {
	path string
	list task.List
}

// setReadme notes a README's content, which is nil if there is none, on a snapshot
// that is still being built. One that cannot be read still makes its folder a list.
func (s *Snapshot) setReadme(file string, data []byte, err error) ([]task.Doubt, error) {
	name := task.Locate(file).List
	if data == nil && err == nil {
		delete(s.readmes, name)
		return nil, nil
	}
	var list task.List
	var doubts []task.Doubt
	if err == nil {
		list, doubts, err = task.InspectList(file, data)
	}
	if err != nil {
		list = task.List{Name: name, Status: task.ListActive}
	}
	s.readmes[name] = readme{path: file, list: list}
	return doubts, err
}

// Lists gives the names of the lists in order, without the root list. A folder
// is a list once it has a README or a task.
func (s *Snapshot) Lists() []string {
	names := maps.Clone(s.index().lists())
	for name := range s.readmes {
		names[name] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// FindList gives the spelling under which a list is stored, if it exists.
func (s *Snapshot) FindList(name string) (string, bool) { return FindName(s.Lists(), name) }

// FindName is FindList for a caller that has the lists already.
func FindName(lists []string, name string) (string, bool) {
	if slices.Contains(lists, name) {
		return name, true
	}
	if i := slices.IndexFunc(lists, func(list string) bool { return strings.EqualFold(list, name) }); i >= 0 {
		return lists[i], true
	}
	return "", false
}

// List gives a list's README, or the defaults when it has none or a broken one.
func (s *Snapshot) List(name string) task.List {
	if found, ok := s.readmes[name]; ok {
		return found.list
	}
	return task.List{Name: name, Status: task.ListActive}
}

// ReadmePath is where a list's README is, or would go.
func (s *Snapshot) ReadmePath(name string) string {
	if found, ok := s.readmes[name]; ok {
		return found.path
	}
	return task.ReadmePath(name)
}
