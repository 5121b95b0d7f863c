package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"gittasks/internal/backend"
	"gittasks/internal/claims"
	"gittasks/internal/fault"
	"gittasks/internal/news"
	"gittasks/internal/rescue"
	"gittasks/internal/secret"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// Tx is a transaction: a scope whose staged edits become one commit. Stage
// tasks with its methods, so that the rules see them, and any other file with
// WriteFile.
type Tx struct {
	*Scope
	Message
	Random *rand.Rand

	// Action is carried by each task that is staged from now on, so one
	// transaction can hold changes made for different reasons.
	Action Action
	// Undoing is set by an undo.
	Undoing Undoing
	// NewBranch is set when the tag's branch is to be created by this commit.
	NewBranch bool

	unchecked []*taskRevision          // in the order of staging
	revisions map[string]*taskRevision // the same, by folded ID
	newIDs    map[string]bool

	knownSecrets secret.Known

	watches []news.Watch   // the caller's, once read
	claimed []string       // the tasks whose claims the caller has, or has just ended
	ended   []claims.Claim // the claims that have ended or changed hands
}

// Update runs an operation that changes tasks, and makes its edits one commit.
func Update[T any](ctx context.Context, e Engine, use func(*Tx) (T, error)) (Reply[T], error) {
	if e.Request != "" && !e.DryRun {
		return updateOnce(ctx, e, use)
	}
	return WithSession(ctx, e, func(session *Session) (T, error) { return UpdateInSession(session, e, use) })
}

// UpdateInSession is Update within a session, whose notes it replaces.
func UpdateInSession[T any](session *Session, e Engine, use func(*Tx) (T, error)) (data T, err error) {
	if err := e.RefuseReadOnly(); err != nil {
		return data, err
	}
	var (
		tx      *Tx
		planned time.Time
	)
	plan := e.plan(session, func(begun *Tx) (err error) {
		tx, planned = begun, time.Now()
		data, err = use(tx)
		return err
	})
	if e.DryRun {
		change, err := plan()
		if err == nil {
			_, err = session.Backend.Prepare(session.Ctx, change)
			session.Notes.Changes = tx.ChangesIn(change.Edits)
		}
		return data, err
	}
	result, err := session.commit(plan)
	if err != nil {
		return data, err
	}
	session.Notes.Commit, session.Notes.Committed = result.Commit, result.Committed
	session.Notes.Warnings = append(session.Notes.Warnings, result.Warnings...)
	tx.keepCopy(planned, result.Commit)
	tx.keepFormerClaims(result)
	tx.updateWatches()
	tx.warnOfProblems()
	return data, nil
}

// Rehearse gives the refusal that an operation would meet now, and commits nothing.
func Rehearse(session *Session, e Engine, use func(*Tx) error) error {
	if err := e.RefuseReadOnly(); err != nil {
		return err
	}
	return session.afterFirstSteps(func() error { return session.Backend.Rehearse(session.Ctx, e.plan(session, use)) })
}

// plan runs an operation on a fresh snapshot each time it is called. Every run
// draws the same new IDs, so a change that is made again is the same change.
func (e Engine) plan(session *Session, use func(*Tx) error) backend.Plan {
	seed := *rand.NewPCG(rand.Uint64(), rand.Uint64())
	return func() (backend.Change, error) {
		*session.Notes, session.Now = Notes{}, e.Now()
		s, err := e.LoadScope(session)
		if err == nil {
			err = e.checkSnapshot(s)
		}
		if err != nil {
			return backend.Change{}, err
		}
		tx := &Tx{Scope: s, Random: rand.New(new(seed)), revisions: map[string]*taskRevision{}, newIDs: map[string]bool{}}
		if err := use(tx); err != nil {
			return backend.Change{Claims: tx.Claims, Now: tx.Now}, err
		}
		change, err := tx.staged()
		// A very large commit needs the memory that the graph would take.
		if err == nil && len(change.Edits) < 10_000 {
			go tx.Store.Problems() // They are found once, so the reply's warnings need not wait for that.
		}
		return change, err
	}
}

// checkSnapshot refuses a snapshot on which no transaction can begin.
func (e Engine) checkSnapshot(s *Scope) error {
	switch {
	case e.At != "":
		return fault.New(fault.ReadOnly, "a past revision cannot be changed").On("at").Remedy("Leave out --at.")
	case s.Tag.ReadOnly:
		return fault.New(fault.ReadOnly, "%s is a remote-tracking branch, which can only be read", s.Tag.Place.Branch).On("tag").
			Remedy("Make a local branch of it first: git branch --track NAME %s", s.Tag.Place.Branch)
	case s.Store.ConfigError != nil:
		return s.Store.ConfigError
	}
	return nil
}

// CheckWritable gives the error that any edit of a scope's tasks would meet,
// for an operation that must know before it does slow work.
func (e Engine) CheckWritable(s *Scope) error {
	return cmp.Or(e.RefuseReadOnly(), e.checkSnapshot(s), s.Backend.CheckWritable(s.Ctx, s.Tag, s.Store.Config))
}

// staged applies the rules, and gives everything that the backend has to store.
func (tx *Tx) staged() (backend.Change, error) {
	err, settings, edits := tx.ApplyRules(), tx.Store.Config, tx.Store.Edits()
	if err == nil {
		err = tx.checkSecrets(edits)
	}
	if err == nil {
		err = tx.checkSurvivesMerge(edits)
	}
	if from := tx.Workspace().Place; err == nil && len(edits) > 0 && from.Branch != "" && from.Branch != tx.Tag.Place.Branch {
		tx.CameFrom(tx.Session, from)
	}
	tx.markAsides()
	return backend.Change{
		Tag: tx.Tag, Config: settings, Edits: edits, Claims: tx.Claims, Now: tx.Now, Caller: tx.Caller.Name, Author: tx.commitAuthor(),
		Message: tx.Text(settings.CommitPrefix, tx.Caller), HandEditMessage: Subject(settings.CommitPrefix, rescue.HandEdit),
		NewBranch: tx.NewBranch, Forced: tx.Action.overridesClaims(),
	}, err
}

// NewID draws an ID that neither the graph nor this transaction has used.
func (tx *Tx) NewID(graph *task.Graph) string {
	for {
		if id := task.NewID(tx.Random); !store.Known(graph, id) && !tx.newIDs[id] {
			tx.newIDs[id] = true
			return id
		}
	}
}

// NewEntry is a progress entry or a comment by the caller, made now.
func (tx *Tx) NewEntry(text string) task.Entry {
	return task.Entry{Time: tx.Now, Author: tx.Caller.Name, Text: task.CleanText(text)}
}
