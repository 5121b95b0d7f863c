package elsewhere

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/task"
)

// event is a commit's change to a task's status or, with no status, its release of another branch's work.
type event struct {
	Task   string      `json:"task"` // folded
	Status task.Status `json:"status,omitempty"`
	// Key names the change, or the one that is released. It stays the same through a rebase.
	Key    string `json:"key"`
	Owner  string `json:"owner,omitempty"`
	Time   int64  `json:"time,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Responds marks an approval, a rejection or an answer, which leaves the work with whoever had it.
	Responds bool `json:"responds,omitempty"`

	// Only versionsOf sets these. It also gives events with no status, for other edits, and with no blob, for removals.
	Path string    `json:"path,omitempty"`
	Blob string    `json:"blob,omitempty"`
	Due  DueChange `json:"due,omitzero"`
}

// eventReader gives the events of one commit.
type eventReader func(context.Context, *gitstore.Repo, gitstore.Commit) ([]event, error)

// unmerged is what some branches have done that the default branch lacked when they were read.
type unmerged struct {
	Events []event             `json:"events"`
	Tips   map[string]tipState `json:"tips"`
}

type tipState struct {
	Time int64 `json:"time"`
	// Events holds indexes of the events in the tip's history, the newest first.
	Events []int `json:"events"`
}

// readUnmerged gives the events of the tips. While no tip moves, that takes one small file and no process.
// After that it lists the unmerged commits again, and opens only those that are new.
func readUnmerged(ctx context.Context, repo *gitstore.Repo, cache string, read eventReader, tips, merged []string) (unmerged, error) {
	if len(tips) == 0 {
		return unmerged{}, nil
	}
	if u := atomicfile.ReadJSON[unmerged](cachePath(repo, cache+"-tips")); u.covers(tips) {
		return u, nil
	}
	commits, err := repo.CommitsOutside(ctx, tips, merged)
	if err != nil {
		return unmerged{}, err
	}
	events, err := eventsByCommit(ctx, repo, cache+"-commits", read, commits)
	if err != nil {
		return unmerged{}, err
	}
	u := unmerged{Tips: make(map[string]tipState, len(tips))}
	position, firstEvent := make(map[string]int, len(commits)), make([]int, len(commits))
	for i, commit := range commits {
		position[commit.Hash], firstEvent[i] = i, len(u.Events)
		u.Events = append(u.Events, events[commit.Hash]...)
	}
	for _, tip := range tips {
		var state tipState
		seen := map[string]bool{}
		for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
			if i, outside := position[queue[0]]; outside && !seen[queue[0]] {
				seen[queue[0]] = true
				queue = append(queue, commits[i].Parents...)
				for n := range events[queue[0]] {
					state.Events = append(state.Events, firstEvent[i]+n)
				}
			}
		}
		if slices.Sort(state.Events); len(state.Events) > 0 {
			made, err := repo.CommitTime(ctx, tip)
			if err != nil {
				return unmerged{}, err
			}
			state.Time = made.Unix()
		}
		u.Tips[tip] = state
		u.keepOwners(state)
	}
	saveCache(repo, cache+"-tips", u)
	return u, nil
}

// keepOwners gives each response in a tip's history the owner of the work that it responds to.
func (u unmerged) keepOwners(state tipState) {
	owners := map[string]string{}
	for _, i := range slices.Backward(state.Events) {
		switch e := &u.Events[i]; {
		case e.Responds:
			e.Owner = cmp.Or(owners[e.Task], e.Owner)
		case e.Status != "":
			owners[e.Task] = e.Owner
		}
	}
}

// covers reports whether a cached value is whole, and knows every tip.
func (u unmerged) covers(tips []string) bool {
	return !slices.ContainsFunc(tips, func(tip string) bool {
		state, known := u.Tips[tip]
		return !known || slices.ContainsFunc(state.Events, func(i int) bool { return i < 0 || i >= len(u.Events) })
	})
}

func eventsByCommit(ctx context.Context, repo *gitstore.Repo, cache string, read eventReader, commits []gitstore.Commit) (map[string][]event, error) {
	known, events := atomicfile.ReadJSON[map[string][]event](cachePath(repo, cache)), make(map[string][]event, len(commits))
	var unread []string
	for _, commit := range commits {
		var cached bool
		if events[commit.Hash], cached = known[commit.Hash]; !cached {
			unread = append(unread, commit.Hash)
		}
	}
	for commit, err := range repo.OpenCommits(ctx, unread, task.Dir) {
		if err == nil {
			events[commit.Hash], err = read(ctx, repo, commit)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(unread) > 0 {
		saveCache(repo, cache, events)
	}
	return events, nil
}

// eventsOf gives a commit's releases and changes of status.
func eventsOf(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit) (events []event, err error) {
	for _, file := range commit.Files {
		place := task.Locate(file.Path)
		key, isRelease := strings.CutPrefix(strings.TrimSuffix(path.Base(file.Path), ".md"), releasePrefix)
		if file.New != "" && place.Kind == task.CommentFile && isRelease {
			events = append(events, event{Task: task.Fold(place.ID), Key: key})
		}
	}
	edits, err := EditsOf(ctx, repo, commit)
	for _, edit := range edits {
		if edit.SetsStatus() {
			events = append(events, edit.event())
		}
	}
	return events, err
}

// Edit is a commit's new version of a task's file.
type Edit struct {
	Task       string // folded
	Path, Blob string
	// Was and Is are "" where the file is absent or broken.
	Was, Is task.Status
	due     DueChange
	// Owner is the agent that the commit names, or else its author.
	Owner  string
	commit *gitstore.Commit
}

// EditsOf gives the task files that a commit wrote. One that it only moved is left out.
func EditsOf(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit) (edits []Edit, err error) {
	before := map[string]string{} // a moved task's old blob is under another path
	for _, file := range commit.Files {
		before[liveID(file.Path)] = max(before[liveID(file.Path)], file.Old)
	}
	for _, file := range commit.Files {
		edit := Edit{Task: liveID(file.Path), Path: file.Path, Blob: file.New, Owner: ownerOf(commit), commit: &commit}
		if edit.Task == "" || file.New == "" || file.New == before[edit.Task] {
			continue
		}
		is, err := metaIn(ctx, repo, file.Path, file.New)
		if err != nil {
			return nil, err
		}
		was, err := metaIn(ctx, repo, file.Path, before[edit.Task])
		if err != nil {
			return nil, err
		}
		edit.Was, edit.Is = was.Status, is.Status
		if was.Due != is.Due && is.Status != "" {
			edit.due = DueChange{was.Due, is.Due}
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// SetsStatus reports whether the edit changed the status, or added the task with another than pending.
func (e Edit) SetsStatus() bool {
	return e.Is != e.Was && e.Is != "" && (e.Was != "" || e.Is != task.Pending)
}

// Time is when the edit was first committed.
func (e Edit) Time() time.Time { return e.commit.Authored }

func (e Edit) event() event {
	made := e.Time().Unix()
	key := task.HashID(e.Task, string(e.Is), e.commit.Author, fmt.Sprint(made), e.commit.Message)
	return event{Task: e.Task, Status: e.Is, Key: key, Owner: e.Owner, Time: made, Commit: e.commit.Hash, Responds: e.Responds()}
}

// Responds reports whether the edit is an approval, a rejection or an answer.
func (e Edit) Responds() bool {
	_, rest, _ := strings.Cut(e.commit.Message, "\nTask-Action: ")
	action, _, _ := strings.Cut(rest, "\n")
	return action == "approve" || action == "reject" || action == "answer"
}

// ownerOf gives the agent that a commit names, or else its author.
func ownerOf(commit gitstore.Commit) string {
	if _, rest, named := strings.Cut(commit.Message, "\nTask-Agent: "); named {
		name, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(name)
	}
	return commit.Author
}

func (e event) time() time.Time { return time.Unix(e.Time, 0).UTC() }
