package issues

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gittasks/internal/issues/link"
	"gittasks/internal/issues/site"
	"gittasks/internal/store"
	"gittasks/internal/task"
)

// pulledPrefix starts the name of a comment that was written on the site.
const pulledPrefix = "issue-"

// takeComments brings in the issue's new and edited comments. It gives the task's comments as they then are.
func (m *merge) takeComments() (own []store.Comment, err error) {
	if !m.isNew {
		if own, _, err = m.stored.Comments(m.tx.Ctx, task.TaskCommentsDir(m.id)); err != nil {
			return nil, err
		}
	}
	names := map[int64]string{}
	for name, l := range m.link.Comments {
		names[l.ID] = name
	}
	for _, c := range m.comments {
		body := readBody(c.Body)
		name, entry := m.identify(c, body, own)
		if name = cmp.Or(names[c.ID], name); name == "" {
			continue
		}
		l, linked := m.link.Comments[name]
		i := slices.IndexFunc(own, func(o store.Comment) bool { return commentName(o.ID) == name })
		var stored string
		if i >= 0 {
			stored = own[i].Text
		}
		switch {
		case linked && l.Site == link.Digest(body.text):
			l.ID = c.ID
		case i >= 0 && (stored == body.text || m.fitComment(stored) == body.text):
			l = link.Comment{ID: c.ID, Site: link.Digest(body.text), Task: link.Digest(stored)}
		case len(body.text) > largestText:
			m.tx.Warn("a comment on #%d is passed over, because it is too long", m.issue.Number)
			continue
		case m.bringsSecret(fmt.Sprint("a comment on #", m.issue.Number), body.text, stored):
			continue
		case i < 0 && strings.HasSuffix(body.text, bodyCut), !m.admitComment(c, body.text):
			continue // Git brings the whole of one that was cut short.
		default:
			if i < 0 {
				i, own = len(own), append(own, store.Comment{ID: name, Path: m.commentPath(name), Entry: entry})
			}
			if err := m.rewrite(&own[i], l, c, body.text); err != nil {
				return nil, err
			}
			l = link.Comment{ID: c.ID, Site: link.Digest(body.text), Task: link.Digest(body.text)}
		}
		m.link.Comments[name] = l
	}
	return own, nil
}

// identify gives the name and the entry of the task's comment for one on the site, or "" for a second copy of one.
func (m *merge) identify(c site.Comment, body body, own []store.Comment) (string, task.Entry) {
	if name, entry := body.comment(); name != "" && m.believesMark(c.Post) {
		l, linked := m.link.Comments[name]
		switch {
		case !linked || l.ID == c.ID || !slices.ContainsFunc(m.comments, func(other site.Comment) bool { return other.ID == l.ID }):
			return name, entry
		case l.Site == link.Digest(body.text):
			return "", entry
		}
	}
	entry := task.Entry{Time: c.Created.UTC(), Author: c.Author(), Text: body.text}
	// An import from a file has brought it under another name.
	for _, o := range own {
		if _, linked := m.link.Comments[commentName(o.ID)]; !linked && o.Author == entry.Author && o.Text == entry.Text {
			return commentName(o.ID), entry
		}
	}
	return fmt.Sprint(pulledPrefix, c.ID), entry
}

func (m *merge) admitComment(c site.Comment, text string) bool {
	if m.trusts(c.Post) {
		return true
	}
	key := keyOf(m.link.Target, link.SiteComment, fmt.Sprint(c.ID), text)
	return m.admit(link.Waiting{Key: key, Part: link.SiteComment, Author: c.Author(), URL: c.URL, Time: c.Updated}, text) == link.Accepted
}

// rewrite gives a task's comment the site's text, and keeps what it said unless the site had that before.
func (m *merge) rewrite(own *store.Comment, l link.Comment, c site.Comment, text string) error {
	if own.Text != text && link.Digest(own.Text) != l.Site {
		if err := m.keepCollisions(c.Updated, task.FieldChange{Field: "comment", Old: own.Text}); err != nil {
			return err
		}
	}
	if own.Text = text; !m.isNew {
		m.received = task.With(m.received, "comments")
	}
	data, err := task.RenderComment(own.Entry)
	if err != nil {
		return err
	}
	return m.tx.WriteFile(own.Path, data)
}

func (r *run) fitComment(text string) string { return fit(text, r.site.Limits.Body-markRoom, bodyCut) }

// post is a comment to publish.
type post struct {
	name, body string
	// link has no ID for a comment that is not yet on the site.
	link link.Comment
	// replaces is the body, as this run read it, of one that is.
	replaces string
}

// posts gives those of a task's comments that the site lacks, or has in an earlier wording.
func (r *run) posts(own []store.Comment, links map[string]link.Comment, onSite []site.Comment) (posts []post) {
	for _, c := range own {
		name, text := commentName(c.ID), r.fitComment(c.Text)
		l, linked := links[name]
		now := link.Comment{ID: l.ID, Site: link.Digest(text), Task: link.Digest(c.Text)}
		i := slices.IndexFunc(onSite, func(other site.Comment) bool { return other.ID == l.ID })
		switch {
		case c.Text == "" || l.Task == now.Task:
		case !linked && isPublishable(c):
			posts = append(posts, post{name: name, body: withMark(text, commentMark(name, c.Entry)), link: now})
		case i >= 0 && link.Digest(readBody(onSite[i].Body).text) == l.Site:
			posts = append(posts, post{name: name, body: withMark(text, readBody(onSite[i].Body).mark), link: now, replaces: onSite[i].Body})
		}
	}
	return posts
}

// copies finds the published comments that an earlier one repeats, as when two clones have each sent it.
// It also gives the earliest for each name.
func (r *run) copies(comments []site.Comment) (later []int64, first map[string]site.Comment) {
	first = map[string]site.Comment{}
	for _, c := range comments {
		name, _ := readBody(c.Body).comment()
		switch earlier, seen := first[name]; {
		case name == "" || !r.believesMark(c.Post):
		case !seen:
			first[name] = c
		case earlier.Body == c.Body:
			later = append(later, c.ID)
		}
	}
	return later, first
}

// isPublishable leaves out what git-tasks wrote for itself, and what came from an earlier issue.
func isPublishable(c store.Comment) bool {
	return c.Author != ownAuthor && !strings.HasPrefix(c.ID, "released-") && !strings.HasPrefix(c.ID, pulledPrefix)
}
