package issues

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"gittasks/internal/engine"
	"gittasks/internal/issues/link"
	"gittasks/internal/issues/site"
	"gittasks/internal/secret"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

const (
	// ownAuthor signs the comments that git-tasks makes itself, which are never published.
	ownAuthor = "git-tasks"
	// largestText leaves room in a file for the rest of a task, and in a link for JSON's escapes.
	largestText = task.MaxFileBytes / 3
)

// intake is one transaction that takes the site's changes in. It uses no network.
type intake struct {
	*run
	tx     *engine.Tx
	stored *store.Snapshot // as it was before any edit
	links  map[string]link.Link

	outcomes []Outcome
	changed  []task.Meta
	outgoing []*outgoing
	// held has what was kept out, of which undecided are not yet dismissed. Texts has what each says, by key.
	held      []link.Waiting
	undecided int
	texts     map[string]string
	admitted  []string
	raced     map[int]bool
}

func (r *run) takeIn(tx *engine.Tx, pairs []*pair) (*intake, error) {
	records, err := link.Load(tx.Ctx, tx.Store)
	if err != nil {
		return nil, err
	}
	in := &intake{run: r, tx: tx, stored: tx.Store, links: records.Links, texts: map[string]string{}, raced: map[int]bool{}}
	tx.Action = engine.Action{Kind: engine.Mirror}
	// Subtasks come first, because a parent cannot be completed before them.
	level := func(p *pair) int {
		if n := in.stored.Graph().Get(p.id); n != nil {
			return n.Level()
		}
		return 1
	}
	for i, p := range slices.SortedStableFunc(slices.Values(pairs), func(a, b *pair) int { return level(b) - level(a) }) {
		r.Progress("merging", i, len(pairs))
		if err := in.takePair(p); err != nil {
			return nil, fmt.Errorf("#%d: %w", p.issue.Number, err)
		}
	}
	for _, key := range in.admitted {
		if err := tx.WriteFile(link.Accepted.File(key), []byte{}); err != nil {
			return nil, err
		}
	}
	tx.DescribeTasks(r.verb, in.changed...)
	return in, nil
}

// merge is the work on one pair.
type merge struct {
	*intake
	*pair
	task task.Task
	link link.Link
	// received names what has come in, and frozen the fields that must not be sent while an outsider's change to them waits.
	received, frozen []string
}

func (in *intake) takePair(p *pair) (err error) {
	id := task.Fold(p.id)
	old, n := in.links[id], in.stored.Graph().Get(id)
	// Another run may have read the site later than this one, which would then take its changes back.
	if old.Files != in.records.Links[id].Files || p.isNew == store.Known(in.stored.Graph(), id) || !p.isNew && n == nil {
		in.raced[p.issue.Number] = true
		in.tx.Warn("some tasks changed while the site was being read, and are left for the next run")
		return nil
	}
	if len(p.issue.Body) > largestText {
		in.tx.Warn("#%d is passed over, because its text is too long for a task", p.issue.Number)
		return nil
	}
	m := &merge{intake: in, pair: p, link: p.base.Clone()}
	if !p.isNew {
		if m.task, err = in.stored.Task(in.tx.Ctx, n); err != nil {
			return err
		}
	}
	switch {
	case p.gone != "":
		err = m.noteGone()
	case m.bringsSecret(fmt.Sprint("#", p.issue.Number), textOf(fieldsOfIssue(p.issue)), textOf(fieldsOfTask(m.task))):
		return nil
	case p.isNew && !m.admitIssue():
		return nil
	default:
		err = m.takeIssue()
	}
	if err != nil {
		return err
	}
	if len(m.received) == 0 && p.guessed {
		m.received = []string{"link"}
	}
	in.outcomes = append(in.outcomes, Outcome{Pair: m.names(), Received: m.received})
	file, data, err := link.File(id, old, m.link)
	if err != nil || data == nil {
		return err
	}
	in.changed = append(in.changed, m.task.Meta)
	return in.tx.WriteFile(file, data)
}

// bringsSecret reports, with a warning, that a text from the site holds a secret which the stored text does not.
// It can still be edited out on the site, but not out of a commit that has been pushed.
func (m *merge) bringsSecret(name, text, stored string) bool {
	var known secret.Known
	known.Learn(stored)
	err := m.tx.RefuseSecrets(known, engine.NamedText{Name: name, Text: text})
	if err != nil {
		m.tx.Warn("%v, so it is passed over; take that out on the site, or pass --allow-secret", err)
	}
	return err != nil
}

func textOf(f link.Fields) string {
	return strings.Join(append([]string{f.Spec, f.Title}, f.Labels...), "\n")
}

func (m *merge) names() Pair {
	return Pair{ID: m.task.ID, Title: m.task.Title, Number: m.issue.Number, URL: m.link.URL}
}

// noteGone keeps the task, and says once what became of its issue.
func (m *merge) noteGone() error {
	if m.link.Gone != "" {
		return nil
	}
	m.link.Gone, m.received = string(m.gone), []string{"link"}
	m.tx.Warn("#%d %s; its task %s stays, and `git tasks issues push %[3]s` opens a new issue", m.issue.Number, m.gone, m.task.ID)
	return nil
}

func (m *merge) takeIssue() error {
	m.link.URL, m.link.Updated, m.link.Gone = m.issue.URL, m.issue.Updated, ""
	m.link.Publishes = m.link.Publishes || m.pushed != nil
	take := m.takeFields
	if m.isNew {
		take = m.makeTask
	}
	if err := take(); err != nil {
		return err
	}
	comments, err := m.takeComments()
	if err == nil && m.sends {
		m.planSending(comments)
	}
	return err
}

// admit says whether an outsider's text may come in, and otherwise holds it back.
func (m *merge) admit(w link.Waiting, text string) link.Decision {
	decision := m.decision(w.Key)
	if decision == link.Accepted {
		m.admitted = append(m.admitted, w.Key)
		return decision
	}
	if w.Number = m.issue.Number; w.Part != link.NewIssue {
		w.Task = m.id
	}
	if m.held, m.texts[w.Key] = append(m.held, w), text; decision == "" {
		m.undecided++
	}
	return decision
}

func keyOf(t link.Target, part link.Part, texts ...string) string {
	return link.Digest(append([]string{t.Repository, strconv.Itoa(t.Number), string(part)}, texts...)...)
}

func newIssueKey(t link.Target, issue site.Issue) string {
	f := fieldsOfIssue(issue)
	return keyOf(t, link.NewIssue, f.Title, f.Spec)
}

func (m *merge) admitIssue() bool {
	if m.trusts(m.issue.Post) {
		return true
	}
	f := fieldsOfIssue(m.issue)
	w := link.Waiting{Key: newIssueKey(m.link.Target, m.issue), Part: link.NewIssue, Author: m.issue.Author(), URL: m.issue.URL, Time: m.issue.Created}
	return m.admit(w, task.CleanText(f.Title+"\n\n"+f.Spec)) == link.Accepted
}

// makeTask takes nothing from the clock, the branch or the title, so that two clones make the same file.
func (m *merge) makeTask() error {
	list := ""
	if m.e.Tag != "" {
		list = m.tx.Tag.List
	}
	from, err := yaml.Marshal(origin{From: string(m.site.Kind), URL: m.issue.URL, Number: m.issue.Number})
	if err != nil {
		return err
	}
	f := fieldsOfIssue(m.issue)
	m.link.Fields, m.received = f, []string{"task"}
	m.task = task.Task{Imported: string(from), Body: task.Body{Spec: f.Spec}, Meta: task.Meta{
		ID: m.id, List: list, Path: task.NewPath(list, m.id, fmt.Sprint("issue ", m.issue.Number)),
		Title: f.Title, Status: task.Pending, Priority: task.Medium, Assignee: f.Assignee, Labels: f.Labels,
		Aliases: []string{alias(m.issue.Number)}, Created: m.issue.Created.UTC(),
	}}
	// Work that a label holds back does not become ready, as in an import.
	for _, label := range f.Labels {
		name := strings.TrimLeft(strings.TrimPrefix(strings.ToLower(label), "status"), ":/- ")
		if status, _ := task.ParseStatus(name); status == task.Blocked || status == task.Deferred {
			m.task.Status, m.task.Reason = status, fmt.Sprintf("Its issue has the label %q.", label)
		}
	}
	if f.Closed {
		m.task = m.task.Take(m.step())
	}
	return cmp.Or(m.tx.CheckListOpen(list), m.tx.EnsureStore("", ""), m.tx.Save(m.task))
}

// step is the change of status that follows the issue's state.
func (m *merge) step() task.Step {
	step := task.Step{To: task.Pending, Author: ownAuthor, Time: m.issue.Updated.UTC()}
	switch {
	case m.issue.Closed() && m.issue.Abandoned():
		step.To, step.Reason = task.Cancelled, "Its issue was closed without being done."
	case m.issue.Closed():
		step.To, step.Note = task.Completed, "Its issue was closed: "+m.issue.URL
	}
	return step
}

func (m *merge) takeFields() error {
	before, base := m.task, m.link.Fields
	published := m.asPublished(before, base)
	theirs := m.withoutOutsiders(fieldsOfIssue(m.issue, base.Assignee, before.Assignee), published)
	var collisions []task.FieldChange
	m.task, collisions = mergeFields(before, published, base, theirs)
	if theirs.Closed != base.Closed && theirs.Closed != before.Status.Finished() {
		if err := m.checkStep(); err != nil {
			m.tx.Warn("#%d is closed, but %v", m.issue.Number, err)
			theirs.Closed = base.Closed
		} else if m.task = m.task.Take(m.step()); !theirs.Closed {
			m.task.Handover = ""
		}
	}
	m.link.Fields, m.received = theirs, differing(fieldsOfTask(before), fieldsOfTask(m.task))
	if len(m.received) == 0 {
		return nil
	}
	return cmp.Or(m.tx.Save(m.task), m.keepCollisions(m.issue.Updated, collisions...))
}

func (m *merge) checkStep() error {
	if len(m.stored.Graph().Get(m.id).Children) == 0 {
		return nil // Each edit makes the graph be built again.
	}
	return m.tx.Store.Graph().CheckTransition(m.id, m.step().To)
}

// withoutOutsiders takes out of an issue's fields the changes that someone without write access may have made.
// Labels and assignees are not theirs to change.
func (m *merge) withoutOutsiders(theirs, published link.Fields) link.Fields {
	if m.trusts(m.issue.Post) {
		return theirs
	}
	base := m.link.Fields
	changed, unknownHere := differing(base, theirs), differing(published, theirs)
	for _, change := range []struct {
		part     link.Part
		actor    site.User
		was, now string
	}{
		{link.Title, m.actors.Title, base.Title, theirs.Title},
		{link.Spec, site.User{}, base.Spec, theirs.Spec},
		{link.State, m.actors.State, fmt.Sprint(m.actors.StateEvent), m.issue.State},
	} {
		field := string(change.part)
		if !slices.Contains(changed, field) || !slices.Contains(unknownHere, field) || m.writers[change.actor.Login] {
			continue
		}
		decision := m.admit(link.Waiting{
			Key: keyOf(m.link.Target, change.part, change.was, change.now), Part: change.part,
			Author: cmp.Or(change.actor.Login, m.issue.Author()), URL: m.issue.URL, Time: m.issue.Updated,
		}, change.now)
		if decision != link.Accepted {
			theirs = copyFields(theirs, base, field)
		}
		if decision == "" {
			m.frozen = append(m.frozen, field)
		}
	}
	return theirs
}

// keepCollisions stages a comment with the values that gave way.
func (m *merge) keepCollisions(at time.Time, collisions ...task.FieldChange) error {
	for _, c := range collisions {
		m.tx.Warn("the %s of %s had changed on #%d too; the issue's stands, and a comment keeps the task's", c.Field, m.task.ID, m.issue.Number)
		lead := fmt.Sprintf("The %s was changed both here and on #%d, and the issue's stands. Here it was:", c.Field, m.issue.Number)
		data, err := task.RenderComment(task.Entry{Time: at.UTC(), Author: ownAuthor, Text: lead + "\n\n" + fenced(c.Old)})
		if err == nil {
			err = m.tx.WriteFile(m.commentPath("kept-"+task.HashID(string(data))), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence
}

func (m *merge) commentPath(name string) string {
	return path.Join(task.TaskCommentsDir(m.id), name+".md")
}
