package rescue

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// Find lists what the branches have lost, and what reverts have removed from
// this one, the oldest first.
func (c Copies) Find(ctx context.Context, here gitstore.Place) ([]Loss, error) {
	began := c.now()
	point, _, err := c.advance(ctx, here)
	if err != nil {
		return nil, err
	}
	names, err := c.list("")
	if err != nil {
		return nil, err
	}
	changes := c.load(names)
	s, settled := newSearch(c.branches(ctx, here), changes), c.settled()
	if here.Branch != "" {
		s.here.Commit = s.home(here.Branch).Commit
	}
	facts := slices.DeleteFunc(standing(nil, changes, s.living), func(f *fact) bool { return settled.has(f) || s.holder(f, nil) != "" })
	facts = s.lost(facts, slices.DeleteFunc(s.reverted(), settled.has))
	if s.err != nil {
		return nil, s.err
	}

	// Reads stop warning of whatever history has explained.
	lost := slotsOf(facts)
	if kept := slices.DeleteFunc(slices.Clone(point.Missing), func(f *fact) bool { return !lost[f.slot] }); len(kept) < len(point.Missing) {
		point.Missing = kept
		saveState(c.path(checkpointFile), point)
	}
	return s.losses(facts, began), s.err
}

// search tells what was lost from what was changed on purpose.
type search struct {
	*branches
	commits map[string]bool // of the copies
	edits   map[Edit]bool   // of the copies
	// versions are the texts in the copies. One that no change of ours wrote has the time at which a change first found it.
	versions map[string]time.Time
}

func newSearch(b *branches, changes []change) search {
	s := search{b, map[string]bool{}, map[Edit]bool{}, map[string]time.Time{"": {}}}
	see := func(v Version, at time.Time) {
		if _, seen := s.versions[v.withLF()]; !seen {
			s.versions[v.withLF()] = at
		}
	}
	for _, c := range changes {
		s.commits[c.name.commit()] = true
		for _, edit := range c.Edits {
			s.edits[edit] = true
			see(edit.Before, c.Made)
			see(edit.After, time.Time{})
		}
	}
	return s
}

// lost picks the lost facts from those that their targets lack, and from those that were reverted.
func (s search) lost(lacking, reverted []*fact) []*fact {
	byHome := map[string][]*fact{}
	for _, f := range s.withoutPastStatuses(lacking) {
		byHome[s.home(f.Branch).Commit] = append(byHome[s.home(f.Branch).Commit], f)
	}
	// Each suspect is judged by the history of one tip, or under "" of them all.
	suspects := map[string][]*fact{s.here.Commit: reverted}
	for home, facts := range byHome {
		var commits []string
		for _, f := range facts {
			commits = append(commits, f.Copy.commit())
		}
		var leftHome, leftAll map[string]bool
		if home != "" {
			leftHome, _ = s.dropped(slices.Clone(commits), []string{home})
			leftAll, _ = s.dropped(commits, s.tips)
		}
		for _, f := range facts {
			// If the commit is still at home, a later one took the fact away, and
			// a merge would take it from the other branches too.
			judge := home
			if commit := f.Copy.commit(); leftHome[commit] && (f.unique() || !leftAll[commit]) {
				judge = ""
			}
			if (judge != "" || s.holder(f, s.tips) == "") && s.restorable(f) {
				suspects[judge] = append(suspects[judge], f)
			}
		}
	}
	var lost []*fact
	for tip, facts := range suspects {
		if tip == "" {
			lost = append(lost, s.unexplainedAnywhere(facts)...)
		} else {
			lost = append(lost, s.unexplained(facts, []string{tip})...)
		}
	}
	slices.SortFunc(lost, oldestFirst)
	return lost
}

// withoutPastStatuses drops what went with a status that has since been followed by another, such as who submitted a
// task that is now completed. If another clone squashed the branch, this one never saw the commit that did that.
func (s search) withoutPastStatuses(lacking []*fact) []*fact {
	past := map[[2]string]bool{} // by subject and branch
	for _, f := range lacking {
		if f.Field == "status" && !s.restorable(f) {
			past[[2]string{f.Subject, f.Branch}] = true
		}
	}
	return slices.DeleteFunc(lacking, func(f *fact) bool { return f.GoesWithStatus() && past[[2]string{f.Subject, f.Branch}] })
}

// restorable reports whether putting a fact back would overwrite nothing newer.
func (s search) restorable(f *fact) bool {
	switch file := s.file(s.target(f), f.Subject); {
	case f.unique():
		return true
	case file.Path == "":
		return f.latest.After.live() && s.anywhere(f.Subject) == ""
	case !f.edit.After.live() && !s.living(f.Branch):
		return false // A deletion goes with its branch.
	default:
		return slices.Contains(f.replaced, s.value(file, f.Part))
	}
}

// unexplainedAnywhere is unexplained for facts whose commits have left their branch. It looks at former
// tips too, because a squash drops the commit that removed a fact along with the one that made it.
func (s search) unexplainedAnywhere(facts []*fact) []*fact {
	if len(facts) == 0 {
		return nil
	}
	return s.unexplained(facts, append(s.formerTips(), s.tips...))
}

// unexplained drops the facts that a later commit replaced on purpose.
func (s search) unexplained(facts []*fact, tips []string) []*fact {
	if len(facts) == 0 {
		return nil
	}
	bySubject, explained := map[string][]*fact{}, map[*fact]bool{}
	for _, f := range facts {
		bySubject[f.Subject] = append(bySubject[f.Subject], f)
	}
	for commit, err := range s.repo.Since(s.ctx, tips, slices.MinFunc(facts, oldestFirst).Made, task.Dir, s.commits) {
		s.fail(err)
		files := slices.DeleteFunc(commit.Files, func(file gitstore.FileChange) bool { return bySubject[subjectOf(file.Path)] == nil })
		for _, edit := range s.editsOf(files) {
			changes := edit.changes()
			for _, f := range bySubject[edit.subject()] {
				// Within one second, a rebased commit of ours may well be the earlier.
				made := f.Made.Truncate(time.Second)
				later := commit.Authored.After(made) || commit.Authored.Equal(made) && !s.edits[edit] && commit.Hash != f.revert
				values, changed := changes[f.Part]
				if later && (changed && values[0] == f.Value || edit.After.Path == "") && !explained[f] {
					explained[f] = s.deliberate(commit, edit, f)
				}
			}
		}
	}
	return slices.DeleteFunc(facts, func(f *fact) bool { return explained[f] })
}

// deliberate reports whether a commit's edit, which took a fact away, cannot be an accident. An accident
// is a merge, or a stale file of this user's that got committed along with code
// or was taken for a hand edit.
func (s search) deliberate(commit gitstore.Commit, edit Edit, f *fact) bool {
	found, known := s.versions[edit.After.withLF()]
	switch {
	case len(commit.Parents) > 1:
		return false
	case isRevert(commit) || strings.Contains(commit.Message, "Task-Action: ") ||
		commit.Author != s.repo.UserName() || !known || found.After(f.Made):
		return true
	case strings.HasSuffix(commit.Subject(), HandEdit):
		return false
	}
	files, err := s.repo.Changes(s.ctx, commit.FirstParent(), commit.Hash, "")
	s.fail(err)
	return !slices.ContainsFunc(files, func(file gitstore.FileChange) bool { return !strings.HasPrefix(file.Path, task.Dir+"/") })
}

// HandEdit ends the subject of the commit that records a file's uncommitted changes.
const HandEdit = "record a hand edit"

// isRevert knows the messages of git and of the hosting sites' buttons.
func isRevert(commit gitstore.Commit) bool {
	return strings.Contains(commit.Message, "This reverts commit ") || strings.HasPrefix(commit.Subject(), `Revert "`)
}

// reverted gives the tasks and comments that a revert removed from this branch.
func (s search) reverted() []*fact {
	var facts []*fact
	seen := map[string]bool{}
	for commit, err := range s.repo.Log(s.ctx, gitstore.Walk{From: s.here.Commit}) {
		if s.fail(err); len(commit.Parents) != 1 || !isRevert(commit) {
			continue
		}
		files, err := s.repo.Changes(s.ctx, commit.FirstParent(), commit.Hash, task.Dir)
		s.fail(err)
		for _, undone := range s.editsOf(files) {
			edit := &Edit{After: undone.Before}
			f := &fact{slot: slot{undone.subject(), existsPart}, Value: "yes", Branch: s.here.Branch, Made: commit.Committed,
				Path: edit.After.Path, edit: edit, latest: edit, revert: commit.Hash}
			if kind := f.kind(); (kind == KindTask || kind == KindComment) && undone.After.Path == "" && !seen[f.Subject] && s.holder(f, nil) == "" {
				seen[f.Subject], facts = true, append(facts, f)
			}
		}
	}
	return facts
}

func (s search) editsOf(files []gitstore.FileChange) []Edit {
	edits := make([]gitstore.Edit, len(files))
	for i, file := range files {
		edits[i] = gitstore.Edit{Path: file.Path, Old: s.blob(file.Old), New: s.blob(file.New)}
	}
	return pair(edits)
}
