package elsewhere

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/task"
)

// Moment is when a task was given a status, somewhere.
type Moment struct {
	Task   string
	Status task.Status
	Time   time.Time
	// After is a commit whose history all came before the moment, if one is known. It orders events within one second.
	After string
}

func (m Moment) key() string {
	return fmt.Sprint(task.Fold(m.Task), " ", m.Status, " ", m.Time.Unix(), " ", m.After)
}

// search is how far the history has been read for one moment.
type search struct {
	Tips    string `json:"tips"` // joined by spaces
	Reached bool   `json:"reached"`
}

// Reached reports, for each moment, whether the history of the tips has had the task finished, or in the moment's
// status, at any time since. That stays true after a revert, and needs no link between the commits, which a squash
// would cut. The cache with the given name keeps the answers, so that each commit is read once.
func Reached(ctx context.Context, repo *gitstore.Repo, cache string, tips []string, moments []Moment) ([]bool, error) {
	reached := make([]bool, len(moments))
	if len(moments) == 0 || len(tips) == 0 {
		return reached, nil
	}
	var latest time.Time
	for _, tip := range tips {
		made, err := repo.CachedCommitTime(ctx, tip)
		if err != nil {
			return nil, err
		}
		if made.After(latest) {
			latest = made
		}
	}
	known, current := atomicfile.ReadJSON[map[string]search](cachePath(repo, cache)), strings.Join(tips, " ")
	open := map[string][]int{} // by the tips that were searched last
	for i, m := range moments {
		last := known[m.key()]
		if reached[i] = last.Reached; !last.Reached && last.Tips != current && !m.Time.After(latest) {
			open[last.Tips] = append(open[last.Tips], i)
		}
	}
	if len(open) == 0 {
		return reached, nil
	}
	const mostKept = 2000 // Other branches ask about other moments, so theirs are kept for a while.
	kept := map[string]search{}
	if len(known) < len(moments)+mostKept {
		maps.Copy(kept, known)
	}
	for searched, indexes := range open {
		revisions := slices.Clone(tips)
		for tip := range strings.FieldsSeq(searched) {
			revisions = append(revisions, "^"+tip)
		}
		if err := searchHistory(ctx, repo, revisions, moments, indexes, reached); err != nil {
			return nil, err
		}
	}
	for i, m := range moments {
		if !m.Time.After(latest) {
			kept[m.key()] = search{current, reached[i]}
		}
	}
	saveCache(repo, cache, kept)
	return reached, nil
}

// searchHistory sets reached for the moments with the indexes.
func searchHistory(ctx context.Context, repo *gitstore.Repo, revisions []string, moments []Moment, indexes []int, reached []bool) error {
	byTask, since := map[string][]int{}, moments[indexes[0]].Time
	for _, i := range indexes {
		id := task.Fold(moments[i].Task)
		if byTask[id] = append(byTask[id], i); moments[i].Time.Before(since) {
			since = moments[i].Time
		}
	}
	for commit, err := range repo.Since(ctx, revisions, since, task.Dir, nil) {
		if err != nil {
			return err
		}
		for _, file := range commit.Files {
			for _, i := range byTask[liveID(file.Path)] {
				if reached[i] {
					continue
				}
				if reached[i], err = shows(ctx, repo, commit, file, moments[i]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// shows reports whether a commit came after a moment, and had its task in that status or finished.
func shows(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit, file gitstore.FileChange, m Moment) (bool, error) {
	if commit.Committed.Before(m.Time) {
		return false, nil
	}
	blobs := []string{file.New, file.Old}
	if commit.Committed.Equal(m.Time) {
		if m.After == "" {
			blobs = blobs[:1] // The commit may be the reopening that came just before.
		} else if earlier, err := repo.IsAncestor(ctx, commit.Hash, m.After); earlier || err != nil {
			return false, nil //nolint:nilerr // After may have been pruned, and doubt ends nothing.
		}
	}
	for _, blob := range blobs {
		if status, err := statusIn(ctx, repo, file.Path, blob); err != nil || status == m.Status || status.Finished() {
			return err == nil, err
		}
	}
	return false, nil
}
