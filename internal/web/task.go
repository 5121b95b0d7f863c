package web

import (
	"cmp"
	"context"
	"html/template"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/task"
)

// document is the texts of a task or, with the ID ".", of a list.
type document struct {
	ID, Title, Path string
	engine.Texts
	// Started is set if rewriting the spec calls for a reason.
	Started   bool
	Ancestors []engine.Link
}

func documentOf(ctx context.Context, t engine.Engine, ref string) (document, engine.Notes, error) {
	if tasks.IsList(ref) {
		reply, err := lists.Show(ctx, t, lists.ShowRequest{})
		return document{ID: ".", Title: reply.Data.Title, Path: reply.Data.Path, Texts: reply.Data.Texts}, reply.Notes, err
	}
	reply, err := tasks.Show(ctx, t, tasks.ShowRequest{Ref: ref})
	return documentIn(reply.Data), reply.Notes, err
}

func documentIn(d engine.Detail) document {
	whole := task.Task{Meta: task.Meta{Status: d.Status}, Body: task.Body{Spec: d.Spec}}
	return document{ID: d.ID, Title: d.Title, Path: d.Path, Texts: d.Texts, Started: whole.Rewrites(""), Ancestors: d.Ancestors}
}

// texts is a document as a page shows it.
type texts struct {
	document
	Page *page
	// Log and Thread are the latest progress entries and comments, the oldest first.
	Log, Thread paged[engine.Entry]
}

func (v *visit) texts(doc document) texts {
	const entriesPerPage = 30
	latest := func(list string, entries []engine.Entry) paged[engine.Entry] {
		shown := pageOf(v.page, list, entries, entriesPerPage)
		shown.Items = entries[shown.More.Left:]
		return shown
	}
	return texts{document: doc, Page: v.page, Log: latest("_progress", doc.Progress), Thread: latest("_comments", doc.Comments)}
}

// TickableSpec is the spec, with live checkboxes unless the page is read-only.
func (t texts) TickableSpec() template.HTML { return markdown(t.Spec, !t.Page.ReadOnly) }

type taskView struct {
	engine.Detail
	// ListTag is the tag whose list holds the task.
	ListTag         string
	Row             row
	Texts           texts
	Subtasks        paged[row]
	Needs, NeededBy paged[engine.Link]
}

// task reads the page's task. If the tag does not have it now, the address may name a revision that does.
func (v *visit) task() (engine.Detail, error) {
	reply, err := tasks.Show(v.ctx, v.engine, tasks.ShowRequest{Ref: v.id})
	if at := v.Query.Get("at"); at != "" && fault.Is(err, fault.NotFound) {
		v.engine.Tag, v.engine.At, v.ReadOnly, v.Past = "", at, true, at
		reply, err = tasks.Show(v.ctx, v.engine, tasks.ShowRequest{Ref: v.id})
	}
	return reply.Data, err
}

func taskPage(v *visit) (view taskView, err error) {
	const linksPerPage = 20
	if view.Detail, err = v.task(); err != nil {
		return view, err
	}
	if view.ListTag = v.Tag; v.Past == "" {
		if _, err := v.tagHead(""); err != nil {
			return view, err
		}
		view.ListTag = view.Tag
	}
	v.Title = view.Title
	view.Row, view.Texts = v.row(&node{Task: &view.Task}, "page"), v.texts(documentIn(view.Detail))
	view.Needs, view.NeededBy = pageOf(v.page, "_needs", view.Dependencies, linksPerPage), pageOf(v.page, "_needed", view.Dependents, linksPerPage)
	if len(view.Children) > 0 {
		f, err := v.forest(view.ID)
		if err != nil {
			return view, err
		}
		view.Subtasks = v.tree("_subtasks", f.roots[0].children)
	}
	return view, nil
}

type docsView struct {
	Head    tagHead
	Tree    paged[row]
	Texts   texts
	Editing bool
}

func docsPage(v *visit) (view docsView, err error) {
	if view.Head, err = v.tagHead("docs"); err != nil {
		return view, err
	}
	doc, _, err := documentOf(v.ctx, v.engine, cmp.Or(v.Query.Get("task"), "."))
	if err != nil {
		return view, err
	}
	f, err := v.forest("")
	v.Title, view.Texts, view.Editing = doc.Title+" · Docs", v.texts(doc), v.Query.Has("edit") && !v.ReadOnly
	// The way to the chosen document is open unless it was closed.
	revealed := []string{doc.ID}
	for _, ancestor := range doc.Ancestors {
		revealed = append(revealed, ancestor.ID)
	}
	v.Query["open"] = append(slices.DeleteFunc(v.Query["open"], func(id string) bool { return slices.Contains(revealed, id) }),
		task.Without(revealed, v.Query["closed"]...)...)
	view.Tree = v.tree("_documents", f.roots)
	var relink func([]row)
	relink = func(rows []row) {
		for i := range rows {
			r := &rows[i]
			if r.Link = v.TagLink("/docs", "task", r.ID); r.Toggle != "" && slices.Contains(revealed, r.ID) {
				r.Toggle = "closed"
			}
			relink(r.Beneath.Items)
		}
	}
	relink(view.Tree.Items)
	return view, err
}

// Chosen reports whether the row is the document that the Docs page shows.
func (r row) Chosen() bool { return r.ID == r.Page.Query.Get("task") }
