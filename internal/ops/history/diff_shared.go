package history

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
	"gittasks/tags"
)

// compareShared answers a range in a shared backlog. One that ends at a code branch means
// the backlog's commits that came from that branch. Any other is a stretch of the backlog's history.
func compareShared(s *engine.Scope, text string) (Comparison, []subjectEdits, error) {
	if strings.HasSuffix(text, "^!") {
		return compareCommits(s, text)
	}
	base, end, _ := strings.Cut(strings.Replace(text, "...", "..", 1), "..")
	branches, err := tags.Branches(s.Ctx, s.Repo)
	if err != nil {
		return Comparison{}, nil, err
	}
	codeBranch := func(name string) tags.Branch {
		i := slices.IndexFunc(branches, func(b tags.Branch) bool { return b.Name == name && b.Short != s.Tag.Place.Branch })
		if i < 0 {
			return tags.Branch{}
		}
		return branches[i]
	}
	from, to := codeBranch(base), []tags.Branch{codeBranch(end)}
	if end == "" || end == "HEAD" {
		if to, err = branchesAt(s, branches); err != nil {
			return Comparison{}, nil, err
		}
	}
	if text == "" {
		if from.Short, err = s.Repo.DefaultBranch(s.Ctx); err != nil || from.Short == "" {
			return Comparison{}, nil, cmp.Or(err, errNoDefault())
		}
	} else if from.Name == "" || slices.Contains(to, tags.Branch{}) {
		return compareTimes(s, base, end)
	}
	c := Comparison{Base: cmp.Or(base, from.Short), From: engine.Optional(s.Tag.Place.Commit), To: engine.Optional(s.Tag.Place.Commit)}
	if to = slices.DeleteFunc(to, func(b tags.Branch) bool { return b.Short == from.Short || b.Short == s.Tag.Place.Branch }); len(to) == 0 {
		s.Advise("This is not a branch of its own. To see the backlog's latest changes give a range, such as HEAD~5.")
		return c, nil, nil
	}
	own, err := commitsFrom(s, to, from.Commit)
	if err != nil || len(own) == 0 {
		return c, nil, err
	}
	c.From = engine.Optional(own[len(own)-1].FirstParent())
	subjects, err := netEffect(s, own)
	return c, subjects, err
}

// branchesAt gives the code branch that is being worked on. A pull request is
// often checked out detached, at its branch's tip or at a merge of that.
func branchesAt(s *engine.Scope, branches []tags.Branch) ([]tags.Branch, error) {
	work := s.Tag.Work
	if work.Branch != "" {
		return []tags.Branch{workBranch(s)}, nil
	}
	merged, err := s.Repo.Resolve(s.Ctx, work.Commit+"^2")
	if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(branches), func(b tags.Branch) bool { return b.Commit != work.Commit && b.Commit != merged }), nil
}

func compareTimes(s *engine.Scope, base, end string) (Comparison, []subjectEdits, error) {
	from, fromErr := resolveRevision(s, base)
	to, toErr := resolveRevision(s, end)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return Comparison{}, nil, err
	}
	// A commit from before sharing has nothing in common with the backlog, and is compared as it is.
	parting, err := s.Repo.MergeBase(s.Ctx, from, to)
	if err != nil {
		return Comparison{}, nil, err
	}
	c := Comparison{Base: cmp.Or(base, "HEAD"), From: engine.Optional(cmp.Or(parting, from)), To: engine.Optional(to), ofBacklog: true}
	subjects, err := between(s, c)
	return c, subjects, err
}

// netEffect adds up some of the backlog's commits, which come the newest first, without what others did to the same tasks in between.
func netEffect(s *engine.Scope, own []gitstore.Commit) (subjects []subjectEdits, err error) {
	net := map[string]*engine.SubjectEdits{} // by live task, or else by path
	for _, commit := range slices.Backward(own) {
		files, err := s.Repo.Changes(s.Ctx, commit.FirstParent(), commit.Hash, task.Dir)
		if err != nil {
			return nil, err
		}
		edits, err := editsOf(s, slices.DeleteFunc(files, isBookkeeping))
		if err != nil {
			return nil, err
		}
		accumulate(net, edits)
	}
	bySubject := map[string][]gitstore.Edit{}
	for _, key := range slices.Sorted(maps.Keys(net)) {
		before, after := net[key].Old, net[key].New
		subject := engine.SubjectKey(cmp.Or(after.Path, before.Path))
		if before.Path == after.Path && !bytes.Equal(before.Data, after.Data) {
			bySubject[subject] = append(bySubject[subject], gitstore.Edit{Path: after.Path, Old: before.Data, New: after.Data})
		} else if before.Path != after.Path {
			both := []gitstore.Edit{{Path: before.Path, Old: before.Data}, {Path: after.Path, New: after.Data}}
			bySubject[subject] = append(bySubject[subject], slices.DeleteFunc(both, func(e gitstore.Edit) bool { return e.Path == "" })...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(bySubject)) {
		edits := bySubject[key]
		// A task that was both added and deleted shows only as a new file under _deleted.
		if !slices.ContainsFunc(edits, func(e gitstore.Edit) bool { return task.Locate(e.Path).Kind == task.TaskFile }) &&
			slices.ContainsFunc(edits, func(e gitstore.Edit) bool { return task.Locate(e.Path).Kind == task.DeletedFile }) {
			continue
		}
		subjects = append(subjects, func() ([]gitstore.Edit, error) { return edits, nil })
	}
	return subjects, nil
}

// accumulate adds one commit's edits to the net effect of earlier ones.
func accumulate(net map[string]*engine.SubjectEdits, edits []gitstore.Edit) {
	step := map[string]*engine.SubjectEdits{}
	for _, edit := range edits {
		key := edit.Path
		if task.Locate(key).Kind == task.TaskFile {
			key = engine.SubjectKey(key)
		}
		if step[key] == nil {
			step[key] = &engine.SubjectEdits{}
		}
		step[key].Add(task.TaskFile, edit)
	}
	for key, made := range step {
		sum := net[key]
		switch {
		case sum == nil:
			net[key] = made
		case sum.New.Data == nil || made.Old.Data == nil || made.New.Data == nil:
			sum.New = made.New
		default:
			if made.New.Path != made.Old.Path {
				sum.New.Path = made.New.Path
			}
			sum.New.Data, _ = task.Resolve(sum.New.Path, made.Old.Data, made.New.Data, sum.New.Data)
		}
	}
}
