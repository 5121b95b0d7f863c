package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/task"
)

// Undone is the commit that was taken back, and the changes that did so.
type Undone struct {
	Commit  string          `json:"undone"`
	Subject string          `json:"subject"`
	Changes []engine.Change `json:"changes"`

	// Entry says who made that commit, and when. It has no Changes.
	Entry LogEntry `json:"-"`
}

type UndoRequest struct {
	Commit string `json:"commit" jsonschema:"From audit_log_get. Default: your latest change that is not undone."`
	Force  bool   `json:"force" jsonschema:"Override another's claim."`
}

// UndoOp describes Undo.
var UndoOp = op.New("undo", op.Overwrites, Undo,
	"Take back your latest change to tasks, or a named commit's, with a new commit. Each call goes one further back. Code is never touched.")

// Undo commits the inverse of what a commit did under task.Dir. Without a
// commit, it takes the caller's latest change that is not undone yet.
func Undo(ctx context.Context, e engine.Engine, req UndoRequest) (engine.Reply[Undone], error) {
	return engine.Update(ctx, e, func(tx *engine.Tx) (Undone, error) {
		tx.Action = engine.Action{Kind: engine.Undo, Force: req.Force}
		target, err := undoTarget(tx, strings.TrimSpace(req.Commit))
		if err != nil {
			return Undone{}, err
		}
		everything, err := tx.Repo.Changes(ctx, target.FirstParent(), target.Hash, "")
		if err != nil {
			return Undone{}, err
		}
		files := slices.DeleteFunc(slices.Clone(everything), func(f gitstore.FileChange) bool { return !strings.HasPrefix(f.Path, task.Dir+"/") })
		if others := len(everything) - len(files); others > 0 && len(files) > 0 {
			tx.Warn("%.10s also changed %s outside %s/, which is left as it is", target.Hash, engine.Count(others, "file"), task.Dir)
		}
		action, remove := engine.ParseTrailers(target.Message).Action, tx.Remove
		tx.Undoing = engine.Undoing{Commit: target.Hash, Response: slices.Contains([]string{"approve", "reject", "answer"}, action)}
		if action == engine.ImportAction {
			remove = tx.Erase // An import skips deleted tasks, and this one may be tried again.
			files, err = removeBroken(tx, files)
		}
		if err == nil {
			err = revert(tx, files, remove)
		}
		if err != nil {
			return Undone{}, fmt.Errorf("cannot undo %.10s: %w", target.Hash, err)
		}
		undone := Undone{Commit: target.Hash, Subject: engine.OneLine(target.Subject()), Changes: changesIn(tx.Scope, tx.Store.Edits()), Entry: entryOf(target)}
		if len(undone.Changes) == 0 {
			return Undone{}, fault.New(fault.Invalid, "%.10s (%s) changed no task, so there is nothing to undo", target.Hash, undone.Subject).
				On("commit").Remedy("Find the commit with %s.", tx.CommandHint("log"))
		}
		var ids []string
		for _, change := range undone.Changes {
			if action == "move" && change.ID != "" && (change.Kind == engine.Restored || change.Kind == engine.Deleted) {
				tx.Warn("that was one half of a move between branches; undo the other half on its own branch too")
			}
			if change.ID != "" {
				ids = append(ids, change.ID)
			}
		}
		tx.Describe(engine.UndoAction, strings.TrimPrefix(undone.Subject, tx.Store.Config.CommitPrefix+": "), ids...)
		tx.Extra = []string{engine.TrailerUndoes + ": " + target.Hash + " " + fingerprint(target)}
		return undone, nil
	})
}

func undoTarget(tx *engine.Tx, name string) (gitstore.Commit, error) {
	if name == "" {
		return latestMutation(tx)
	}
	hash, err := resolveRevision(tx.Scope, name)
	if tx.Tag.Shared && !strings.HasPrefix(name, "HEAD") { // A code commit does not stand for one of the backlog here.
		hash, err = tx.Repo.Resolve(tx.Ctx, name)
	}
	if err != nil {
		return gitstore.Commit{}, fault.From(err).On("commit")
	}
	if here, err := tx.Repo.IsAncestor(tx.Ctx, hash, tx.Tag.Place.Commit); err != nil {
		return gitstore.Commit{}, err
	} else if !here && tx.Tag.Shared {
		return gitstore.Commit{}, fault.New(fault.NotFound, "%s is not a commit of the shared backlog", name).On("commit").
			Remedy("Find the commit with %s. A change from before sharing has to be taken back by a new one.", tx.CommandHint("log"))
	} else if !here {
		return gitstore.Commit{}, fault.New(fault.NotFound, "%s is not in the history of this branch", name).On("commit").
			Remedy("Name the branch that has it as the tag (--tag NAME).")
	}
	target, err := readCommit(tx.Scope, hash)
	if movesStore(engine.ParseTrailers(target.Message).Action) {
		return target, fault.New(fault.Invalid, "%s moved the whole store", name).On("commit").Remedy("Move it with `git tasks share` or `git tasks share --undo`.")
	}
	if err == nil && len(target.Parents) > 1 {
		return target, fault.New(fault.Invalid, "%s is a merge", name).On("commit").Remedy("Undo the commits that it brought in, one at a time.")
	}
	return target, err
}

func movesStore(action string) bool {
	return action == engine.ShareAction || action == engine.UnshareAction || action == engine.ClearAction
}

// readCommit reads one commit, whose parent must be in this clone.
func readCommit(s *engine.Scope, hash string) (gitstore.Commit, error) {
	for commit, err := range s.Repo.Log(s.Ctx, gitstore.Walk{From: hash}) {
		if commit.Shallow {
			err = errShallow()
		}
		return commit, err
	}
	return gitstore.Commit{}, fault.New(fault.NotFound, "the branch has no commit yet")
}

func errShallow() error {
	return fault.New(fault.NotFound, "this clone is shallow, and lacks the history that is needed").Remedy("Get it with: git fetch --unshallow")
}

func latestMutation(tx *engine.Tx) (gitstore.Commit, error) {
	inReach := func(gitstore.Commit) bool { return true }
	if tx.Tag.Shared && tx.Caller.Agent { // Agents often share a name.
		var err error
		if inReach, err = madeOnThisBranch(tx.Scope); err != nil {
			return gitstore.Commit{}, err
		}
	}
	var undos undoMarks
	for commit, err := range tx.Repo.Log(tx.Ctx, gitstore.Walk{From: tx.Tag.Place.Commit, Paths: []string{task.Dir}}) {
		if commit.Shallow {
			err = errShallow()
		}
		if err != nil {
			return commit, err
		}
		made := engine.ParseTrailers(commit.Message)
		if made.Action == "init" || movesStore(made.Action) {
			break
		}
		if made.Action == "" || len(commit.Files) == 0 {
			continue
		}
		switch {
		case undos.pass(tx.Scope, commit, made) != "", made.Action == engine.UndoAction:
		case !task.Includes(made.Agents, tx.Caller.Name), !inReach(commit):
		case slices.ContainsFunc(made.Tasks, tx.HeldByNamesake): // Commits record only the name.
			return commit, fault.New(fault.Claimed, "the latest change under your name, %.10s, is to a task that another conversation holds", commit.Hash).
				Remedy("Name the commit that you mean; %s shows them.", tx.CommandHint("log"))
		case made.Action == engine.TidyAction:
			return commit, fault.New(fault.Conflict, "your latest changes were folded into one commit, %.10s", commit.Hash).
				Remedy("To undo all of them, name that commit.")
		default:
			return commit, nil
		}
	}
	return gitstore.Commit{}, fault.New(fault.NotFound, "%s has no change left to undo on this branch", tx.Caller.Name).
		Remedy("To undo a hand edit or someone else's change, name its commit; %s shows them.", tx.CommandHint("log"))
}

// undoMark is an undo's record of its target.
type undoMark struct{ in, hash, fingerprint string }

// undoMarks holds the undos whose targets a walk from the newest commit has yet to reach.
type undoMarks []undoMark

// pass takes the walk's next commit, and gives the commit that undid it, or "". An undo that is itself undone counts for nothing.
func (undos *undoMarks) pass(s *engine.Scope, commit gitstore.Commit, made engine.Trailers) string {
	if i := slices.IndexFunc(*undos, func(u undoMark) bool { return undoes(s, u, commit) }); i >= 0 {
		by := (*undos)[i].in
		*undos = slices.Delete(*undos, i, i+1)
		return by
	}
	if made.Action == engine.UndoAction {
		hash, mark, _ := strings.Cut(made.Undoes, " ")
		*undos = append(*undos, undoMark{in: commit.Hash, hash: hash, fingerprint: mark})
	}
	return ""
}

// fingerprint identifies a commit by what survives a rebase or a cherry-pick: its author time, subject and
// agents.
func fingerprint(commit gitstore.Commit) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, commit.Authored.Unix(), commit.Subject(), engine.ParseTrailers(commit.Message).Agents)))
}

// undoes reports whether an undo took back a commit. Two similar changes made in one second have the same
// fingerprint, so the fingerprint is trusted only if the undone hash has left the history.
func undoes(s *engine.Scope, undo undoMark, commit gitstore.Commit) bool {
	if undo.hash == commit.Hash || undo.fingerprint != fingerprint(commit) {
		return undo.hash == commit.Hash
	}
	intact, _ := s.Repo.IsAncestor(s.Ctx, undo.hash, undo.in) // fails for a commit that this clone never had
	return !intact
}
