package issues

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/issues/link"
	"gittasks/internal/issues/site"
	"gittasks/internal/secret"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// outgoing is what one task has to send to its issue.
type outgoing struct {
	Pair
	meta  task.Meta
	issue site.Issue
	// fields names those in which wanted differs from base.
	fields       []string
	base, wanted link.Fields
	posts        []post
	hasCopies    bool

	// These are set as the site takes each thing.
	sentFields   []string
	sentComments map[string]link.Comment
	updated      time.Time
	// successor is who else the issue has, once the task's assignee was taken off it.
	successor string
}

func (o *outgoing) parts() []string {
	if len(o.posts) > 0 {
		return append(slices.Clone(o.fields), "comments")
	}
	return o.fields
}

// planSending works out what the task has that its issue lacks, now that the site's changes are in.
func (m *merge) planSending(comments []store.Comment) {
	o := &outgoing{Pair: m.names(), meta: m.task.Meta, issue: m.issue, base: m.link.Fields, wanted: m.asPublished(m.task, m.link.Fields)}
	// The issue stays open until the work is merged, as it would for a pull request.
	if n := m.stored.Graph().Get(m.id); n != nil && o.wanted.Closed {
		if claim := m.tx.Claims.Shown(n.ID); m.stored.Graph().AwaitsMerge(n) || claim != nil && claim.Status.Finished() && !m.tx.Tag.Shared {
			o.wanted.Closed = o.base.Closed
		}
	}
	o.fields, o.posts = task.Without(differing(o.base, o.wanted), m.frozen...), m.posts(comments, m.link.Comments, m.comments)
	later, _ := m.copies(m.comments)
	if o.hasCopies = len(later) > 0; len(o.parts()) == 0 && !o.hasCopies {
		return
	}
	if !m.link.Publishes {
		m.tx.Warn("%s was imported, so its changes are not sent to #%d until you run: git tasks issues push %[1]s", o.ID, o.Number)
		return
	}
	var public secret.Known
	public.Learn(m.issue.Title + "\n" + m.issue.Body)
	if err := refuseSecrets(m.tx.Session, public, o.ID, o.wanted, o.posts); err != nil {
		m.tx.Warn("%v, so nothing of it is published; take that out, or pass --allow-secret", err)
		return
	}
	m.outgoing = append(m.outgoing, o)
}

// refuseSecrets looks again at what is about to be published, since a hand edit or a restored backup may have stored a secret.
func refuseSecrets(s *engine.Session, public secret.Known, id string, f link.Fields, posts []post) error {
	texts := []engine.NamedText{{Name: "the title of " + id, Text: f.Title}, {Name: "the spec of " + id, Text: f.Spec}}
	for _, label := range f.Labels {
		texts = append(texts, engine.NamedText{Name: "a label of " + id, Text: label})
	}
	for _, p := range posts {
		texts = append(texts, engine.NamedText{Name: "a comment on " + id, Text: p.body})
	}
	return s.RefuseSecrets(public, texts...)
}

// sendAll goes on after a refusal that concerns one issue, and stops at any other error.
func (r *run) sendAll(ctx context.Context, all []*outgoing) error {
	for i, o := range all {
		if r.e.DryRun {
			r.note(o.Pair, nil, o.parts())
			continue
		}
		r.Progress("sending", i, len(all))
		err := r.sendComments(ctx, o)
		if err == nil {
			err = r.sendFields(ctx, o)
		}
		if r.note(o.Pair, nil, o.sentFields); len(o.sentComments) > 0 {
			r.note(o.Pair, nil, []string{"comments"})
		}
		if err != nil {
			if err := r.fail(o.ID, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) sendFields(ctx context.Context, o *outgoing) (err error) {
	if len(o.fields) == 0 {
		return nil
	}
	// A long run read the issue minutes ago.
	if err := r.site.WaitToWrite(ctx); err != nil {
		return err
	}
	var lastEvent int64
	if slices.Contains(o.fields, "assignee") {
		if lastEvent, err = r.site.LastEvent(ctx, o.Number); err != nil {
			return err
		}
	}
	read, err := r.site.Issue(ctx, o.Number)
	if err != nil {
		return err
	}
	if len(differing(fieldsOfIssue(read), fieldsOfIssue(o.issue))) > 0 {
		r.leaveForNextRun(o)
		return nil
	}
	edit := editFor(read, o.base, o.wanted, o.fields, o.meta.Status)
	issue, err := r.site.Change(ctx, read, edit)
	if errors.Is(err, site.ErrChanged) {
		r.leaveForNextRun(o)
		return nil
	} else if err != nil {
		return err
	}
	if edit.Body != nil && r.site.ReplacedAnEdit(ctx, read.Post, *edit.Body) {
		r.warnOfReplaced(o, "the body", read.URL)
	}
	theirs, err := r.site.Overwritten(ctx, read, issue, edit, lastEvent)
	if err != nil {
		return err
	}
	if restored, err := r.restoreOverwritten(ctx, o, issue, theirs); restored || err != nil {
		return err // With nothing recorded, the next run finds which fields are alike, and merges the others.
	}
	now := fieldsOfIssue(issue, o.wanted.Assignee, o.base.Assignee)
	// What someone has just done to other labels is for the next run to take in.
	ours := slices.Concat(task.Without(o.base.Labels, o.wanted.Labels...), task.Without(o.wanted.Labels, o.base.Labels...))
	now.Labels = task.With(task.Without(o.wanted.Labels, ours...), task.Without(now.Labels, task.Without(now.Labels, ours...)...)...)
	if o.wanted.Assignee == "" && now.Assignee != o.base.Assignee {
		o.successor, now.Assignee = now.Assignee, ""
	}
	o.sentFields, o.updated = task.Without(o.fields, differing(now, o.wanted)...), issue.Updated
	if dropped := task.Without(o.fields, o.sentFields...); len(dropped) > 0 {
		r.warn("#%d did not take the %s of %s as sent; the token may lack write access", o.Number, task.Few(dropped), o.ID)
	}
	return nil
}

func (r *run) leaveForNextRun(o *outgoing) {
	r.warn("#%d changed while the site was being read, and is left for the next run", o.Number)
}

func (r *run) warnOfReplaced(o *outgoing, what, url string) {
	r.warn("%s replaced an edit of %s that was made on #%d at the same moment; it is in the edit history at %s", o.ID, what, o.Number, url)
}

// restoreOverwritten brings back a title or assignees that our change has replaced unseen, since no site can make those writes conditional.
func (r *run) restoreOverwritten(ctx context.Context, o *outgoing, issue site.Issue, theirs site.Edit) (bool, error) {
	// An outsider's title would pass for a writer's once we had sent it.
	if theirs.Title != nil && !r.trusts(issue.Post) {
		r.warnOfReplaced(o, "the title", issue.URL)
		theirs.Title = nil
	}
	if theirs == (site.Edit{}) {
		return false, nil
	}
	r.leaveForNextRun(o)
	_, err := r.site.Change(ctx, issue, theirs)
	return true, err
}

// changeComment gives the zero Comment if the site's has changed since the run read it.
func (r *run) changeComment(ctx context.Context, o *outgoing, p post) (sent site.Comment, err error) {
	if err := r.site.WaitToWrite(ctx); err != nil {
		return sent, err
	}
	comments, err := r.site.Comments(ctx, o.Number)
	if err != nil {
		return sent, err
	}
	i := slices.IndexFunc(comments, func(c site.Comment) bool { return c.ID == p.link.ID && c.Body == p.replaces })
	if i < 0 {
		r.leaveForNextRun(o)
		return sent, nil
	}
	if sent, err = r.site.ChangeComment(ctx, p.link.ID, p.body); err == nil && r.site.ReplacedAnEdit(ctx, comments[i].Post, p.body) {
		r.warnOfReplaced(o, "a comment", sent.URL)
	}
	return sent, err
}

// sendComments posts, and then looks whether another clone has posted the same. The earliest copy stays.
func (r *run) sendComments(ctx context.Context, o *outgoing) (err error) {
	o.sentComments = map[string]link.Comment{}
	for _, p := range o.posts {
		var sent site.Comment
		if p.link.ID == 0 {
			sent, err = r.site.AddComment(ctx, o.Number, p.body)
		} else {
			sent, err = r.changeComment(ctx, o, p)
		}
		if err != nil {
			return err
		}
		if p.link.ID = sent.ID; sent.ID != 0 {
			o.sentComments[p.name] = p.link
		}
	}
	if len(o.posts) == 0 && !o.hasCopies {
		return nil
	}
	comments, err := r.site.Comments(ctx, o.Number)
	if err == nil {
		err = r.learn(ctx, authors(comments)...)
	}
	if err != nil {
		return err
	}
	later, first := r.copies(comments)
	for name, l := range o.sentComments {
		if c, ok := first[name]; ok && link.Digest(readBody(c.Body).text) == l.Site {
			l.ID = c.ID
			o.sentComments[name] = l
		}
	}
	for _, id := range later {
		if err := r.site.DeleteComment(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// recordSent notes in the links what the site has taken. If this is never reached, the next run finds both sides alike.
func (r *run) recordSent(ctx context.Context, all []*outgoing) error {
	all = slices.DeleteFunc(slices.Clone(all), func(o *outgoing) bool { return len(o.sentFields)+len(o.sentComments) == 0 })
	if len(all) == 0 {
		return nil
	}
	reply, err := engine.Update(context.WithoutCancel(ctx), r.e, func(tx *engine.Tx) (struct{}, error) {
		records, err := link.Load(tx.Ctx, tx.Store)
		if err != nil {
			return struct{}{}, err
		}
		tx.Action = engine.Action{Kind: engine.Mirror}
		var tasks []task.Meta
		graph := tx.Store.Graph()
		for _, o := range all {
			old := records.Links[task.Fold(o.ID)]
			now := old.Clone()
			now.Fields, now.Updated = copyFields(now.Fields, o.wanted, o.sentFields...), o.updated
			maps.Copy(now.Comments, o.sentComments)
			if n := graph.Get(o.ID); o.successor != "" && n != nil && n.Assignee == "" {
				now.Assignee = o.successor
				if err := tx.Amend(n, func(t *task.Task) { t.Assignee = o.successor }); err != nil {
					return struct{}{}, err
				}
			}
			file, data, err := link.File(o.ID, old, now)
			if data != nil && old.Target == r.target(o.Number) {
				tasks, err = append(tasks, o.meta), tx.WriteFile(file, data)
			}
			if err != nil {
				return struct{}{}, err
			}
		}
		tx.DescribeTasks("publish", tasks...)
		return struct{}{}, nil
	})
	r.keep(reply.Notes)
	return err
}
