package write

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"gittasks/gitstore"
	"gittasks/gitstore/gitcmd"
	"gittasks/internal/atomicfile"
)

// Move is a compare-and-swap of a ref. An empty hash means that it is absent.
// The name HEAD moves a detached HEAD, and never the branch behind one.
type Move struct{ Name, Old, New string }

// MoveRefs makes all of the moves or none, with the reason in the reflogs.
func (l *Lock) MoveRefs(ctx context.Context, reason string, moves ...Move) error {
	if len(moves) == 0 {
		return nil
	}
	held, err := l.holdRefs(ctx, reason, moves)
	if err != nil {
		return err
	}
	return held.commitAndSync(ctx)
}

// heldRefs is a git update-ref that has locked the refs, checked their old
// values and written the new ones aside. If we die, it lets go and moves nothing.
type heldRefs struct {
	repo  *gitstore.Repo
	moves []Move
	git   *gitcmd.Session
	ended bool
}

func (l *Lock) holdRefs(ctx context.Context, reason string, moves []Move) (*heldRefs, error) {
	held, err := l.startUpdateRef(ctx, reason)
	if err != nil {
		return nil, err
	}
	return held, held.hold(ctx, moves)
}

// startUpdateRef starts git, which locks nothing until hold is called.
func (l *Lock) startUpdateRef(ctx context.Context, reason string) (*heldRefs, error) {
	subject, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(reason, "\x00", "")), "\n")
	git, err := l.Git("update-ref", "-m", cmp.Or(subject, "git-tasks"), "-z", "--stdin").Start(ctx)
	return &heldRefs{repo: l.repo, git: git}, err
}

func (h *heldRefs) hold(ctx context.Context, moves []Move) error {
	h.moves = moves
	records, zero := []string{"start"}, h.repo.ZeroHash()
	for _, move := range moves {
		if move.Name == "HEAD" {
			records = append(records, "option no-deref")
		}
		records = append(records, "update "+move.Name, cmp.Or(move.New, zero), cmp.Or(move.Old, zero))
	}
	return h.ask(ctx, "prepare", records...)
}

// ask sends records and then a step of the transaction, and waits for git to have done that step.
func (h *heldRefs) ask(ctx context.Context, step string, records ...string) error {
	_, err := h.git.Requests.Write(gitcmd.JoinRecords(append(records, step)...))
	for answer := ""; err == nil && answer != step+": ok\n"; {
		answer, err = h.git.Answers.ReadString('\n')
	}
	if err != nil {
		return h.explain(ctx, cmp.Or(h.end(), err))
	}
	return nil
}

// explain turns a failure into an obstacle where another attempt may succeed.
func (h *heldRefs) explain(ctx context.Context, err error) error {
	if strings.Contains(gitcmd.Stderr(err), "cannot lock references") { // With reftable, git does not name the file.
		return &lockFileError{path: filepath.Join(h.repo.CommonDir(), "reftable", "tables.list.lock")}
	}
	for _, move := range h.moves {
		if now, readErr := h.repo.RefValue(ctx, move.Name); readErr == nil && now != move.Old {
			return LostRace("%s had moved", move.Name)
		}
	}
	return err
}

// commit moves the refs.
func (h *heldRefs) commit(ctx context.Context) error { return h.ask(ctx, "commit") }

func (h *heldRefs) commitAndSync(ctx context.Context) error {
	if err := h.commit(ctx); err != nil {
		return err
	}
	return cmp.Or(h.end(), atomicfile.Sync(h.folders()...))
}

// end lets go of the refs, which stay where they were unless commit was called.
func (h *heldRefs) end() error {
	if h.ended {
		return nil
	}
	h.ended = true
	return h.git.Close()
}

// folders may hold the refs' new names. Git syncs a ref's file, but not its folder.
func (h *heldRefs) folders() []string {
	common := h.repo.CommonDir()
	folders := []string{common, h.repo.GitDir(), filepath.Join(common, "reftable")}
	for _, move := range h.moves {
		for dir := filepath.Dir(move.Name); dir != "."; dir = filepath.Dir(dir) {
			folders = append(folders, filepath.Join(common, dir))
		}
	}
	return folders
}

// blobMoves queues the blobs of a change's ref edits, and returns the moves that change something.
func blobMoves(batch *gitstore.Batch, edits []gitstore.RefEdit) []Move {
	var moves []Move
	for _, edit := range edits {
		if move := (Move{Name: edit.Name, Old: edit.Old, New: batch.AddBlob(edit.Blob)}); move.Old != move.New {
			moves = append(moves, move)
		}
	}
	return moves
}
