package web

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"gittasks/internal/auth"
	"gittasks/internal/fault"
	"gittasks/internal/httpguard"
	"gittasks/internal/ops/agents"
)

// sessions is the ways to sign in, and who has.
type sessions struct {
	gate              agents.Gate
	store             *auth.Sessions
	readOnly, forTeam bool
	failures          httpguard.Failures

	mu sync.Mutex
	// token is the hash of the sign-in link's, so that the time which a
	// comparison takes says nothing of it. It is zero once used.
	token [sha256.Size]byte
}

func (s *sessions) newToken() string {
	token := rand.Text()
	s.token = sha256.Sum256([]byte(token))
	return token
}

func (s *sessions) isToken(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sha256.Sum256([]byte(token)) == s.token
}

func (s *sessions) spendToken(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	good := sha256.Sum256([]byte(token)) == s.token
	if good {
		s.token = [sha256.Size]byte{}
	}
	return good
}

// asksName is false where nothing can be changed, since no name is then recorded.
func (s *sessions) asksName() bool { return !s.readOnly }

// cookieName holds the port, since a browser sends one host's cookies to all its ports.
func cookieName(r *http.Request) string {
	return strings.TrimSuffix("git_tasks_"+(&url.URL{Host: r.Host}).Port(), "_")
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// presented is the secret in the request's cookie, or "".
func presented(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// begin signs the browser in, in place of any session that it had.
func (s *sessions) begin(w http.ResponseWriter, r *http.Request, person auth.Person) error {
	if err := s.store.End(presented(r)); err != nil {
		return err
	}
	secret, err := s.store.Begin(auth.Session{Person: person, ReadOnly: s.readOnly}, time.Now())
	if err == nil {
		setCookie(w, r, secret, auth.SessionLife)
	}
	return err
}

// forVisitor gives a server that acts in the name of whoever sent the request, and reports whether they may come in.
func (s *server) forVisitor(r *http.Request) (_ *server, signedIn bool) {
	if s.noAuth {
		return s, true
	}
	session, found := s.sessions.store.Find(presented(r), time.Now())
	if !found || session.ReadOnly && !s.sessions.readOnly {
		return s, false
	}
	theirs := *s
	theirs.engine.Caller.Name, theirs.engine.Caller.Email = session.Name, session.Email
	return &theirs, true
}

func (s *server) askToSignIn(w http.ResponseWriter, r *http.Request, scripted bool) {
	if scripted {
		refuse(w, fault.New(fault.Unauthorized, "you are signed out").Remedy("Sign in from another tab. What you have typed here is kept."))
		return
	}
	http.Redirect(w, r, link("/login", "next", r.URL.RequestURI()), http.StatusSeeOther)
}

// nextPage is where to go after signing in, which is never another site.
func nextPage(r *http.Request) string {
	next, err := url.ParseRequestURI(r.FormValue("next"))
	if err != nil || !strings.HasPrefix(next.Path, "/") || strings.HasPrefix(next.Path, "//") {
		return "/"
	}
	return next.RequestURI()
}

type loginView struct {
	Next string
	// Token is the sign-in link's, if it is good. It stands in for the password.
	Token                            string
	HasPassword, SpentLink, AsksName bool
}

// loginPage also takes the one-time link, whose token is too long to guess and so needs no rate limit.
func (s *server) loginPage(w http.ResponseWriter, r *http.Request) {
	token, view := r.FormValue("token"), loginView{Next: nextPage(r), AsksName: s.sessions.asksName()}
	password, err := s.sessions.gate.PasswordSet()
	_, signedIn := s.forVisitor(r)
	switch {
	case err != nil || r.Method != http.MethodGet:
	case signedIn: // The link stays good for another browser.
	case s.sessions.forTeam && s.sessions.isToken(token):
		// The form asks for a name, and its Origin shows TLS even if the proxy does not mention it.
		view.Token = token
	case s.sessions.spendToken(token):
		signedIn, err = true, s.sessions.begin(w, r, auth.Person{})
	}
	view.HasPassword, view.SpentLink = !password.IsZero(), token != view.Token
	switch p := s.newPage("login", r); {
	case err != nil:
		fail(w, p, err)
	case signedIn:
		http.Redirect(w, r, view.Next, http.StatusSeeOther)
	default:
		p.Title, p.Data = "Sign in", view
		render(w, http.StatusOK, "login", p)
	}
}

func (s *server) login(w http.ResponseWriter, r *http.Request) {
	succeeded, allowed := s.sessions.failures.Attempt(r)
	if !allowed {
		w.Header().Set("Retry-After", fmt.Sprint(httpguard.RetryAfter.Seconds()))
		httpguard.Refuse(w, http.StatusTooManyRequests, fault.New(fault.Unauthorized, "too many failed attempts").Remedy("Wait a few seconds."))
		return
	}
	answer(w, outcome{Location: nextPage(r)}, s.sessions.signIn(w, r, succeeded))
}

// signIn looks at the name only after the password or the link, so that a stranger learns
// no agent's name. The link is spent last, so that a slip in the name does not waste it.
func (s *sessions) signIn(w http.ResponseWriter, r *http.Request, proved func()) (err error) {
	token := r.PostFormValue("token")
	spent := fault.New(fault.Unauthorized, "that link has been used, or is from an earlier run of the server").Remedy("Reload this page to see how else to sign in.")
	if token == "" {
		err = s.gate.CheckPassword(r.PostFormValue("password"))
	} else if !s.isToken(token) {
		err = spent
	}
	if err != nil {
		return err
	}
	proved()
	var person auth.Person
	if s.asksName() {
		if person, err = s.personIn(r); err != nil {
			return err
		}
	}
	if token != "" && !s.spendToken(token) {
		return spent
	}
	return s.begin(w, r, person)
}

func (s *sessions) personIn(r *http.Request) (auth.Person, error) {
	return s.store.NewPerson(r.PostFormValue("name"), r.PostFormValue("email"))
}

// logout also answers someone who is signed out already, since they have what they asked for.
func (s *server) logout(w http.ResponseWriter, r *http.Request) {
	err := s.sessions.store.End(presented(r))
	if err == nil {
		setCookie(w, r, "", -time.Second)
	}
	answer(w, outcome{Location: "/login"}, err)
}

func (s *server) rename(w http.ResponseWriter, r *http.Request) {
	person, err := s.sessions.personIn(r)
	if err == nil {
		err = s.sessions.store.Rename(presented(r), person, time.Now())
	}
	answer(w, outcome{Message: "Your changes are now made as " + person.Name + "."}, err)
}

func (s *server) setPassword(w http.ResponseWriter, r *http.Request) {
	password := r.PostFormValue("password")
	if password != r.PostFormValue("again") {
		refuse(w, fault.New(fault.Invalid, "the two passwords differ").On("again").Remedy("Type the same one in both fields."))
		return
	}
	_, err := agents.SetPassword(r.Context(), s.engine, password)
	if err == nil && !s.noAuth {
		err = s.sessions.begin(w, r, auth.Person{Name: s.engine.Caller.Name, Email: s.engine.Caller.Email})
	}
	answer(w, outcome{Message: "Set the password. Everybody else is signed out."}, err)
}
