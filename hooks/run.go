package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/precommit"
	"gittasks/internal/config"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// The operations here run inside git's own commands, so none takes the store's lock.

// Arrival is the tag that a checkout has made current.
type Arrival struct {
	Tag    string        `json:"tag"`
	Counts engine.Counts `json:"counts"`
}

// AfterCheckout sums up the current tag. It has nothing to say during a rebase,
// or on a branch with no store.
func AfterCheckout(ctx context.Context, e engine.Engine) (engine.Reply[*Arrival], error) {
	return engine.WithSession(ctx, e, func(session *engine.Session) (*Arrival, error) {
		if session.Repo.Rebasing() {
			return nil, nil
		}
		s, err := e.LoadScope(session)
		if err != nil || !s.Store.Exists() {
			return nil, err
		}
		return &Arrival{Tag: s.Tag.Name, Counts: s.Counts()[s.Tag.List]}, nil
	})
}

// BeforeCommit refuses the user's commit with BROKEN_FILE if it stages a broken
// file. No other error is a reason to stop the commit.
func BeforeCommit(ctx context.Context, e engine.Engine) (engine.Reply[struct{}], error) {
	if precommit.Running() {
		// git-tasks is asking the user's part of the hook, and no commit follows.
		return engine.Reply[struct{}]{OK: true}, nil
	}
	return engine.WithSession(ctx, e, func(s *engine.Session) (struct{}, error) {
		broken, err := brokenStagedFiles(s)
		if err != nil || len(broken) == 0 {
			return struct{}{}, err
		}
		return struct{}{}, fault.New(fault.BrokenFile, "git-tasks cannot read what is staged:\n  %s", strings.Join(broken, "\n  ")).
			Remedy("Correct that, stage it with `git add`, and commit again.").
			Remedy("Or commit it as it is with `git commit --no-verify`.")
	})
}

func brokenStagedFiles(s *engine.Session) ([]string, error) {
	changes, err := s.Repo.StagedChanges(s.Ctx, task.Dir)
	changes = slices.DeleteFunc(changes, func(c gitstore.FileChange) bool { return c.New == "" })
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	var broken, added []string
	for _, change := range changes {
		kind := task.Locate(change.Path).Kind
		if kind != task.TaskFile && kind != task.ReadmeFile && change.Path != task.ConfigPath {
			continue
		}
		blobs, err := s.Repo.Blobs(s.Ctx, change.New)
		if err != nil {
			return nil, err
		}
		switch kind {
		case task.TaskFile:
			if _, err = task.Parse(change.Path, blobs[0]); change.Old == "" {
				added = append(added, change.Path)
			}
		case task.ReadmeFile:
			_, err = task.ParseList(change.Path, blobs[0])
		default:
			if _, _, err = config.Parse(blobs[0]); fault.Is(err, fault.FormatTooNew) {
				return nil, err
			}
		}
		if err != nil {
			broken = append(broken, engine.OneLine(err.Error()))
		}
	}
	twins, err := duplicateIDs(s, added)
	if broken = append(broken, twins...); len(broken) > 0 {
		// What looks broken may be right in a newer format.
		if tooNew := checkFormat(s); tooNew != nil {
			return nil, tooNew
		}
	}
	return broken, err
}

// duplicateIDs names the added tasks whose ID another staged task has too.
func duplicateIDs(s *engine.Session, added []string) ([]string, error) {
	if len(added) == 0 {
		return nil, nil
	}
	paths, err := s.Repo.StagedPaths(s.Ctx, task.Dir)
	byID := map[string][]string{}
	for _, file := range paths {
		if place := task.Locate(file); place.Kind == task.TaskFile {
			byID[task.Fold(place.ID)] = append(byID[task.Fold(place.ID)], file)
		}
	}
	var twins []string
	for _, file := range added {
		same := byID[task.Fold(task.Locate(file).ID)]
		if i := slices.IndexFunc(same, func(other string) bool { return other != file }); i >= 0 {
			twins = append(twins, engine.OneLine(fmt.Sprintf("%s: %s has the same ID; rename or remove one of the two", file, same[i])))
		}
	}
	return twins, err
}

// checkFormat reads this checkout's config.yml alone.
func checkFormat(s *engine.Session) error {
	head, _ := s.Repo.Head(s.Ctx)
	data, _ := s.Repo.Snapshot(head).Read(s.Ctx, task.ConfigPath, task.MaxFileBytes)
	if _, _, err := config.Parse(data); fault.Is(err, fault.FormatTooNew) {
		return err
	}
	return nil
}

// AfterAmend warns when the commit just amended was a task commit, and now holds
// code or has another message.
func AfterAmend(ctx context.Context, e engine.Engine) (engine.Reply[struct{}], error) {
	return engine.WithSession(ctx, e, func(s *engine.Session) (none struct{}, err error) {
		// Git names the old commit on standard input too, but that belongs to the user's hook.
		old, _ := s.Repo.Summary(ctx, "HEAD@{1}") // zero where there is no reflog
		if engine.ParseTrailers(old.Message).Action == "" || s.Repo.Rebasing() {
			return none, nil
		}
		head, err := s.Repo.Summary(ctx, "HEAD")
		if err != nil || !slices.Equal(old.Parents, head.Parents) {
			return none, err
		}
		changes, err := s.Repo.Changes(ctx, old.Hash, head.Hash, "")
		switch {
		case slices.ContainsFunc(changes, func(c gitstore.FileChange) bool { return !strings.HasPrefix(c.Path, task.Dir+"/") }):
			s.Warn("code was amended into a task commit, %q", old.Subject())
			s.Advise("To give the code a commit of its own, run: git reset --soft %s && git commit", old.Hash[:12])
		case head.Subject() != old.Subject() || engine.ParseTrailers(head.Message).Action == "":
			s.Warn("a new message was amended into a task commit, %q", old.Subject())
			s.Advise("To give it back its message, which log and undo rely on, run: git reset --soft %s", old.Hash[:12])
		default:
			return none, err
		}
		s.Advise("To amend your own last commit, run `git tasks tidy` first: it moves task commits beneath it.")
		return none, err
	})
}
