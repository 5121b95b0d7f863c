package todo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

const (
	todoRefs = "refs/tasks/todos/"
	todoFile = "todos.json"
)

// todoRef names the ref of an owner's first list. Any others add ".2", ".3" and so on, and no first one has a dot.
func todoRef(workspace, owner string) string {
	// A ref is a file, whose name has 255 bytes at most.
	const longest = 200
	name := claims.RefPart(owner)
	if len(name) > longest {
		name = name[:longest] + "-" + task.HashID(name)
	}
	if workspace != "" {
		name = task.HashID(workspace) + "/" + name
	}
	return todoRefs + name
}

type storedTodos struct {
	ref, tip string // tip is "" for a list that has yet to be written
	updated  time.Time
	data     []byte // the file at the tip, even if it is damaged
	list     List   // from the last good commit
}

// callersTodos finds the caller's list. A list is owned as a claim is: by a name and, while that is open, by
// a conversation. So a conversation carries on with a list that an ended one has left, or else begins a new one.
func callersTodos(s *engine.Session, workspace string) (storedTodos, error) {
	first := todoRef(workspace, s.Caller.Name)
	refs, err := s.Repo.Refs(s.Ctx, path.Dir(first)+"/")
	if err != nil {
		return storedTodos{}, err
	}
	var usable []storedTodos
	taken := map[string]bool{}
	for _, ref := range refs {
		if ref.Name != first && !strings.HasPrefix(ref.Name, first+".") {
			continue
		}
		stored, err := todosAt(s, ref)
		if err != nil {
			return storedTodos{}, err
		}
		taken[ref.Name] = true
		if s.Party().ActsFor(stored.list.Conversation, stored.list.Worktree) {
			usable = append(usable, stored)
		}
	}
	if len(usable) > 0 {
		return slices.MaxFunc(usable, func(a, b storedTodos) int {
			return cmp.Or(cmp.Compare(fit(s, a.list), fit(s, b.list)), a.updated.Compare(b.updated))
		}), nil
	}
	free := first
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(first, ".", n)
	}
	return storedTodos{ref: free}, nil
}

// fit is highest for the list that the caller is likeliest to mean.
func fit(s *engine.Session, list List) int {
	here := list.Worktree == s.Repo.Root()
	unfinished := slices.ContainsFunc(list.Todos, func(item Item) bool { return item.Status != task.Completed })
	switch {
	case list.Conversation != "" && list.Conversation == s.Party().ID:
		return 4
	case here && unfinished:
		return 3
	case here:
		return 2
	case unfinished:
		return 1
	}
	return 0
}

func todosAt(s *engine.Session, ref gitstore.Ref) (storedTodos, error) {
	stored := storedTodos{ref: ref.Name, tip: ref.Hash}
	stored.updated, _ = s.Repo.CommitTime(s.Ctx, ref.Hash) // A commit that cannot be read is reported below.
	owner := ref.Name[strings.LastIndexByte(ref.Name, '/')+1:]
	var damage error
	for commit := ref.Hash; commit != ""; {
		summary, err := s.Repo.Summary(s.Ctx, commit)
		var data []byte
		if err == nil {
			data, err = s.Repo.Snapshot(gitstore.Place{Commit: commit}).Read(s.Ctx, todoFile, 16*MaxBytes)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return stored, cmp.Or[error](s.Ctx.Err(), fault.New(fault.BrokenFile, "the todo list of %s cannot be read: %w", owner, err).
				Remedy("To start a new list, run: git -C %q update-ref -d %s", s.Repo.CommonDir(), ref.Name))
		}
		if commit == ref.Hash {
			stored.data = data
		}
		if stored.list, err = Decode(data); !fault.Is(err, fault.BrokenFile) {
			if damage != nil {
				s.Warn("the todo list of %s was damaged (%v), so its last good commit, %.7s, was read", owner, damage, commit)
			}
			return stored, err
		}
		damage, commit = cmp.Or(damage, err), summary.FirstParent()
	}
	s.Warn("the todo list of %s was damaged (%v) and has no good commit, so it was read as empty", owner, damage)
	return stored, nil
}
