package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gittasks/gitstore/rewrite"
	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// leftovers tracks the uncommitted files of the user's checkout while an agent works in it. The user may
// edit too, so a file is the agent's only if the agent says so. That it changed meanwhile proves nothing.
type leftovers struct {
	// Seen has a fingerprint of each file that was uncommitted at the last look.
	Seen map[string]string `json:"seen,omitempty"`
	// AgentRan is set if an agent has been started since that look.
	AgentRan bool `json:"agent_ran,omitempty"`
	// Own are the files that only the agent has changed.
	Own []string `json:"own,omitempty"`
	// Unsure are the files that may hold the agent's work, the user's, or both.
	Unsure []string `json:"unsure,omitempty"`
}

// update takes another look, given the uncommitted files now and those that the agent says it has changed.
func (l *leftovers) update(now map[string]string, named []string) {
	next := leftovers{Seen: now}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		before, wasUncommitted := l.Seen[path]
		changed, wasOwn := before != now[path], slices.Contains(l.Own, path)
		switch {
		case wasOwn && !changed, slices.Contains(named, path) && (wasOwn || !wasUncommitted):
			next.Own = append(next.Own, path)
		case wasOwn, changed && l.AgentRan, slices.Contains(l.Unsure, path):
			next.Unsure = append(next.Unsure, path)
		}
	}
	*l = next
}

// uncommittedCode gives a fingerprint of each uncommitted file in the engine's checkout, other than the tasks'.
func uncommittedCode(ctx context.Context, e engine.Engine) (map[string]string, error) {
	reply, err := engine.WithSession(ctx, e, func(s *engine.Session) (map[string]string, error) {
		paths, err := s.Repo.Uncommitted(ctx, ".")
		files := map[string]string{}
		for _, path := range paths {
			if !strings.HasPrefix(path, task.Dir+"/") {
				files[path] = fingerprint(filepath.Join(s.Repo.Root(), path))
			}
		}
		return files, err
	})
	return reply.Data, err
}

// fingerprint goes by content where that is cheap, because commit hooks put the user's files aside and write them back.
func fingerprint(path string) string {
	const largest = 4 << 20
	info, err := os.Lstat(path)
	if err != nil {
		return "removed"
	}
	if info.Mode().IsRegular() && info.Size() <= largest {
		if file, err := os.Open(path); err == nil {
			defer func() { _ = file.Close() }()
			sum := sha256.New()
			if _, err := io.Copy(sum, file); err == nil {
				return fmt.Sprintf("%x", sum.Sum(nil)[:12])
			}
		}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// noteLeftovers looks at the uncommitted files. A job's worktree has only the agent's, so it needs no look.
func (a *attempt) noteLeftovers(named []string) error {
	if a.Job != nil {
		return nil
	}
	now, err := uncommittedCode(a.noCancel, a.there)
	if err != nil {
		return err
	}
	var paths []string
	for _, path := range named {
		if relative, err := filepath.Rel(a.there.Dir, path); err == nil {
			path = relative
		}
		paths = append(paths, filepath.ToSlash(filepath.Clean(path)))
	}
	a.Leftovers.update(now, paths)
	return a.saveRecord()
}

// commitCode commits what is known to be the agent's: all of a job's worktree, or the files that it named.
func (a *attempt) commitCode() error {
	if a.Job != nil {
		return a.commitJob()
	}
	if err := a.noteLeftovers(nil); err != nil || len(a.Leftovers.Own) == 0 {
		return err
	}
	_, err := engine.WithSession(a.noCancel, a.there, func(s *engine.Session) (struct{}, error) {
		return struct{}{}, rewrite.CommitFiles(a.noCancel, s.Repo, a.base.Branch, a.codeSubject(), a.Leftovers.Own)
	})
	if err != nil {
		return err
	}
	return a.noteLeftovers(nil)
}

// askAboutLeftovers sends the task to review, because only a person can say whether its work is all committed.
func (a *attempt) askAboutLeftovers(t engine.Task) error {
	reason := "check whose the uncommitted changes to " + task.Few(a.Leftovers.Unsure) + " are, and commit any that belong to the task"
	if t.Status != task.Review {
		if err := setStatusAndRelease(a.noCancel, a.there, a.id, task.Review, reason); err != nil {
			return err
		}
		t.Status = task.Review
	}
	err := a.wait(t)
	a.result.Reason = reason
	return err
}

// codeSubject is the message of a commit that the runner makes of the agent's code.
func (a *attempt) codeSubject() string {
	return engine.Subject("chore", "work on "+a.id+" "+a.result.Title)
}
