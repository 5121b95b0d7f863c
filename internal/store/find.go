package store

import (
	"context"
	"path"
	"slices"
	"strings"

	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Find resolves what someone typed: an ID, else an alias (in the given list
// first), else a unique prefix of an ID.
func (s *Snapshot) Find(ref, list string) (*task.Node, error) {
	ref = strings.TrimSpace(ref)
	graph := s.Graph()
	if ref == "" {
		return nil, fault.New(fault.Invalid, "the task ID is empty").On("task_id").Remedy("List the tasks to see their IDs.")
	}
	if n := graph.Get(ref); n != nil {
		return n, nil
	}
	if graph.Absence(ref) == task.Unreadable {
		return nil, s.brokenLike(ref, strings.EqualFold)
	}
	var aliasedHere, aliased, prefixed []*task.Node
	for n := range graph.Ordered() {
		switch hasAlias := task.Includes(n.Aliases, ref); {
		case hasAlias && n.List == list:
			aliasedHere = append(aliasedHere, n)
		case hasAlias:
			aliased = append(aliased, n)
		case hasPrefix(n.ID, ref):
			prefixed = append(prefixed, n)
		}
	}
	if len(aliasedHere) > 0 {
		return only(ref, aliasedHere)
	}
	if len(aliased) > 0 {
		return only(ref, aliased)
	}
	// The full ID of a deleted task, or a prefix of a broken one, must not
	// fall through to some other task.
	if file, ok := s.Deleted(ref); ok {
		return nil, fault.New(fault.NotFound, "task %s was deleted", ref).On("task_id").
			Remedy("Its file is kept as %s; move it back, or undo the deletion.", file)
	}
	if err := s.brokenLike(ref, hasPrefix); err != nil {
		return nil, err
	}
	if len(prefixed) > 0 {
		return only(ref, prefixed)
	}
	refusal := fault.New(fault.NotFound, "no task has the ID or alias %q", ref).On("task_id")
	if likely := otherwiseNamed(graph, ref); len(likely) > 0 {
		refusal = refusal.Remedy("Did you mean %s?", few(likely))
	}
	return nil, refusal.Remedy("List or search the tasks to find its ID.").
		Remedy("If it is on another branch, name that branch as the tag.")
}

// otherwiseNamed gives the tasks for which ref is the title, the file, the ID after a #, or the end of an alias, as 7 is of task-7.
func otherwiseNamed(graph *task.Graph, ref string) (likely []*task.Node) {
	ending := "-" + task.Fold(ref)
	endsSo := func(alias string) bool { return strings.HasSuffix(task.Fold(alias), ending) }
	for n := range graph.Ordered() {
		if strings.EqualFold(n.Title, ref) || path.Base(n.Path) == path.Base(ref) || "#"+n.ID == ref || slices.ContainsFunc(n.Aliases, endsSo) {
			likely = append(likely, n)
		}
	}
	return likely
}

// FindTask is Find and Task. The full ID of a stored task needs no graph of the
// staged edits, so reading and saving task after task stays cheap.
func (s *Snapshot) FindTask(ctx context.Context, ref, list string) (task.Task, error) {
	if n := s.storedIndex().graph.Get(ref); n != nil {
		if edit, staged := s.staged.files.get(n.Path); !staged || edit.New != nil {
			return s.Task(ctx, n)
		}
	}
	n, err := s.Find(ref, list)
	if err != nil {
		return task.Task{}, err
	}
	return s.Task(ctx, n)
}

// Deleted gives the path of a task's deleted copy.
func (s *Snapshot) Deleted(id string) (string, bool) {
	if file, staged := s.staged.deleted.get(task.Fold(id)); staged {
		return file, file != ""
	}
	file, ok := s.deleted[task.Fold(id)]
	return file, ok
}

// Known reports whether any file behind a graph has the ID: live, broken or deleted.
func Known(graph *task.Graph, id string) bool {
	return graph.Get(id) != nil || graph.Absence(id) != task.Unknown
}

func hasPrefix(id, prefix string) bool { return strings.HasPrefix(task.Fold(id), task.Fold(prefix)) }

func (s *Snapshot) brokenLike(ref string, matches func(id, ref string) bool) error {
	broken := s.index().broken
	if i := slices.IndexFunc(broken, func(p task.Problem) bool { return matches(p.ID, ref) }); i >= 0 {
		return Refusal(broken[i])
	}
	return nil
}

func only(ref string, found []*task.Node) (*task.Node, error) {
	if len(found) == 1 {
		return found[0], nil
	}
	return nil, fault.New(fault.Ambiguous, "%q could be %s", ref, few(found)).On("task_id").Remedy("Give the full ID.")
}

func few(nodes []*task.Node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.ID + " (" + n.Title + ")"
	}
	return task.Few(names)
}
