package rescue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/task"
)

// Tally counts what is missing. Notes are progress entries.
type Tally struct{ Tasks, Comments, Notes int }

// checkpoint is what the last read found, so that the next one need only look at
// what has happened since. Like the anchors, it is rebuilt if it is lost.
type checkpoint struct {
	Tips    []string
	From    name   // Older copies have been seen.
	Seen    []name // So have these.
	Missing []*fact
}

// anchors give, for a copy whose commit was dropped, the commit in which its
// content was found instead, as after a rebase. It is "" if there is none.
type anchors map[name]string

const (
	checkpointFile, anchorsFile = "checkpoint", "anchors"

	// saveDelay is how long after the time in its name a copy may still appear.
	saveDelay = 20 * time.Second
)

// Missing counts the tasks, the comments and the living branches' notes that
// were in commits which have been dropped, and are now in no branch or checkout.
// While only changes of ours have moved the branches, it runs no git command
// and opens no copy.
func (c Copies) Missing(ctx context.Context, here gitstore.Place) (Tally, error) {
	point, b, err := c.advance(ctx, here)
	if err != nil {
		return Tally{}, err
	}
	var tally Tally
	working := map[string]map[task.Part]string{}
	for _, f := range point.Missing {
		// A soft reset leaves the files as they were.
		inFiles := slices.ContainsFunc(b.worktrees, func(w gitstore.Worktree) bool {
			if _, read := working[w.Dir+f.Path]; !read {
				working[w.Dir+f.Path] = nil
				if data, err := c.Repo.Snapshot(gitstore.Place{Worktree: w.Dir}).Read(ctx, f.Path, task.MaxFileBytes); err == nil && len(data) > 0 {
					working[w.Dir+f.Path] = Version{f.Path, string(data)}.parts()
				}
			}
			return working[w.Dir+f.Path][f.Part] == f.Value
		})
		switch {
		case inFiles:
		case f.kind() == KindTask:
			tally.Tasks++
		case f.kind() == KindComment:
			tally.Comments++
		default:
			tally.Notes++
		}
	}
	return tally, nil
}

// advance brings the checkpoint up to date.
func (c Copies) advance(ctx context.Context, here gitstore.Place) (checkpoint, *branches, error) {
	last := atomicfile.ReadJSON[checkpoint](c.path(checkpointFile))
	point := checkpoint{From: nameAt(c.now().Add(-saveDelay))}
	recent, err := c.list(min(last.From, point.From))
	if err != nil || len(recent) == 0 && last.From == "" {
		return point, nil, err
	}
	var fresh []name
	for _, n := range recent {
		if _, seen := slices.BinarySearch(last.Seen, n); !seen && n >= last.From {
			fresh = append(fresh, n)
		}
		if n >= point.From {
			point.Seen = append(point.Seen, n)
		}
	}
	b := c.branches(ctx, here)
	point.Tips = b.tips
	point.Missing = c.recheck(b, last, fresh)
	if b.err == nil && (len(fresh) > 0 || !slices.Equal(last.Tips, point.Tips) || len(last.Missing) != len(point.Missing)) {
		saveState(c.path(checkpointFile), point)
	}
	return point, b, b.err
}

// recheck gives the facts that are still missing, and those that have just gone.
func (c Copies) recheck(b *branches, last checkpoint, fresh []name) []*fact {
	// If a change's commit is in a branch then so is its parent, so only the
	// last of a run of changes is in doubt.
	doubted, parents := slices.Clone(last.Tips), map[string]bool{}
	for _, n := range fresh {
		parent, commit := n.commits()
		doubted, parents[parent] = append(doubted, commit), true
	}
	dropped, pruned := b.dropped(slices.DeleteFunc(doubted, func(commit string) bool { return parents[commit] || b.names[commit] != "" }), b.tips)
	if len(dropped) == 0 && len(last.Missing) == 0 {
		return nil
	}

	moved, found := slices.DeleteFunc(slices.Clone(b.tips), func(tip string) bool { return slices.Contains(last.Tips, tip) }), anchors{}
	settled, oldest := c.settled(), c.now().Add(-Lifetime)
	// missing keeps, of the facts from chosen copies, those that deserve a warning.
	missing := func(facts []*fact, chosen map[name]bool, tips []string) []*fact {
		return slices.DeleteFunc(facts, func(f *fact) bool {
			kind := f.kind()
			if !chosen[f.Copy] || kind != KindTask && kind != KindComment && kind != KindNote || settled.has(f) || f.Made.Before(oldest) {
				return true
			}
			if len(tips) > 0 {
				if holder := b.holder(f, tips); holder != "" {
					found[f.Copy] = holder
					return true
				}
			}
			return kind == KindNote && !b.living(f.Branch)
		})
	}
	var facts []*fact
	known := map[name]bool{}
	for _, f := range last.Missing {
		known[f.Copy] = true
	}
	if len(known) > 0 {
		facts = missing(standing(last.Missing, c.load(fresh), b.living), known, moved)
	}
	if len(dropped) == 0 && len(found) == 0 {
		return facts
	}

	all, err := c.list("")
	b.fail(err)
	saved, anchored := atomicfile.ReadJSON[anchors](c.path(anchorsFile)), anchors{}
	var commits []string
	for _, n := range all {
		anchor, ok := saved[n]
		if !ok {
			anchor = n.commit()
		}
		if anchored[n] = anchor; anchor != "" {
			commits = append(commits, anchor)
		}
	}
	if pruned {
		dropped, _ = b.dropped(commits, b.tips)
	}
	chosen := map[name]bool{}
	var names []name
	for _, n := range all {
		if dropped[anchored[n]] {
			chosen[n], anchored[n], names = true, "", append(names, n)
		}
	}
	if gone := missing(standing(nil, c.load(names), b.living), chosen, b.tips); len(gone) > 0 {
		// A later change, which may be on another branch, can have removed them on purpose.
		later := slices.DeleteFunc(all, func(n name) bool { return n < nameAt(gone[0].Made) })
		changes := c.load(later)
		facts = append(facts, newSearch(b, changes).unexplainedAnywhere(missing(standing(nil, changes, b.living), chosen, b.tips))...)
	}
	maps.Copy(anchored, found)
	maps.DeleteFunc(anchored, func(n name, anchor string) bool { return anchor == n.commit() })
	if b.err == nil && !maps.Equal(saved, anchored) {
		saveState(c.path(anchorsFile), anchored)
	}
	counted := map[slot]bool{}
	return slices.DeleteFunc(facts, func(f *fact) bool {
		twice := counted[f.slot]
		counted[f.slot] = true
		return twice
	})
}

// saveState neither syncs nor reports failure, since the state only saves time.
func saveState(file string, state any) {
	temporary := file + "." + rand.Text()
	if data, err := json.Marshal(state); err != nil || os.WriteFile(temporary, data, 0o666) != nil || os.Rename(temporary, file) != nil {
		_ = os.Remove(temporary)
	}
}
