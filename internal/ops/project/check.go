package project

import (
	"context"
	"slices"

	"gittasks/design"
	"gittasks/internal/engine"
	"gittasks/internal/op"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Faulty reports whether any of the problems fails a check.
func Faulty(problems []engine.Problem) bool {
	return slices.ContainsFunc(problems, func(p engine.Problem) bool { return p.Fault })
}

type CheckRequest struct {
	Fix bool `json:"fix" jsonschema:"Restore emptied files. Remove dangling references and break cycles, in one commit."`
}

// CheckOp describes Check.
var CheckOp = op.New("store_check", op.Overwrites|op.Idempotent, Check,
	"List broken files, dangling references and cycles, as merges and hand edits can leave them. With fix, restores emptied files and removes the bad references.")

// Check lists what is wrong in every list at the tag's place.
func Check(ctx context.Context, e engine.Engine, req CheckRequest) (engine.Reply[[]engine.Problem], error) {
	if req.Fix {
		return Fix(ctx, e)
	}
	return engine.View(ctx, e, func(s *engine.Scope) ([]engine.Problem, error) {
		s.ReportsProblems = true
		unreadable, err := otherProblems(s)
		if err != nil {
			return nil, err
		}
		problems, err := withEmptied(s, append(viewProblems(s.Store.Problems()), unreadable...))
		if slices.ContainsFunc(problems, func(p engine.Problem) bool { return p.Fixable }) {
			s.Advise("Mend what needs no judgement with %s.", s.CommandHint("check --fix"))
		}
		if s.Caller.Tools && slices.ContainsFunc(problems, func(p engine.Problem) bool { return p.Kind == task.BrokenFile && !p.Fixable }) {
			s.Advise("Repair each broken file in an editor: no tool overwrites one.")
		}
		return problems, err
	})
}

// Fix mends what Check finds, where that takes no judgement, in one commit.
// It lists what it fixed, and then what is left.
func Fix(ctx context.Context, e engine.Engine) (engine.Reply[[]engine.Problem], error) {
	restored, err := restoreEmptied(ctx, e)
	if err != nil {
		return engine.Reply[[]engine.Problem]{}, err
	}
	return engine.Update(ctx, e, func(tx *engine.Tx) ([]engine.Problem, error) {
		tx.Action, tx.ReportsProblems = engine.Action{Kind: engine.Repair}, true
		fixed := []engine.Problem{}
		var ids []string
		// Spelling a reference out can make a cycle, which the second pass then breaks.
		for _, choose := range []func(*store.Snapshot, task.Problem) *repair{spellOut, drop} {
			tasks := tx.Store
			for _, problem := range tasks.Graph().Problems() {
				chosen := choose(tasks, problem)
				if chosen == nil {
					continue
				}
				if err := tx.Amend(tasks.Graph().Get(problem.ID), chosen.apply); err != nil {
					return nil, err
				}
				view := viewProblem(problem)
				view.Fault, view.Fixed, view.Message = false, true, view.Message+"; "+chosen.outcome
				fixed, ids = append(fixed, view), append(ids, problem.ID)
			}
		}
		slices.Sort(ids)
		tx.Describe("fix", engine.Count(len(fixed), "reference"), slices.Compact(ids)...)
		unreadable, err := otherProblems(tx.Scope)
		return engine.NonNil(slices.Concat(restored, fixed, viewProblems(tx.Store.Problems()), unreadable)), err
	})
}

// repair is a change that mends one problem.
type repair struct {
	apply   func(*task.Task)
	outcome string
}

// spellOut puts the full ID in place of a prefix or an alias, which a command would have taken but a file cannot hold.
func spellOut(tasks *store.Snapshot, p task.Problem) *repair {
	if p.Kind != task.UnknownDependency && p.Kind != task.MissingParent {
		return nil
	}
	n := tasks.Graph().Get(p.ID)
	meant, err := tasks.Find(p.Other, n.List)
	if err != nil {
		return nil
	}
	outcome := "it now names " + meant.ID
	if p.Kind == task.UnknownDependency {
		return &repair{func(t *task.Task) { t.DependsOn = task.With(task.Without(t.DependsOn, p.Other), meant.ID) }, outcome}
	}
	if meant.List != n.List || meant.Status.Finished() && !n.Status.Finished() { // The rules would refuse such a parent.
		return nil
	}
	return &repair{func(t *task.Task) { t.Parent = meant.ID }, outcome}
}

func drop(_ *store.Snapshot, p task.Problem) *repair {
	if !p.Mendable() {
		return nil
	}
	return &repair{func(t *task.Task) { p.Mend(&t.Meta) }, "that link is removed"}
}

// otherProblems looks at the files that loading the tasks does not.
func otherProblems(s *engine.Scope) ([]engine.Problem, error) {
	hidden, err := s.Store.Hidden(s.Ctx)
	if err != nil {
		return nil, err
	}
	unreadable, err := design.Problems(s)
	return append(unreadable, viewProblems(hidden)...), err
}

func viewProblems(problems []task.Problem) []engine.Problem {
	views := make([]engine.Problem, len(problems))
	for i, problem := range problems {
		views[i] = viewProblem(problem)
	}
	return views
}

func viewProblem(p task.Problem) engine.Problem {
	return engine.Problem{Kind: p.Kind, ID: p.ID, Path: p.Path, Line: p.Line, Message: p.Message, Fault: p.Fault(), Fixable: p.Mendable()}
}
