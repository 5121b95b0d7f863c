package todo

import (
	"context"
	"slices"
	"strings"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// mirrored begins the ID of every item that is a copy of one in a host's own list.
const mirrored = "host/"

// staleAfter is how long the unfinished copies of another list stay, such as a subagent's. No host says when it has dropped one.
const staleAfter = 24 * time.Hour

// Mirror keeps a copy of the list that a host has for one session or subagent, in the caller's checklist.
// The function is given the copy so far, and gives the new one, in which each item needs an ID.
// The items that the agent wrote with Write stay.
func Mirror(ctx context.Context, e engine.Engine, hostList string, change func(old []Item) []Item) error {
	prefix := mirrored + task.HashID(hostList) + "/"
	_, err := update(ctx, e, "", func(stored []Item) []Item {
		var copies, rest []Item
		for _, item := range stored {
			id, ours := strings.CutPrefix(item.ID, prefix)
			switch {
			case ours:
				item.ID = id
				copies = append(copies, item)
			case !strings.HasPrefix(id, mirrored) || item.Status != task.Completed && e.Now().Sub(item.UpdatedAt) < staleAfter:
				rest = append(rest, item)
			}
		}
		copies = change(copies)
		for i := range copies {
			copies[i].ID = prefix + copies[i].ID
		}
		return conform(slices.Concat(copies, rest))
	})
	return err
}

// conform makes a list valid, since hosts are less strict than we are and there is nobody to refuse.
func conform(items []Item) []Item {
	var kept []Item
	for _, item := range Normalise(items) {
		working := slices.ContainsFunc(kept, func(other Item) bool { return other.Status == task.InProgress })
		if !slices.Contains(Statuses(), item.Status) || working && item.Status == task.InProgress {
			item.Status = task.Pending
		}
		if !slices.Contains(Priorities(), item.Priority) {
			item.Priority = ""
		}
		repeated := item.ID != "" && slices.ContainsFunc(kept, func(other Item) bool { return other.ID == item.ID })
		if strings.TrimSpace(item.Content) != "" && !repeated {
			kept = append(kept, item)
		}
	}
	return kept
}
