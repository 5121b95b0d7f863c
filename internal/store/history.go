package store

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// history is what the commits up to one tip have done to each task. It is cached,
// and moved to another tip by reading only the commits in which the two differ,
// so a change, a switch of branch or a rebase costs little however long the history.
type history struct {
	tip         string
	shallowEnds string
	tasks       map[string]taskHistory // by folded ID
}

type taskHistory struct {
	content fingerprint // of its file and comments at the tip
	// commits holds, encoded, the fingerprint and author's time of each commit that
	// touched them. All are kept, because another tip may lack the latest.
	commits string
}

func (h taskHistory) latest() time.Time {
	latest := time.Time{}.Unix()
	for in := (decoder{h.commits}); in.rest != ""; {
		in.number()
		latest = max(latest, in.number())
	}
	return time.Unix(latest, 0).UTC()
}

var historyKind = recordKind{name: "history"}

// history gives each task's history as of a commit, which is "" on a branch that has none.
func (c cache) history(ctx context.Context, repo *gitstore.Repo, tip string) (map[string]taskHistory, error) {
	if tip == "" {
		return nil, nil
	}
	// A new worktree starts from any other's file.
	own, ends := c.path(historyKind), repo.ShallowEnds()
	h, found := keptHistories.Get(ctx, own)
	if found = found && h.shallowEnds == ends; found && h.tip != tip {
		h.tasks = maps.Clone(h.tasks) // Other calls may be reading it.
	}
	if !found {
		h, found = readHistory(own, ends)
	}
	if !found {
		others, _ := filepath.Glob(filepath.Join(c.dir, cacheName("*", historyKind))) // No match only makes this slower.
		for i := 0; i < len(others) && !found; i++ {
			h, found = readHistory(others[i], ends)
		}
	}
	if h.tip != tip {
		if err := h.moveTo(ctx, repo, tip); err != nil {
			return nil, err
		}
		c.write(own, h.encode())
	}
	keptHistories.Put(ctx, own, h)
	return h.tasks, nil
}

func (h *history) moveTo(ctx context.Context, repo *gitstore.Repo, tip string) error {
	var unnamed []string
	follows := h.tip == ""
	for commit, err := range repo.ChangesSince(ctx, h.tip, tip, nil) {
		if err != nil {
			return err
		}
		follows = follows || slices.Contains(commit.Parents, h.tip)
		if id := onlyTaskOf(commit.Message); id != "" {
			h.add(id, commit)
		} else {
			unnamed = append(unnamed, commit.Hash)
		}
	}
	if !follows {
		dropped, pruned, err := repo.Dropped(ctx, []string{h.tip}, []string{tip})
		if err != nil {
			return err
		}
		if pruned {
			h.tip, h.tasks = "", map[string]taskHistory{}
			return h.moveTo(ctx, repo, tip)
		}
		h.forget(dropped)
	}
	for commit, err := range repo.Opened(ctx, unnamed, task.Dir) {
		if err != nil {
			return err
		}
		for _, file := range commit.Files {
			if id := taskOf(file.Path); id != "" {
				h.add(id, commit)
			}
		}
	}
	changes, err := repo.Changes(ctx, h.tip, tip, task.Dir)
	for _, file := range changes {
		if id := taskOf(file.Path); id != "" {
			t := h.tasks[id]
			t.content ^= fingerprintOf(file.Old) ^ fingerprintOf(file.New)
			h.tasks[id] = t
		}
	}
	h.tip = tip
	return err
}

// onlyTaskOf gives the folded ID in the trailers of one of our own commits, if they name just one task.
// Most commits are such, and comparing the trees of one takes a hundred times as long in a large store.
func onlyTaskOf(message string) string {
	_, trailers, _ := strings.Cut(message, "\n\n")
	first, rest, _ := strings.Cut(trailers, "\n")
	id, named := strings.CutPrefix(first, "Task: ")
	if !named || !strings.HasPrefix(rest, "Task-Action: ") || strings.Contains(rest, "\n\n") || !task.IsDrawn(id) {
		return ""
	}
	return id
}

func (h *history) add(id string, commit gitstore.Commit) {
	t := h.tasks[id]
	commits := encoder(t.commits)
	commits.number(int64(fingerprintOf(commit.Hash)), commit.Authored.Unix())
	h.tasks[id] = taskHistory{t.content, string(commits)}
}

func (h *history) forget(commits map[string]bool) {
	if len(commits) == 0 {
		return
	}
	gone := make(map[fingerprint]bool, len(commits))
	for hash := range commits {
		gone[fingerprintOf(hash)] = true
	}
	var kept encoder
	for id, t := range h.tasks {
		kept = kept[:0]
		for in := (decoder{t.commits}); in.rest != ""; {
			if commit, when := in.number(), in.number(); !gone[fingerprint(commit)] {
				kept.number(commit, when)
			}
		}
		if len(kept) != len(t.commits) {
			h.tasks[id] = taskHistory{t.content, string(kept)}
		}
	}
}

func (h *history) encode() (out encoder) {
	out = slices.Grow(out, 64*len(h.tasks))
	out.text(h.shallowEnds, h.tip)
	out.number(int64(len(h.tasks)))
	for id, t := range h.tasks {
		out.text(id, t.commits)
		out.number(int64(t.content))
	}
	return out
}

// readHistory gives an empty history unless the file is whole, and was written when the clone was as deep as now.
func readHistory(name, shallowEnds string) (h history, found bool) {
	h = history{shallowEnds: shallowEnds, tasks: map[string]taskHistory{}}
	in := readChecked(name)
	if in.rest == "" || in.text() != shallowEnds {
		return h, false
	}
	h.tip = in.text()
	count := in.number()
	h.tasks = make(map[string]taskHistory, count)
	for range count {
		id, commits := in.text(), in.text()
		h.tasks[id] = taskHistory{fingerprint(in.number()), commits}
	}
	return h, true
}
