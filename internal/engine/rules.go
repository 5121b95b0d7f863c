package engine

import (
	"slices"
	"strings"

	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// ApplyRules checks the tasks staged since it last ran, each under its own action, and updates their claims. It
// runs before the commit, and before a reply shows what was staged.
func (tx *Tx) ApplyRules() error {
	unchecked := tx.unchecked
	tx.unchecked, tx.revisions = nil, map[string]*taskRevision{}
	defer func(current Action) { tx.Action = current }(tx.Action)
	for i, r := range unchecked {
		tx.Action, unchecked[i] = r.action, nil // It is freed once it is checked.
		if err := tx.readAfter(r); err != nil {
			return err
		}
		if err := tx.checkNotLost(r); err != nil {
			return err
		}
		if !tx.steers(r) {
			if err := tx.respectClaim(r); err != nil {
				return err
			}
		}
		if r.after != nil {
			if err := tx.checkLinks(r); err != nil {
				return err
			}
			if err := tx.checkLifecycle(r); err != nil {
				return err
			}
			if err := tx.checkReview(r); err != nil {
				return err
			}
		}
		if err := tx.updateHandover(r); err != nil {
			return err
		}
		if err := tx.followClaim(r); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) checkLinks(r *taskRevision) error {
	graph := tx.Store.Graph()
	n, err := tx.Store.Find(r.after.ID, r.after.List)
	if err != nil {
		return err
	}
	var before task.Meta
	if r.before != nil {
		before = r.before.Meta
	}
	if n.Parent != "" && !strings.EqualFold(n.Parent, before.Parent) {
		if _, err := tx.findByFullID(n.Parent, "parent_id"); err != nil {
			return err
		}
		if around := graph.ParentCycle(n); around != nil {
			return cycleError(around, "putting %s under %s", n.ID, n.Parent).On("parent_id")
		}
		tooDeep := func(n *task.Node) bool { return n.Level() > task.MaxDepth }
		if tooDeep(n) || slices.ContainsFunc(slices.Collect(n.Descendants()), tooDeep) {
			return fault.New(fault.Limit, "tasks cannot be nested more than %d levels deep", task.MaxDepth).On("parent_id").
				Remedy("Choose a parent nearer the top.")
		}
	}
	for _, id := range task.Without(n.DependsOn, before.DependsOn...) {
		needed, err := tx.findByFullID(id, "depends_on")
		if err != nil {
			return err
		}
		if needed == nil {
			continue
		}
		if around := graph.DependencyCycle(n, needed); around != nil {
			return cycleError(around, "a dependency of %s on %s", n.ID, id).On("depends_on")
		}
	}
	return nil
}

// findByFullID finds a task by a stored reference. It gives nil for a task whose
// file is broken and, in an undo, for one that has gone since.
func (tx *Tx) findByFullID(id, field string) (*task.Node, error) {
	n := tx.Store.Graph().Get(id)
	if n == nil && !tx.Action.restores() && tx.Store.Graph().Absence(id) != task.Unreadable {
		return nil, fault.New(fault.NotFound, "no task has the full ID %q", id).On(field).Remedy("List the tasks to see their IDs.")
	}
	return n, nil
}

func cycleError(around []string, format string, args ...any) *fault.Error {
	return fault.New(fault.Cycle, format+" would make a cycle: %s", append(args, strings.Join(around, " → "))...).
		Remedy("Remove one of those links. A task already waits for its subtasks, and for its ancestors' dependencies.")
}

func (tx *Tx) checkLifecycle(r *taskRevision) error {
	after := *r.after
	if r.before == nil {
		return nil
	}
	if err := tx.Enforce(task.StrictRewrite(*r.before, after.Spec, tx.Action.Reason)); err != nil {
		return err
	}
	graph, changed := tx.Store.Graph(), after.Status != r.before.Status
	if changed {
		if err := graph.CheckTransition(after.ID, after.Status); err != nil {
			return err
		}
	}
	// The reason or the closure that a status needed cannot be taken away afterwards.
	if changed || after.Status != task.InProgress && graph.StrictTransition(*r.before) == nil {
		for _, finding := range graph.StrictTransition(after) {
			if err := tx.Enforce(finding); err != nil {
				return err
			}
		}
	}
	if !changed || after.Status != task.Completed || !tx.Action.needsJustifying() {
		return nil
	}
	if unticked := after.Unticked(); unticked != "" {
		tx.Warn("%s", unticked)
	}
	return nil
}

// Enforce handles the result of a strict rule, which is nil if the rule is met. Breaking it is an error for an
// agent, and a warning for a person unless the team has asked for errors.
func (tx *Tx) Enforce(finding *fault.Error) error {
	switch {
	case finding == nil || !tx.Action.needsJustifying():
	case tx.IsStrict():
		return finding
	default:
		tx.Warn("%s", finding.Message)
	}
	return nil
}

// IsStrict reports whether the strict rules are errors for the caller.
func (s *Scope) IsStrict() bool { return s.Caller.Agent || s.Store.Config.Strict }

// CheckListOpen refuses to put a task in an archived list.
func (s *Scope) CheckListOpen(list string) error {
	if s.Store.List(list).Status != task.ListArchived {
		return nil
	}
	name := s.Tag.NameOf(list)
	return fault.New(fault.TransitionBlocked, "the list %s is archived", name).On("tag").
		Remedy("Restore it with %s, or choose another tag.", s.CommandHint("tag restore "+name))
}
