package elsewhere

import (
	"context"
	"slices"
	"sync"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Work is a task that another clone's branch has finished or has under way.
type Work struct {
	Moment
	Tip   Tip
	Owner string
	key   string
}

const releasePrefix = "released-"

// ReleasePath is where a comment goes that sets the work aside. Its name says which work it means,
// so the comment counts in every clone that fetches it, and not against later work.
func (w Work) ReleasePath() string {
	return task.TaskCommentsDir(w.Task) + "/" + releasePrefix + w.key + ".md"
}

// Place is what is known of the place from which other branches are seen.
type Place struct {
	Repo     *gitstore.Repo
	Commit   string
	Tasks    *store.Snapshot
	Branches Branches
	Ahead    Ahead
	Now      time.Time
}

// FetchedWork gives, by folded ID, the work that fetched branches have on tasks that are still to do here.
func (p Place) FetchedWork(ctx context.Context) (map[string][]Work, error) {
	fetched, err := p.readFetched(ctx, p.toDo)
	if err != nil {
		return nil, err
	}
	return p.liveWork(ctx, fetched)
}

// fetchedWork is what is known of the fetched branches whatever the place.
type fetchedWork struct {
	// found holds the work that the default branch has not had since.
	found []Work
	// ended gives, by task and key, whether a piece of work has ended. It reads the local branches on its first call.
	ended func() (map[string]bool, error)
}

func (p Place) readFetched(ctx context.Context, wanted func(id string, there task.Status) bool) (f fetchedWork, _ error) {
	if len(p.Branches.Default) == 0 {
		return f, nil
	}
	merged := Commits(p.Branches.Default)
	fetched, err := readUnmerged(ctx, p.Repo, "fetched", eventsOf, Commits(p.Branches.Fetched), merged)
	if err != nil {
		return f, err
	}
	found := p.workIn(fetched, wanted)
	moments := make([]Moment, len(found))
	for i, w := range found {
		moments[i] = w.Moment
	}
	// A branch stays unmerged after a squash, and the default branch may have reopened the task since.
	reached, err := Reached(ctx, p.Repo, "fetched-history", merged, moments)
	if err != nil {
		return f, err
	}
	for i, w := range found {
		if !reached[i] {
			f.found = append(f.found, w)
		}
	}
	f.ended = sync.OnceValues(func() (map[string]bool, error) { return p.endedOnBranches(ctx, fetched) })
	return f, nil
}

func (p Place) liveWork(ctx context.Context, fetched fetchedWork) (map[string][]Work, error) {
	live, err := p.startedOnDefault(ctx)
	for _, w := range fetched.found {
		if p.toDo(w.Task, w.Status) {
			live = append(live, w)
		}
	}
	if err != nil || len(live) == 0 {
		return nil, err
	}
	ended, err := fetched.ended()
	if err != nil {
		return nil, err
	}
	return p.notEnded(ctx, live, ended)
}

// workIn gives the last word of each fetched branch on each task, where that keeps others from it.
func (p Place) workIn(fetched unmerged, wanted func(id string, there task.Status) bool) (found []Work) {
	listed := map[int]bool{}
	for _, tip := range p.Branches.Fetched {
		state, seen := fetched.Tips[tip.Commit], map[string]bool{}
		for _, i := range state.Events {
			e := fetched.Events[i]
			if e.Status == "" || seen[e.Task] {
				continue
			}
			seen[e.Task] = true
			underWay := (e.Status == task.InProgress || e.Status == task.Blocked) && p.withinLease(time.Unix(state.Time, 0))
			if !listed[i] && (underWay || e.Status == task.Review || e.Status.Finished()) && wanted(e.Task, e.Status) {
				listed[i] = true
				found = append(found, Work{Moment{e.Task, e.Status, e.time(), e.Commit}, tip, e.Owner, e.Key})
			}
		}
	}
	return found
}

func (p Place) withinLease(lastCommit time.Time) bool {
	return p.Now.Sub(lastCommit) <= p.Tasks.Config.Lease
}

// toDo reports whether a task could be offered here, or after a merge, though another branch has it in a status.
func (p Place) toDo(id string, there task.Status) bool {
	if n := p.Tasks.Graph().Get(id); n != nil {
		return !p.Ahead.Finished(id) && (n.Status == task.Pending || n.Status == task.InProgress && there != task.InProgress)
	}
	return slices.ContainsFunc(p.Ahead.sides, func(s side) bool { return s.tasks[id].newStatus() == task.Pending })
}

// startedOnDefault gives the tasks that the default branch has started. Without a remote, their claims say so.
func (p Place) startedOnDefault(ctx context.Context) (found []Work, err error) {
	if !slices.ContainsFunc(p.Branches.Default, func(t Tip) bool { return t.Remote != "" }) {
		return nil, nil
	}
	for _, s := range p.Ahead.sides {
		lastCommit := sync.OnceValues(func() (time.Time, error) { return p.Repo.CommitTime(ctx, s.Commit) })
		for _, file := range s.files {
			id := liveID(file.Path)
			if file.New == "" || s.tasks[id].newStatus() != task.InProgress || !p.toDo(id, task.InProgress) {
				continue
			}
			last, err := lastCommit()
			if err != nil {
				return nil, err
			}
			if p.withinLease(last) {
				found = append(found, Work{Moment: Moment{Task: id, Status: task.InProgress, Time: last}, Tip: s.Tip, key: task.HashID(id, file.New)})
			}
		}
	}
	return found, nil
}

// endedOnBranches gives the work that any branch has released, or has followed with another change of status.
func (p Place) endedOnBranches(ctx context.Context, fetched unmerged) (map[string]bool, error) {
	merged, own := Commits(p.Branches.Default), Commits(p.Branches.Local)
	if p.Commit != "" && !slices.Contains(merged, p.Commit) {
		own = task.With(own, p.Commit)
	}
	local, err := readUnmerged(ctx, p.Repo, "local", eventsOf, own, merged)
	if err != nil {
		return nil, err
	}
	ended := map[string]bool{}
	fetched.addEnded(Commits(p.Branches.Fetched), ended)
	local.addEnded(own, ended)
	return ended, nil
}

// notEnded leaves out the work that has ended on a branch, or that the default branch has released. It notes in ended what it learns.
func (p Place) notEnded(ctx context.Context, found []Work, ended map[string]bool) (_ map[string][]Work, err error) {
	merged, byTask := Commits(p.Branches.Default), map[string][]Work{}
	for _, w := range found {
		released, known := ended[w.Task+" "+w.key]
		for i := 0; i < len(merged) && !known && !released; i++ {
			if released, err = p.Repo.Has(ctx, merged[i], w.ReleasePath()); err != nil {
				return nil, err
			}
		}
		ended[w.Task+" "+w.key] = released
		if !released {
			byTask[w.Task] = append(byTask[w.Task], w)
		}
	}
	return byTask, nil
}

// addEnded adds the task and key of each event that the tips have released or replaced.
func (u unmerged) addEnded(tips []string, ended map[string]bool) {
	for _, tip := range tips {
		last := map[string]string{}
		for _, i := range u.Tips[tip].Events {
			switch e := u.Events[i]; {
			case e.Status != "" && last[e.Task] == "":
				last[e.Task] = e.Key
			case e.Status == "" || e.Key != last[e.Task]:
				ended[e.Task+" "+e.Key] = true
			}
		}
	}
}
