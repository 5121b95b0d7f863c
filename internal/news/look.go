package news

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"gittasks/gitstore"
	"gittasks/internal/claims"
	"gittasks/internal/task"
)

// Reader is an agent looking for news, during one call.
type Reader struct {
	Repo *gitstore.Repo
	Name string
	Now  time.Time
	// Backlog is the branch of a shared backlog, or "".
	Backlog string
	// Holds reports whether a claim is this agent's, and not that of another with its name.
	Holds func(*claims.Claim) bool
	// Authors gives those who made a commit, and its action if git-tasks made it.
	Authors func(gitstore.Commit) (names []string, action string)

	refs    []gitstore.Ref
	changes map[[2]string][]gitstore.FileChange
}

const heads = "refs/heads/"

// workRef names the tip at which the task is worked on.
func (r *Reader) workRef(claim claims.Claim) string {
	if branch := cmp.Or(r.Backlog, claim.Branch); branch != "" {
		return heads + branch
	}
	return "HEAD"
}

// Tips gives the commit of each ref from which news of a claimed task can come: the backlog, or else every
// local branch and the fetched copies of the default branch and the claim's.
func (r *Reader) Tips(ctx context.Context, claim claims.Claim) (map[string]string, error) {
	if r.Backlog != "" {
		tip, err := r.Repo.RefValue(ctx, heads+r.Backlog)
		return map[string]string{heads + r.Backlog: tip}, err
	}
	trunk, err := r.Repo.DefaultBranch(ctx)
	if err == nil && r.refs == nil {
		r.refs, err = r.Repo.Refs(ctx, heads, "refs/remotes/")
	}
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for _, ref := range r.refs {
		_, branch, _ := strings.Cut(shortName(ref.Name), "/")
		if strings.HasPrefix(ref.Name, heads) || branch == trunk || branch == claim.Branch {
			tips[ref.Name] = ref.Hash
		}
	}
	if claim.Branch == "" {
		if head, err := r.Repo.HeadAt(ctx, claim.Worktree); err == nil { // The worktree may be gone.
			tips["HEAD"] = head.Commit
		}
	}
	return tips, nil
}

func shortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, heads), "refs/remotes/")
}

// Look gives the news of a watched task, the oldest first, and the watch as it is once the agent has been told.
// That is nil when there is nothing more to watch. Current is the task's claim now, or nil.
func (r *Reader) Look(ctx context.Context, w Watch, current *claims.Claim) ([]Item, *Watch, error) {
	oldWork := w.Tips[r.workRef(w.Claim)]
	held := current != nil && r.Holds(current)
	switch {
	case !held && r.Now.Sub(w.Claim.Time) > lifetime:
		return nil, nil, nil
	case w.Lost != nil && held && current.Nonce != w.Claim.Nonce:
		tips, err := r.Tips(ctx, *current)
		return []Item{{Task: current.Task, Kind: Returned, Time: current.Time}}, &Watch{Claim: *current, Path: w.Path, Tips: tips}, err
	case w.Lost != nil:
		return nil, &w, nil
	case held:
		w.Claim = *current
	}
	tips, err := r.Tips(ctx, w.Claim)
	if err != nil {
		return nil, nil, err
	}
	s := scan{Reader: r, watch: &w, oldWork: oldWork, work: r.workRef(w.Claim), seen: slices.Compact(slices.Sorted(maps.Values(w.Tips)))}
	s.seen = slices.DeleteFunc(s.seen, func(commit string) bool { return commit == "" })
	// The work's own branch goes first, so that a change which several have is not put down to another.
	refs := slices.Insert(slices.DeleteFunc(slices.Sorted(maps.Keys(tips)), func(ref string) bool { return ref == s.work }), 0, s.work)
	for _, ref := range refs {
		if tips[ref] == "" || slices.Contains(s.seen, tips[ref]) {
			continue
		}
		// A branch that cannot be read must not hold up the news from the others for ever.
		if err := s.lookAt(ctx, ref, cmp.Or(w.Tips[ref], oldWork), tips[ref], tips[s.work]); err != nil && ctx.Err() != nil {
			return nil, nil, err
		}
		s.seen = append(s.seen, tips[ref])
	}
	slices.SortStableFunc(s.items, func(a, b Item) int { return a.Time.Compare(b.Time) })
	w.Tips = tips
	// A claim's ref outlives a change that came by a fetch or a hand edit.
	if held && slices.ContainsFunc(s.items, func(i Item) bool { return i.Branch == "" && i.endsClaim() }) {
		held, current = false, nil
	}
	if w.Ended || held && current.Status.Finished() || !held && !s.claimEnded(ctx, current) {
		return s.items, nil, nil
	}
	return s.items, &w, nil
}

// scan is one look at one task.
type scan struct {
	*Reader
	watch   *Watch
	work    string   // the ref at which it is worked on
	oldWork string   // the commit there at the last look
	seen    []string // commits whose history holds no news
	items   []Item
}

// claimEnded works out why the agent no longer has its claim, and reports whether the watch is still needed.
func (s *scan) claimEnded(ctx context.Context, current *claims.Claim) bool {
	w := s.watch
	cause := -1
	for i, item := range s.items {
		if item.endsClaim() {
			cause = i
		}
	}
	if current != nil && !current.Status.Finished() {
		cause, s.items = len(s.items), append(s.items, Item{Task: w.Claim.Task, Kind: Taken, By: current.Owner, Time: current.Time})
	}
	if cause < 0 {
		switch t := s.taskAt(ctx, w.Tips[s.work]); {
		case t == nil: // Its branch has gone. Work that was merged in review may still get a verdict.
			return w.Claim.Status == task.Review
		case t.Status == task.Pending || t.Status.Finished(): // The agent took the start back, or the work is over.
			return false
		}
		cause, s.items = len(s.items), append(s.items, Item{Task: w.Claim.Task, Kind: Released})
	}
	s.items[cause].Lost = true
	w.Lost, w.Tips, w.Told, w.Claim.Time = new(s.items[cause]), nil, nil, s.Now
	return true
}

// taskAt gives the watched task at a commit, or nil.
func (s *scan) taskAt(ctx context.Context, commit string) *task.Task {
	return s.parse(s.read(ctx, commit, s.watch.Path))
}

func (s *scan) read(ctx context.Context, commit, file string) []byte {
	if commit == "" {
		return nil
	}
	data, _ := s.Repo.Snapshot(gitstore.Place{Commit: commit}).Read(ctx, file, task.MaxFileBytes) // What cannot be read is absent.
	return data
}

func (s *scan) parse(data []byte) *task.Task {
	if data == nil {
		return nil
	}
	t, err := task.Parse(s.watch.Path, data)
	if err != nil {
		return nil
	}
	return &t
}

// lookAt adds the news that one ref has gained. Comparing its two ends is quick and usually finds none, and it
// leaves out what was undone again or only rebased. The commits between then say who did the rest.
func (s *scan) lookAt(ctx context.Context, ref, from, to, workTip string) error {
	files, err := s.filesChanged(ctx, from, to)
	if err != nil || len(files) == 0 {
		return err
	}
	wanted, after, err := s.fieldNews(ctx, files)
	if err != nil {
		return err
	}
	if ref == s.work && after != nil {
		s.watch.Path = after.Path
	}
	if ours := s.taskAt(ctx, workTip); ref != s.work && ours != nil {
		// Another branch also catches up with the agent's own work, which is no news.
		differing := between(*ours, after)
		wanted = slices.DeleteFunc(wanted, func(i Item) bool {
			return !hasKind(differing, i.Kind) || i.Kind == Kind(task.Review)
		})
	}
	comments, err := s.newComments(ctx, files)
	if err != nil || len(wanted)+len(comments) == 0 {
		return err
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	var found []Item
	defer func() {
		slices.Reverse(found)
		s.items = append(s.items, found...)
	}()
	for commit, err := range s.Repo.ChangesBeyond(ctx, to, s.seen, paths) {
		if err != nil {
			return err
		}
		if len(commit.Parents) > 1 {
			continue
		}
		names, action := s.Authors(commit)
		aside := slices.Contains(strings.Split(commit.Message, "\n"), AsideTrailer(s.watch.Claim.Task))
		isOwn := func(name string) bool { return name == s.Name && !aside }
		if names = slices.DeleteFunc(names, isOwn); len(names) == 0 {
			continue
		}
		made, _, err := s.fieldNews(ctx, commit.Files)
		if err != nil {
			return err
		}
		var items []Item
		for _, item := range made {
			if hasKind(wanted, item.Kind) {
				wanted = slices.DeleteFunc(wanted, func(i Item) bool { return i.Kind == item.Kind })
				items = append(items, item)
			}
		}
		for _, file := range commit.Files {
			if comment, isNews := comments[file.Path]; isNews && file.Old == "" && !isOwn(comment.By) {
				delete(comments, file.Path)
				items, s.watch.Told = append(items, comment), append(s.watch.Told, file.Path)
			}
		}
		for _, item := range slices.Backward(items) {
			item.Task, item.By, item.Time = s.watch.Claim.Task, cmp.Or(item.By, names[0]), commit.Authored.UTC()
			if item.Kind == Completed && action == "approve" {
				item.Kind = Approved
			}
			if ref != s.work {
				item.Branch = shortName(ref)
			}
			found = append(found, item)
		}
	}
	return nil
}

// AsideTrailer marks a commit to a task by another conversation with the name of the task's holder.
func AsideTrailer(id string) string { return "Task-Aside: " + task.Fold(id) }

func hasKind(items []Item, kind Kind) bool {
	return slices.ContainsFunc(items, func(i Item) bool { return i.Kind == kind })
}

// filesChanged gives the task's own file and its comments, where they differ between two commits.
func (s *scan) filesChanged(ctx context.Context, from, to string) ([]gitstore.FileChange, error) {
	all, known := s.changes[[2]string{from, to}]
	if !known {
		var err error
		if all, err = s.Repo.Changes(ctx, from, to, task.Dir); err != nil {
			return nil, err
		}
		if s.changes == nil {
			s.changes = map[[2]string][]gitstore.FileChange{}
		}
		s.changes[[2]string{from, to}] = all
	}
	var files []gitstore.FileChange
	for _, file := range all {
		if place := task.Locate(file.Path); strings.EqualFold(place.ID, s.watch.Claim.Task) && (place.Kind == task.TaskFile || place.Kind == task.CommentFile) {
			files = append(files, file)
		}
	}
	return files, nil
}

// fieldNews gives what is news in some changes to the task's own file, and the task after them.
func (s *scan) fieldNews(ctx context.Context, files []gitstore.FileChange) (_ []Item, after *task.Task, err error) {
	var old, now gitstore.FileChange
	for _, file := range files {
		if task.Locate(file.Path).Kind != task.TaskFile {
			continue
		}
		if file.Old != "" {
			old = file
		}
		if file.New != "" {
			now = file
		}
	}
	blobs, err := s.Repo.Blobs(ctx, old.Old, now.New)
	if err != nil {
		return nil, nil, err
	}
	before := s.parse(blobs[0])
	if after = s.parse(blobs[1]); after != nil {
		after.Path = now.Path
	}
	if before == nil || after == nil && now.New != "" { // It is new here, or broken.
		return nil, after, nil
	}
	return between(*before, after), after, nil
}

// newComments gives, by path, the added comments that the agent has not had.
func (s *scan) newComments(ctx context.Context, files []gitstore.FileChange) (map[string]Item, error) {
	comments := map[string]Item{}
	for _, file := range files {
		if file.Old != "" || path.Dir(file.Path) != task.TaskCommentsDir(s.watch.Claim.Task) || slices.Contains(s.watch.Told, file.Path) || s.read(ctx, s.oldWork, file.Path) != nil {
			continue
		}
		blobs, err := s.Repo.Blobs(ctx, file.New)
		if err != nil {
			return nil, err
		}
		comments[file.Path] = ofComment(blobs[0])
	}
	return comments, nil
}
