package web

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/ops/agents"
	"gittasks/internal/ops/lists"
	"gittasks/internal/task"
)

// page is what every template is given.
type page struct {
	Name, Title string
	// Version is that of the repository before the page read it. Without one, the page is not live.
	Version string
	Outline lists.Outline
	// Tag is the one that the page is about. Its links and forms name it, so
	// that a checkout in between cannot send a change to another branch.
	Tag string
	// Past is the revision that the page shows, if it is not the tag's own.
	Past string
	// Closed is set if the server takes no changes, and ReadOnly also if this page's tag does not.
	Closed, ReadOnly, NoAuth bool
	// Remote is set if the tag is a remote branch, and Archived if its list is archived.
	Remote, Archived bool
	// Email is that of whoever signed in, if they gave one. Their name is in the outline.
	Email    string
	Query    url.Values
	Warnings []string
	// Mistake is what is wrong with the page's own filter.
	Mistake *fault.Error
	// Hints is what may be a slip in the search, such as a label that no task has.
	Hints []string
	Data  any
}

// visit is one request for a page. Its engine is aimed at the page's tag.
type visit struct {
	*page
	ctx    context.Context
	id     string
	branch string // the tag's, once the page has read it
	engine engine.Engine
	gate   agents.Gate

	// The page's tag, or why it cannot be read. That is for the page to report, if it needs the tag.
	tag    engine.Reply[lists.TagDetail]
	tagErr error
}

func (s *server) newPage(name string, r *http.Request) *page {
	closed := s.engine.ReadOnly
	return &page{Name: name, Closed: closed, ReadOnly: closed, NoAuth: s.noAuth, Email: s.engine.Caller.Email, Query: r.URL.Query()}
}

// show makes the handler of a page, all of whose reads share one loading of the tasks.
func show[T any](name string, build func(*visit) (T, error)) func(*server, http.ResponseWriter, *http.Request) {
	return func(s *server, w http.ResponseWriter, r *http.Request) {
		p := s.newPage(name, r)
		p.Version, _ = s.changes.current()
		err := s.engine.Together(r.Context(), func(t engine.Engine) error {
			outline, err := lists.GetOutline(r.Context(), t, tagsInSidebar)
			if err != nil {
				return err
			}
			p.Outline, p.Tag = outline.Data, cmp.Or(p.Query.Get("tag"), outline.Data.Current)
			t.Tag = cmp.Or(p.Query.Get("tag"), t.Tag)
			v := &visit{page: p, ctx: r.Context(), id: r.PathValue("id"), engine: t, gate: s.sessions.gate}
			v.tag, v.tagErr = lists.Show(v.ctx, t, lists.ShowRequest{})
			p.Remote, p.Archived = v.tag.Data.ReadOnly, v.tag.Data.Status == task.ListArchived
			p.ReadOnly = p.ReadOnly || p.Remote && p.Query.Has("tag") // Admin is about no tag, even under serve --tag.
			p.Data, err = build(v)
			return err
		})
		if err != nil {
			fail(w, p, err)
			return
		}
		render(w, http.StatusOK, name, p)
	}
}

// addWarnings adds a reply's warnings to the page, each once.
func (p *page) addWarnings(notes engine.Notes) {
	for _, warning := range notes.Warnings {
		if !slices.Contains(p.Warnings, warning) {
			p.Warnings = append(p.Warnings, warning)
		}
	}
}

// showFilterError shows an error in the page's filter beside the filter. It returns any other error.
func (p *page) showFilterError(err error) error {
	if statusOf(err) == http.StatusInternalServerError {
		return err
	}
	p.Mistake = fault.From(err)
	return nil
}

// Shown is how many items of a paged list to show: one page, and one for each press of its "Show more".
func (p *page) Shown(list string, size int) int {
	pages := 1
	for _, pressed := range p.Query["more"] {
		if pressed == list {
			pages++
		}
	}
	return pages * size
}

// Has reports whether the address gives a parameter a value.
func (p *page) Has(name, value string) bool { return slices.Contains(p.Query[name], value) }

// TakesTasks reports whether a task can be added to the page's tag.
func (p *page) TakesTasks() bool { return !p.ReadOnly && !p.Archived }

const tagsInSidebar = 15

// SideTags is the tags that the sidebar has room for.
func (p *page) SideTags() []lists.TagName { return first(p.Outline.Tags, tagsInSidebar) }

// SideRemotes is the remote branches that the sidebar shows so far.
func (p *page) SideRemotes() paged[string] {
	return pageOf(p, "_remotes", p.Outline.Remotes, 2*tagsInSidebar)
}

// SideLink is the address of another tag, in the view that this page shows.
func (p *page) SideLink(tag string) string {
	if p.Name == "docs" {
		return link("/docs", "tag", tag)
	}
	return link("/tasks", "tag", tag, "view", p.Query.Get("view"))
}

// TagLink is the address of a page about this page's tag.
func (p *page) TagLink(path string, pairs ...string) string {
	return link(path, append([]string{"tag", p.Tag}, pairs...)...)
}

// ViewLink is the address of the tree or the board, with this page's filters.
func (p *page) ViewLink(view string) string {
	pairs := []string{"tag", p.Query.Get("tag"), "view", view, "q", p.Query.Get("q")}
	for _, status := range p.Query["status"] {
		pairs = append(pairs, "status", status)
	}
	return link("/tasks", pairs...)
}

// TaskLink is the address of a task in this page's tag, at this page's revision.
func (p *page) TaskLink(id string) string {
	return p.TagLink("/task/"+url.PathEscape(id), "at", p.Past)
}

// link builds an address from names and values, leaving out the empty ones.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Add(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// paged is the start of a long list.
type paged[T any] struct {
	Items []T
	More  more
}

// more is a "Show more" button. It is absent when Left is 0.
type more struct {
	List       string
	Next, Left int
}

func pageOf[T any](p *page, list string, items []T, size int) paged[T] {
	shown := first(items, p.Shown(list, size))
	left := len(items) - len(shown)
	return paged[T]{Items: shown, More: more{List: list, Next: min(left, size), Left: left}}
}

func (s *server) unknown(w http.ResponseWriter, r *http.Request) {
	fail(w, s.newPage("error", r), fault.New(fault.NotFound, "there is no such page"))
}

func fail(w http.ResponseWriter, p *page, err error) {
	p.Name, p.Title, p.Data = "error", "Cannot show this page", fault.From(err)
	if fault.Is(err, fault.NotFound) {
		p.Title = "Not found"
	}
	if fault.From(err).Field == "tag" {
		p.Tag = p.Outline.Current
	}
	render(w, statusOf(err), "error", p)
}

// templates gives each page's, which is parsed when the page is first shown. Those whose files begin with "_" are shared.
var templates = sync.OnceValue(func() map[string]func() *template.Template {
	names, _ := fs.Glob(files, "templates/[^_]*.html") // The pattern is well formed.
	pages := map[string]func() *template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/_*", name))
		})
	}
	return pages
})

func render(w http.ResponseWriter, status int, name string, p *page) {
	var html bytes.Buffer
	if err := templates()[name]().ExecuteTemplate(&html, "layout", p); err != nil {
		slog.Error("cannot render a page", "page", name, "cause", err)
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // A client that has gone needs no answer.
}
