package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/task"
	"gittasks/internal/warm"
)

// Finished counts the tasks by which a list's finished ones have grown over some time.
type Finished struct {
	// Done were finished in that time. Arrived were finished already when an import or a copy brought them.
	Done, Arrived int
}

// FinishedWithin counts the current list's tasks that are finished, and that its branch did not have as finished some time ago.
func FinishedWithin(ctx context.Context, e engine.Engine, span time.Duration) (engine.Reply[Finished], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Finished, error) {
		start, err := commitBefore(s, s.Now.Add(-span))
		if err != nil {
			return Finished{}, err
		}
		old, added, err := finishedSince(s, start)
		if err != nil || len(added) == 0 {
			return Finished{Done: old}, err
		}
		arrived, err := countArrivals(s, start, added)
		return Finished{Done: old + len(added) - arrived, Arrived: arrived}, err
	})
}

// commitBefore gives the branch's tip as it was at a time, or "" if its history begins later.
func commitBefore(s *engine.Scope, moment time.Time) (string, error) {
	for commit, err := range s.Repo.Log(s.Ctx, gitstore.Walk{From: s.Tag.Place.Commit, FirstParent: true}) {
		if err != nil || commit.Committed.Before(moment) {
			return commit.Hash, err
		}
	}
	return "", nil
}

// finishedSince counts the list's finished tasks that a commit has as unfinished, in whatever list. It gives
// those that the commit lacks by their folded IDs, each with its present blob.
func finishedSince(s *engine.Scope, start string) (old int, added map[string]string, err error) {
	files, err := s.Repo.Changes(s.Ctx, start, s.Tag.Place.Commit, task.Dir)
	if err != nil {
		return 0, nil, err
	}
	added = map[string]string{}
	for _, subject := range bySubject(files) {
		n := s.Store.Graph().Get(task.Locate(subject[0].Path).ID)
		now := slices.IndexFunc(subject, func(f gitstore.FileChange) bool { return f.New != "" && task.Locate(f.Path).Kind == task.TaskFile })
		if n == nil || now < 0 || n.List != s.Tag.List || !n.Status.Finished() {
			continue
		}
		then := slices.IndexFunc(subject, func(f gitstore.FileChange) bool { return f.Old != "" && task.Locate(f.Path).Kind != task.CommentFile })
		if then < 0 {
			added[task.Fold(n.ID)] = subject[now].New
			continue
		}
		version, err := pastVersionIn(s, n.Path, subject[then].Old)
		if err != nil {
			return 0, nil, err
		}
		if !version.finished {
			old++
		}
	}
	return old, added, nil
}

// pastVersion is what counting needs to know of a task's file.
type pastVersion struct{ finished, imported bool }

// keptVersions is by blob, so that a server reads a week's files once.
var keptVersions = warm.Kind[string, pastVersion]{Name: "past versions", Most: 8192}

func pastVersionIn(s *engine.Scope, file, blob string) (pastVersion, error) {
	return keptVersions.Once(s.Ctx, blob, func() (pastVersion, error) {
		t, err := versionIn(s, file, blob)
		return pastVersion{t.Status.Finished(), len(t.Aliases) > 0 || t.Imported != ""}, err
	})
}

// versionIn reads a task from a blob. A broken one counts as unfinished.
func versionIn(s *engine.Scope, file, blob string) (task.Task, error) {
	blobs, err := s.Repo.Blobs(s.Ctx, blob)
	if err != nil {
		return task.Task{}, err
	}
	version, _ := task.Parse(file, blobs[0])
	return version, nil
}

// countArrivals counts the added tasks that were finished when they were brought in from elsewhere. A squash
// can add a finished task too, and that is work unless the task bears the marks of an import.
func countArrivals(s *engine.Scope, start string, added map[string]string) (int, error) {
	arrived := map[string]bool{} // The oldest commit to add a task has the last word.
	for commit, err := range s.Repo.ChangesSince(s.Ctx, start, s.Tag.Place.Commit, nil) {
		if err != nil {
			return 0, err
		}
		action := engine.ParseTrailers(commit.Message).Action
		brings := len(commit.Parents) == 0 || action == engine.ImportAction || action == engine.ShareAction || action == engine.UnshareAction ||
			strings.HasPrefix(action, "copy") || action == "move"
		if len(commit.Parents) > 1 || !brings && action != "" && action != engine.TidyAction {
			continue
		}
		files, err := s.Repo.Changes(s.Ctx, commit.FirstParent(), commit.Hash, task.Dir)
		if err != nil {
			return 0, err
		}
		for _, subject := range bySubject(files) {
			id := task.Fold(task.Locate(subject[0].Path).ID)
			if added[id] == "" || !subject.begins() {
				continue
			}
			file := subject[slices.IndexFunc(subject, func(f gitstore.FileChange) bool { return task.Locate(f.Path).Kind == task.TaskFile })]
			if brings && file.New == added[id] { // This spares reading the whole of a large import.
				arrived[id] = true
				continue
			}
			version, err := pastVersionIn(s, file.Path, file.New)
			if err != nil {
				return 0, err
			}
			arrived[id] = version.finished && (brings || version.imported)
		}
	}
	count := 0
	for _, is := range arrived {
		if is {
			count++
		}
	}
	return count, nil
}
