package records

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/atomicfile"
	"gittasks/internal/task"
)

// departures is what the default branch's history says and its files cannot: which records it had
// and lost, and how. It is a cache, so that each commit is read once rather than on every command.
type departures struct {
	// Tip is how far the history has been read.
	Tip string `json:"tip"`
	// Reverted holds, by hand-over, the commit that took the work back.
	Reverted map[string]string `json:"reverted"`
	// Pruned holds, by hand-over, the commit that had brought a record which was
	// tidied away before the backlog noted it.
	Pruned map[string]string `json:"pruned"`
}

// readDepartures brings the cache up to a tip. The noted hand-overs, by ID, are those that the backlog shows as merged.
func readDepartures(ctx context.Context, repo *gitstore.Repo, tip string, noted map[string]string) (departures, error) {
	file := filepath.Join(repo.StateDir(), "records.json")
	cached := atomicfile.ReadJSON[departures](file)
	if cached.Tip == tip {
		return cached, nil
	}
	d, from := departures{Tip: tip, Reverted: map[string]string{}, Pruned: map[string]string{}}, cached.Tip
	// A cached tip that git has since pruned gives an error, and is no ancestor either.
	if extends, _ := repo.IsAncestor(ctx, cached.Tip, tip); extends {
		maps.Copy(d.Reverted, cached.Reverted)
		maps.Copy(d.Pruned, cached.Pruned)
	} else {
		var err error
		if from, err = lastSeenByTeam(ctx, repo, tip, noted); err != nil {
			return d, err
		}
	}
	if err := d.read(ctx, repo, from, noted); err != nil {
		return d, err
	}
	maps.DeleteFunc(d.Pruned, func(id, _ string) bool { return noted[id] != "" })
	_ = atomicfile.WriteJSON(file, d, 0o666) // Without the cache, the next read is only slower.
	return d, nil
}

// lastSeenByTeam gives the commit from which a clone with no cache has to read. Whoever
// noted a merge in the backlog had read all that came before it.
func lastSeenByTeam(ctx context.Context, repo *gitstore.Repo, tip string, noted map[string]string) (string, error) {
	merges := map[string]bool{}
	for _, commit := range noted {
		merges[commit] = true
	}
	for commit, err := range repo.Log(ctx, gitstore.Walk{From: tip, FirstParent: true}) {
		if err != nil || merges[commit.Hash] || commit.Shallow {
			return commit.Hash, err
		}
		if hasStore, err := repo.Has(ctx, commit.Hash, task.Dir); err != nil || !hasStore {
			return commit.Hash, err
		}
	}
	return "", nil
}

// read takes in the default branch's own commits after from, the oldest first.
func (d departures) read(ctx context.Context, repo *gitstore.Repo, from string, noted map[string]string) error {
	unread := map[string]gitstore.Commit{}
	for commit, err := range repo.ChangesSince(ctx, from, d.Tip, nil) {
		if err != nil {
			return err
		}
		unread[commit.Hash] = commit
	}
	var own []gitstore.Commit
	for commit, ok := unread[d.Tip]; ok && !commit.Shallow; commit, ok = unread[commit.FirstParent()] {
		own = append(own, commit)
	}
	for _, commit := range slices.Backward(own) {
		for _, brought := range takeWithAncestors(unread, commit.Hash) {
			if err := d.readMessage(ctx, repo, brought, commit.Hash); err != nil {
				return err
			}
		}
		if err := d.readFiles(ctx, repo, commit, noted); err != nil {
			return err
		}
	}
	return nil
}

// takeWithAncestors removes a commit and its ancestors from a set, and gives them with parents first.
func takeWithAncestors(set map[string]gitstore.Commit, hash string) (taken []gitstore.Commit) {
	commit, ok := set[hash]
	if !ok {
		return nil
	}
	delete(set, hash)
	for _, parent := range commit.Parents {
		taken = append(takeWithAncestors(set, parent), taken...)
	}
	return append(taken, commit)
}

var revertLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`This reverts commit ([0-9a-f]{7,64})`) })

// readMessage follows the line that git revert writes. The commit reached the default branch through another, or is that one.
func (d departures) readMessage(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit, through string) error {
	for _, match := range revertLine().FindAllStringSubmatch(commit.Message, -1) {
		target, err := repo.Summary(ctx, match[1])
		if err != nil || target.Shallow {
			continue // It names a commit that this clone lacks, so only the files can tell.
		}
		added, removed, err := changedRecords(ctx, repo, target)
		if err != nil {
			return err
		}
		for _, id := range added {
			d.Reverted[id] = through
		}
		for _, id := range removed { // The revert of a revert.
			delete(d.Reverted, id)
		}
	}
	return nil
}

// readFiles tells a revert from a pruning, where a commit removes records and its message does not name what it reverts.
func (d departures) readFiles(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit, noted map[string]string) error {
	added, removed, err := changedRecords(ctx, repo, commit)
	if err != nil {
		return err
	}
	for _, id := range added {
		delete(d.Reverted, id)
		delete(d.Pruned, id)
	}
	if removed = slices.DeleteFunc(removed, func(id string) bool { return d.Reverted[id] != "" }); len(removed) == 0 {
		return nil
	}
	unnoted := slices.DeleteFunc(slices.Clone(removed), func(id string) bool { return noted[id] != "" })
	arrived, err := arrivals(ctx, repo, commit.FirstParent(), unnoted)
	if err != nil {
		return err
	}
	code, err := codeChanges(ctx, repo, commit)
	if err != nil {
		return err
	}
	for _, id := range removed {
		arrival := cmp.Or(noted[id], arrived[id])
		if strings.HasPrefix(commit.Subject(), `Revert "`) || undoes(ctx, repo, code, arrival) {
			d.Reverted[id] = commit.Hash
		} else {
			d.Pruned[id] = arrival
		}
	}
	return nil
}

// undoes reports whether changes touch all the code that came with a record, and put some of it back
// exactly. Doubt is a no, because reopening finished work by mistake has it done twice.
func undoes(ctx context.Context, repo *gitstore.Repo, changes map[string]gitstore.FileChange, arrival string) bool {
	if len(changes) == 0 {
		return false
	}
	// After a rebase the record has a commit of its own, which follows those of the code and of other records.
	const mostRecordCommits = 20
	var work map[string]gitstore.FileChange
	for i := 0; len(work) == 0 && arrival != "" && i < mostRecordCommits; i++ {
		commit, err := repo.Summary(ctx, arrival)
		if err == nil {
			work, err = codeChanges(ctx, repo, commit)
		}
		if err != nil || commit.Shallow {
			return false
		}
		arrival = commit.FirstParent()
	}
	restored := false
	for path, made := range work {
		later, touched := changes[path]
		if !touched {
			return false
		}
		restored = restored || later.New == made.Old
	}
	return restored
}

// codeChanges gives, by path, what a commit did outside the store.
func codeChanges(ctx context.Context, repo *gitstore.Repo, commit gitstore.Commit) (map[string]gitstore.FileChange, error) {
	changes, err := repo.Changes(ctx, commit.FirstParent(), commit.Hash, "")
	code := map[string]gitstore.FileChange{}
	for _, change := range changes {
		if !strings.HasPrefix(change.Path, task.Dir+"/") {
			code[change.Path] = change
		}
	}
	return code, err
}
