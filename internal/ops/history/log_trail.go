package history

import (
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// Clocks differ between machines, but seldom by this much.
const clockSkew = 48 * time.Hour

// trail is the commits that change one task or name it. Git compares a few
// literal paths much faster than a whole folder, so the walk takes the paths
// that the task is known to have had, and begins again when it meets another.
type trail struct {
	*engine.Scope
	id      string
	paths   []string // nil when none is known
	created time.Time
	commits []gitstore.Commit
}

func trailOf(s *engine.Scope, ref string, walk gitstore.Walk) (*trail, error) {
	t := &trail{Scope: s, id: strings.TrimSpace(ref)}
	n, notLive := s.Find(ref)
	switch kept, deleted := s.Store.Deleted(t.id); {
	case notLive == nil:
		t.id, t.created, t.paths = n.ID, n.Created, []string{n.Path}
	case !fault.Is(notLive, fault.NotFound) && !fault.Is(notLive, fault.BrokenFile):
		return nil, notLive
	case deleted:
		t.id, t.paths = task.Locate(kept).ID, []string{kept, path.Join(task.ListDir(s.Tag.List), path.Base(kept))}
	}
	// Other branches may have the task at paths that this branch never saw, so look at every file.
	if walk.AllBranches {
		t.paths = nil
	}
	for {
		complete, err := t.follow(walk)
		switch {
		case err != nil:
			return nil, err
		case !complete:
		case t.paths != nil && !t.hasFiles():
			t.paths = nil // It was moved by hand, or has yet to be committed.
		case notLive != nil && !t.hasFiles():
			return nil, notLive
		default:
			return t, nil
		}
	}
}

// follow collects the task's commits. It reports false when the walk must start again: it has found another path
// that the task once had, or the task is older than its created field says.
func (t *trail) follow(walk gitstore.Walk) (complete bool, err error) {
	since, folded := t.created.Add(-clockSkew), task.Fold(t.id)
	wanted := func(c gitstore.Commit) bool {
		return c.Shallow || strings.Contains(task.Fold(c.Message), folded) || task.Includes(engine.ParseTrailers(c.Message).Tasks, t.id)
	}
	commits := t.Repo.Log(t.Ctx, walk)
	if t.commits = nil; t.paths != nil {
		walk.Paths = append([]string{task.TaskCommentsDir(t.id)}, t.paths...)
		commits = t.Repo.Sift(t.Ctx, walk, since, wanted)
	}
	added := false
	for commit, err := range commits {
		if err != nil {
			return false, err
		}
		if added && commit.Committed.Before(since) {
			break
		}
		commit.Files = slices.DeleteFunc(commit.Files, func(file gitstore.FileChange) bool { return !t.owns(file) })
		if len(commit.Parents) > 0 { // The backlog's first commit may be all that this clone knows of the task's beginning.
			commit = withoutHousekeeping(t.Scope, commit)
		}
		if len(commit.Files) > 0 || wanted(commit) {
			t.commits = append(t.commits, commit)
		}
		if t.paths != nil && slices.ContainsFunc(commit.Files, comesOrGoes) {
			if grew, err := t.learnPaths(commit); grew || err != nil {
				return false, err
			}
		}
		added = added || subjectFiles(commit.Files).begins()
	}
	if !added && t.paths != nil && !t.created.IsZero() {
		t.created = time.Time{}
		return false, nil
	}
	return true, nil
}

func (t *trail) owns(file gitstore.FileChange) bool {
	return strings.EqualFold(task.Locate(file.Path).ID, t.id)
}

func comesOrGoes(file gitstore.FileChange) bool {
	return task.Locate(file.Path).Kind != task.CommentFile && (file.Old == "" || file.New == "")
}

// learnPaths adds the paths that a commit moved the task from or to.
func (t *trail) learnPaths(commit gitstore.Commit) (grew bool, err error) {
	for _, parent := range commit.Parents {
		files, err := t.Repo.Changes(t.Ctx, parent, commit.Hash, task.Dir)
		if err != nil {
			return false, err
		}
		for _, file := range files {
			if t.owns(file) && comesOrGoes(file) && !slices.Contains(t.paths, file.Path) {
				t.paths, grew = append(t.paths, file.Path), true
			}
		}
	}
	return grew, nil
}

func (t *trail) hasFiles() bool {
	return slices.ContainsFunc(t.commits, func(c gitstore.Commit) bool { return c.Shallow || slices.ContainsFunc(c.Files, comesOrGoes) })
}

func (t *trail) all(yield func(gitstore.Commit, error) bool) {
	for _, commit := range t.commits {
		if !yield(commit, nil) {
			return
		}
	}
}
