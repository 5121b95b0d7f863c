package sharing

import (
	"errors"
	"slices"

	"gittasks/gitstore"
	"gittasks/gitstore/write"
	"gittasks/internal/backend"
	"gittasks/internal/backend/shared"
	"gittasks/internal/backend/shared/replica"
	"gittasks/internal/config"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/rescue"
	"gittasks/internal/secret"
	"gittasks/internal/task"
	"gittasks/tags"
)

// Carry is the part of a sync that moves late changes to where the tasks are kept now: those of
// this checkout to the shared backlog, or those of a closed backlog here. It gives the tasks' IDs.
// What keeps it from doing so is a warning, and it changes nothing then.
func Carry(s *engine.Session) []string {
	m, err := newMover(s, Request{})
	if err == nil && m.inUse {
		err = m.carryOver()
	} else if err == nil {
		err = m.carryBack()
	}
	if err != nil {
		s.Warn("task changes could not be carried over: %s", shared.Explain(err))
		return nil
	}
	return m.Tasks
}

func (m *mover) carryOver() error {
	head, err := m.Repo.Head(m.Ctx)
	if err != nil || head.Branch == m.Branch || !m.backlog.HoldsTasks(m.Ctx, head) || m.settings().Closed {
		return err
	}
	tip, err := m.Repo.RefValue(m.Ctx, "refs/heads/"+m.Branch)
	if err != nil {
		return err
	}
	if related, err := m.Repo.MergeBase(m.Ctx, head.Commit, tip); err != nil || related != "" {
		return err // It is a pull request against the backlog.
	}
	return m.move(false)
}

// errEdited says that a file was edited after the backlog took it in.
var errEdited = errors.New("the task files keep changing")

// move carries this checkout's task changes to the backlog, and then removes them here.
// With publish, they must have reached the remote before they are removed.
func (m *mover) move(publish bool) (err error) {
	for range 3 {
		if err = m.moveOnce(publish); !errors.Is(err, errEdited) {
			break
		}
	}
	return err
}

func (m *mover) moveOnce(publish bool) error {
	code, err := m.readCode()
	if err != nil {
		return err
	}
	// The refusals come first, and with them the user's own check of hand edits, since a push cannot be taken back.
	if err := write.Rehearse(m.Ctx, m.Repo, code.plan); err != nil {
		return err
	}
	carried, err := m.takeIn(code.head, code.working)
	if err != nil {
		return err
	}
	if publish {
		name, err := m.backlog.Publish(m.Ctx)
		if err != nil {
			return fault.From(err).Remedy("This branch is as it was. Run `git tasks share` again when the branch %s can be pushed.", m.Branch)
		}
		m.Remote = engine.Optional(name)
	}
	return code.clear(carried)
}

// takeIn commits on the backlog, which it makes or reopens if need be, what a code branch holds
// for it. The working files are those that were read at the place. It gives the paths that it took.
func (m *mover) takeIn(from gitstore.Place, working map[string][]byte) ([]string, error) {
	backlog, exists, err := m.Repo.Branch(m.Ctx, m.Branch)
	if err != nil {
		return nil, err
	}
	// A backlog that was closed begins again from this branch's store.
	reopens, since := exists && m.settingsAt(backlog.Commit).Closed, backlog.Commit
	if reopens {
		since = ""
	}
	if err := m.checkBeginning(from, exists, reopens); err != nil {
		return nil, err
	}
	pending, err := m.backlog.PendingAt(m.Ctx, from, since)
	if err != nil {
		return nil, err
	}
	made, err := m.editsOf(from, pending, working)
	if err != nil || len(made) == 0 && since != "" {
		return pending.Paths(), err
	}
	marks, err := m.marks(from, since == "", len(pending.Committed) > 0)
	if err != nil {
		return nil, err
	}
	if since == "" {
		m.Created, err = true, m.begin(backlog, append(m.withSettings(made), marks...))
	} else {
		err = m.carry(from, pending.Base, made, marks)
	}
	if err == nil {
		m.Tasks = slices.Compact(slices.Sorted(slices.Values(append(m.Tasks, idsOf(made)...))))
	}
	return pending.Paths(), err
}

// checkBeginning refuses to begin a backlog from anything less than all the tasks.
func (m *mover) checkBeginning(from gitstore.Place, exists, reopens bool) error {
	switch points := shared.SettingsAt(m.Ctx, m.Repo, from).Shared != ""; {
	case reopens && points:
		return m.backlog.CheckWritable(m.Ctx, tags.Tag{}, config.Config{Closed: true})
	case !exists && m.inUse:
		return fault.New(fault.NotFound, "the backlog is shared on the branch %s, which neither this clone nor the remote has", m.Branch).
			Remedy("Push it from a clone that has it.")
	case reopens:
		if left, err := shared.FindLeftover(m.Ctx, m.Repo); err != nil || left == nil {
			return err
		}
		return fault.New(fault.Conflict, "the closed backlog has changes that are only in this clone").Remedy("Carry them over first with `git tasks sync`.")
	}
	return nil
}

// editsOf reads what is pending at a place. It refuses what the backlog could not read, or must not publish.
func (m *mover) editsOf(from gitstore.Place, pending shared.Pending, working map[string][]byte) (edits []gitstore.Edit, err error) {
	points := shared.SettingsAt(m.Ctx, m.Repo, from).Shared != ""
	base, tip := m.Repo.Snapshot(gitstore.Place{Commit: pending.Base}), m.Repo.Snapshot(gitstore.Place{Commit: from.Commit})
	for _, file := range pending.Paths() {
		edit := gitstore.Edit{Path: file}
		if edit.Old, err = readFile(m.Ctx, base, file); err != nil {
			return nil, err
		}
		if edit.New, err = readFile(m.Ctx, tip, file); err != nil {
			return nil, err
		}
		if slices.Contains(pending.Uncommitted, file) {
			var known secret.Known
			known.Learn(string(edit.New))
			edit.New = working[file]
			if err := m.RefuseSecrets(known, engine.NamedText{Name: file, Text: string(edit.New)}); err != nil {
				return nil, err
			}
		}
		if edit.New == nil && (points || file == task.ConfigPath) || (edit.Old == nil) == (edit.New == nil) && slices.Equal(edit.Old, edit.New) {
			continue
		}
		if err := checkReadable(edit); err != nil {
			return nil, err
		}
		if file == task.ConfigPath {
			edit.Old, edit.New = config.Share(edit.Old, m.Branch), config.Share(edit.New, m.Branch)
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

func checkReadable(edit gitstore.Edit) (err error) {
	switch kind := task.Locate(edit.Path).Kind; {
	case edit.New == nil:
	case kind == task.TaskFile:
		_, err = task.Parse(edit.Path, edit.New)
	case kind == task.ReadmeFile:
		_, err = task.ParseList(edit.Path, edit.New)
	case edit.Path == task.ConfigPath:
		_, _, err = config.Parse(edit.New)
		return err
	}
	if err != nil {
		return fault.New(fault.BrokenFile, "%w", err).Remedy("Correct that file here first.")
	}
	return nil
}

// withSettings adds the files that every store has.
func (m *mover) withSettings(edits []gitstore.Edit) []gitstore.Edit {
	for file, content := range map[string][]byte{task.ConfigPath: config.Share(m.fresh, m.Branch), task.AttributesPath: []byte(task.Attributes)} {
		if !slices.ContainsFunc(edits, func(e gitstore.Edit) bool { return e.Path == file }) {
			edits = append(edits, gitstore.Edit{Path: file, New: content})
		}
	}
	return edits
}

// marks are the files that tell every clone which commits' tasks the backlog has. The first
// commit may be squashed away, so the one at which it left the default branch is marked too.
func (m *mover) marks(from gitstore.Place, first, committed bool) (marks []gitstore.Edit, err error) {
	var commits, tips []string
	if first {
		if tips, err = shared.DefaultTips(m.Ctx, m.Repo); err != nil {
			return nil, err
		}
	}
	for _, tip := range tips {
		base, err := m.Repo.MergeBase(m.Ctx, from.Commit, tip)
		if err != nil {
			return nil, err
		}
		commits = task.With(commits, base)
	}
	if first || committed {
		commits = task.With(commits, from.Commit)
	}
	for _, commit := range task.Without(commits, "") {
		marks = append(marks, gitstore.Edit{Path: task.TakenDir + "/" + commit, New: []byte{}})
	}
	return marks, nil
}

// begin commits the whole store on the backlog's branch, which is new unless a closed one is given.
func (m *mover) begin(closed gitstore.Place, files []gitstore.Edit) error {
	change := gitstore.Change{
		Place: closed, NewBranch: closed.Commit == "", Dir: task.Dir, Message: m.text(m.message(engine.ShareAction, "the backlog")),
	}
	change.Place.Branch = m.Branch
	wanted := map[string][]byte{}
	for _, file := range files {
		wanted[file.Path] = file.New
	}
	old, err := readStore(m.Ctx, m.Repo, closed)
	if err != nil {
		return err
	}
	change.Edits = editsBetween(old, wanted)
	result, err := write.Update(m.Ctx, m.Repo, func() (gitstore.Change, error) { return change, nil })
	m.warn(result.Warnings)
	return err
}

// carry merges a code branch's edits into the backlog.
func (m *mover) carry(from gitstore.Place, base string, made, marks []gitstore.Edit) error {
	message := m.message(engine.CarryAction, "over the task changes of the default branch", idsOf(made)...)
	if from.Branch != "" {
		message.Object = "over the task changes of " + from.Branch
		message.CameFrom(m.Session, from)
	}
	return m.transplant(m.backlog, base, made, marks, message)
}

// transplant commits, through a backend, edits that were made on a commit elsewhere, and adds some files.
func (m *mover) transplant(into backend.Backend, base string, made, added []gitstore.Edit, message *engine.Message) error {
	var collisions []string
	result, err := into.Commit(m.Ctx, func() (change backend.Change, err error) {
		tag, tasks, err := into.Snapshot(m.Ctx, "", "")
		if err != nil {
			return change, err
		}
		prefix := tasks.Config.CommitPrefix
		change = backend.Change{
			Tag: tag, Config: tasks.Config, Now: m.Now, Message: message.Text(prefix, m.Caller), HandEditMessage: engine.Subject(prefix, rescue.HandEdit),
		}
		if change.Claims, err = into.Claims(m.Ctx, tag, tasks, m.Now); err != nil {
			return change, err
		}
		change.Edits, collisions, err = replica.Transplant(m.Ctx, m.Repo, base, slices.Concat(made, added), tag.Place, m.Now)
		return change, err
	})
	if m.warn(result.Warnings); err != nil {
		return err
	}
	m.warn(collisions)
	return nil
}
