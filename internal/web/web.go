// Package web is the dashboard: pages rendered on the server, forms that each
// call one use case, and a few scripts that keep a page up to date.
// docs/dashboard.md describes it.
//
// It may import engine and what lies below that, and no other front end.
package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/httpguard"
	"gittasks/internal/ops/agents"
	"gittasks/internal/ops/documents"
	"gittasks/internal/ops/history"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/project"
	"gittasks/internal/ops/review"
	"gittasks/internal/ops/tasks"
)

//go:embed assets all:templates
var files embed.FS

// Options configures a dashboard.
type Options struct {
	Dir string // any folder in the repository
	Tag string // for pages that name none; "" is the current tag
	// NoAuth lets everybody in. It is for loopback only.
	NoAuth   bool
	ReadOnly bool
	// ForTeam is set if other machines can reach the server. Whoever opens the
	// sign-in link is then not taken for git's user.
	ForTeam bool
	Pusher  *engine.Pusher
}

// server is copied for each request, with the engine's caller set to whoever signed in.
type server struct {
	engine   engine.Engine
	noAuth   bool
	sessions *sessions
	changes  *changes
}

// Route is one thing that the dashboard answers.
type Route struct {
	Method, Path string
	// Public is set if it needs no sign-in.
	Public bool

	handle handler
}

type handler = func(*server, http.ResponseWriter, *http.Request)

// Routes lists everything that the dashboard answers. Only a POST changes the repository.
func Routes() []Route {
	const get, post = http.MethodGet, http.MethodPost
	return []Route{
		{get, "/assets/{name...}", true, (*server).asset},
		{get, "/login", true, (*server).loginPage},
		{post, "/login", true, (*server).login},
		{post, "/logout", true, (*server).logout},
		{get, "/changes", false, (*server).awaitChange},
		{post, "/preview", false, (*server).preview},

		{get, "/{$}", false, show("home", homePage)},
		{get, "/tasks", false, show("tag", tagPage)},
		{get, "/task/{id}", false, show("task", taskPage)},
		{get, "/task/{id}/history", false, show("history", historyPart)},
		{get, "/docs", false, show("docs", docsPage)},
		{get, "/review", false, show("review", reviewPage)},
		{get, "/audit", false, show("audit", auditPage)},
		{get, "/todos", false, show("todos", todosPage)},
		{get, "/design", false, show("designs", designsPage)},
		{get, "/design/{id}", false, show("design", designPage)},
		{get, "/admin", false, show("admin", adminPage)},

		{post, "/tasks/create", false, submit(tasks.CreateOp, nil, created)},
		{post, "/tasks/status", false, submit(tasks.SetStatusOp, statusAsShown, moved)},
		{post, "/tasks/edit", false, submit(documents.UpdateOp, onlyEdits, saved)},
		{post, "/tasks/change", false, updateSeveral()},
		{post, "/tasks/move", false, moveSeveral()},
		{post, "/tasks/delete", false, deleteSeveral()},
		{post, "/tasks/tick", false, submit(documents.UpdateOp, findCriterion, ticked)},
		{post, "/tasks/comment", false, submit(documents.CommentOp, towardHolder, commented)},
		{post, "/tasks/release", false, submit(tasks.ReleaseOp, nil, released)},
		{post, "/tasks/answer", false, submit(review.AnswerOp, nil, answered)},
		{post, "/tasks/approve", false, submit(review.ApproveOp, nil, approved)},
		{post, "/tasks/reject", false, submit(review.RejectOp, nil, rejected)},
		{post, "/tags/create", false, submit(lists.AddOp, branchUnlessUnticked, tagCreated)},
		{post, "/tags/status", false, submit(lists.UpdateOp, nil, tagUpdated)},
		{post, "/undo", false, submit(history.UndoOp, nil, undone)},
		{post, "/rescue", false, submit(history.RescueOp, nil, rescued)},
		{post, "/sync", false, submit(project.SyncOp, nil, synced)},
		{post, "/agents/onboard", false, submit(agents.OnboardOp, nil, issued)},
		{post, "/agents/reissue", false, submit(agents.ReissueOp, nil, issued)},
		{post, "/agents/revoke", false, submit(agents.RevokeOp, nil, revoked)},
		{post, "/name", false, (*server).rename},
		{post, "/password", false, (*server).setPassword},
	}
}

// Mount serves the dashboard on every path that a mux has no other use for,
// until ctx ends. The caller must refuse foreign Host and Origin headers in
// front of the mux. login is the path that signs in once, or "" with NoAuth.
func Mount(ctx context.Context, mux *http.ServeMux, options Options) (login string, err error) {
	s := &server{noAuth: options.NoAuth, engine: engine.Engine{
		Dir: options.Dir, Tag: options.Tag, ReadOnly: options.ReadOnly, Pusher: options.Pusher, Caller: engine.Caller{Remote: true, Admin: true},
	}}
	gate, err := agents.OpenGate(ctx, s.engine)
	if err != nil {
		return "", err
	}
	s.sessions = &sessions{gate: gate, store: gate.Sessions(), readOnly: options.ReadOnly, forTeam: options.ForTeam}
	s.changes = newChanges(ctx, s.engine.Watch)
	for _, route := range Routes() {
		mux.Handle(route.Method+" "+route.Path, s.admit(route))
	}
	mux.Handle("/", s.admit(Route{Public: true, handle: (*server).unknown}))
	if options.NoAuth {
		return "", nil
	}
	return "/login?token=" + s.sessions.newToken(), nil
}

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// scriptHeader marks a request from the dashboard's own script. Another
	// site cannot send it without asking first, and is never told yes.
	scriptHeader = "X-Git-Tasks"
	// maxForm has room for the largest task twice, as seen and as edited, with every byte escaped.
	maxForm = 8 << 20
)

func (s *server) admit(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		site, scripted, post := r.Header.Get("Sec-Fetch-Site"), r.Header.Get(scriptHeader) != "", route.Method == http.MethodPost
		s, signedIn := s.forVisitor(r)
		switch {
		case post && (!scripted || site != "" && site != "same-origin"):
			httpguard.Refuse(w, http.StatusForbidden, fault.New(fault.Unauthorized, "only the dashboard's own pages may send this").
				Remedy("Turn JavaScript on for this site."))
		case !route.Public && !signedIn:
			s.askToSignIn(w, r, scripted)
		case post && !route.Public && route.Path != "/preview" && s.engine.ReadOnly:
			answer(w, outcome{}, s.engine.RefuseReadOnly())
		case post:
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
			if err := r.ParseForm(); err != nil {
				refuse(w, fault.New(fault.Invalid, "the form cannot be read: %w", err).Remedy("Keep a task below 1 MiB."))
				return
			}
			fallthrough
		default:
			route.handle(s, w, r)
		}
	}
}

func (s *server) asset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	data, err := files.ReadFile("assets/" + name)
	if err != nil {
		s.unknown(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}

func refuse(w http.ResponseWriter, err error) { httpguard.Refuse(w, statusOf(err), err) }

func statusOf(err error) int {
	switch fault.From(err).Code {
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Unauthorized:
		return http.StatusUnauthorized
	case fault.ReadOnly, fault.Protected:
		return http.StatusForbidden
	case fault.Conflict, fault.Claimed, fault.GitBusy:
		return http.StatusConflict
	case fault.Internal, fault.NoRepository:
		return http.StatusInternalServerError
	default:
		return http.StatusUnprocessableEntity
	}
}
