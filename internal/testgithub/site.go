// Package testgithub is a stand-in on loopback for the parts of GitHub's REST API that concern issues.
// It follows the API's reference, at the addresses of GitHub Enterprise Server. It has one repository, owner/shop.
//
// Only tests import it.
package testgithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// roles gives each account's permission on the repository. Anyone else can only read, and a login is its own token.
var roles = map[string]string{"owner": "admin", "dev": "write", "triager": "read", "ci[bot]": "write"}

// Site is a running stand-in, which stops when the test ends.
type Site struct {
	URL string

	mu        sync.Mutex
	name      string
	now       time.Time
	lastID    int64
	versioned bool
	issues    []*issue
	requests  []string
	hook      func(http.ResponseWriter, *http.Request, http.Handler)
}

// Start runs a site with no issues.
func Start(t testing.TB) *Site {
	s := &Site{name: "shop", now: time.Now().UTC().Truncate(time.Second)}
	api := s.routes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-GitHub-Request-Id", "0")
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		hook := s.hook
		s.mu.Unlock()
		if hook == nil {
			api.ServeHTTP(w, r)
		} else {
			hook(w, r, api)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Intercept puts a function in front of the API, to delay, refuse or cut off requests. Nil takes it away.
func (s *Site) Intercept(hook func(w http.ResponseWriter, r *http.Request, api http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Requests gives those that have come since it was last called, each as METHOD PATH.
func (s *Site) Requests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

// Rename gives the repository another name. The old one then redirects.
func (s *Site) Rename(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.name = name
}

// Remove makes an issue answer with a status: 410 once it is deleted, or 301 once it is transferred.
func (s *Site) Remove(number, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues[number-1].removed = status
}

// call is one request by one user. Its handler gives a status and a value to encode.
type call struct {
	*http.Request
	header http.Header
	user   user
	issue  *issue
}

func (c call) canPush() bool { return roles[c.user.Login] == "admin" || roles[c.user.Login] == "write" }

type problem struct {
	Message string   `json:"message"`
	Errors  []detail `json:"errors,omitempty"`
}

type detail struct {
	Field   string `json:"field"`
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

func refuse(status int) (int, any) { return status, problem{Message: http.StatusText(status)} }

func invalid(d detail) (int, any) {
	return http.StatusUnprocessableEntity, problem{Message: "Validation Failed", Errors: []detail{d}}
}

func (s *Site) routes() http.Handler {
	const repository = "/api/v3/repos/owner/{name}"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(call) (int, any){
		"GET /api/v3/meta": func(call) (int, any) { return http.StatusOK, struct{}{} },
		"GET /api/v3/user": s.self, "GET /api/v3/repositories/1": s.repository, "GET " + repository: s.repository,

		"GET " + repository + "/assignees":                         s.assignees,
		"GET " + repository + "/collaborators/{login}/permission":  s.permission,
		"GET " + repository + "/issues":                            s.listIssues,
		"POST " + repository + "/issues":                           s.createIssue,
		"POST " + repository + "/pulls":                            s.createIssue,
		"GET " + repository + "/issues/{number}":                   func(c call) (int, any) { return http.StatusOK, c.issue },
		"PATCH " + repository + "/issues/{number}":                 s.editIssue,
		"GET " + repository + "/issues/{number}/events":            func(c call) (int, any) { return page(s, c, c.issue.events) },
		"GET " + repository + "/issues/{number}/comments":          func(c call) (int, any) { return page(s, c, c.issue.comments) },
		"POST " + repository + "/issues/{number}/comments":         s.createComment,
		"GET " + repository + "/issues/comments":                   s.listComments,
		"PATCH " + repository + "/issues/comments/{id}":            s.changeComment,
		"DELETE " + repository + "/issues/comments/{id}":           s.changeComment,
		"POST " + repository + "/issues/{number}/labels":           s.changeLabels,
		"DELETE " + repository + "/issues/{number}/labels/{label}": s.changeLabels,
		"POST /api/graphql":                                        s.graphQL,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			status, answer := s.dispatch(call{Request: r, header: w.Header()}, handle)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer) // The client may have gone.
		})
	}
	return mux
}

func (s *Site) dispatch(c call, handle func(call) (int, any)) (int, any) {
	login, bearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	if !bearer {
		_, login, _ = c.BasicAuth()
	}
	if login == "expired" || login == "" && c.Method != http.MethodGet {
		return http.StatusUnauthorized, problem{Message: "Bad credentials"}
	}
	if c.user = account(login); c.Method != http.MethodGet {
		s.now = s.now.Add(time.Second)
	}
	if name := c.PathValue("name"); name == "shop" && s.name != name {
		c.header.Set("Location", s.URL+"/api/v3/repositories/1")
		return refuse(http.StatusMovedPermanently)
	} else if name != "" && name != s.name {
		return refuse(http.StatusNotFound)
	}
	if text := c.PathValue("number"); text != "" {
		number, _ := strconv.Atoi(text)
		if number < 1 || number > len(s.issues) {
			return refuse(http.StatusNotFound)
		}
		if c.issue = s.issues[number-1]; c.issue.removed != 0 {
			c.header.Set("Location", s.URL+"/api/v3/repositories/2/issues/1")
			return refuse(c.issue.removed)
		}
	}
	return handle(c)
}

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func account(login string) user {
	if strings.HasSuffix(login, "[bot]") {
		return user{login, "Bot"}
	}
	return user{login, "User"}
}

func (s *Site) self(c call) (int, any) {
	if c.user.Type == "Bot" {
		return http.StatusForbidden, problem{Message: "Resource not accessible by integration"}
	}
	return http.StatusOK, c.user
}

func (s *Site) home() string { return s.URL + "/owner/" + s.name }

func (s *Site) repository(call) (int, any) {
	return http.StatusOK, struct {
		ID        int    `json:"id"`
		FullName  string `json:"full_name"`
		URL       string `json:"html_url"`
		Created   string `json:"created_at"`
		HasIssues bool   `json:"has_issues"`
	}{1, "owner/" + s.name, s.home(), "2020-01-02T03:04:05Z", true}
}

var assignable = []user{account("dev"), account("owner"), account("triager")}

func (s *Site) assignees(c call) (int, any) { return page(s, c, assignable) }

func (s *Site) permission(c call) (int, any) {
	if !c.canPush() {
		return http.StatusForbidden, problem{Message: "Must have push access to view collaborator permission."}
	}
	answer := struct {
		Permission string `json:"permission"`
	}{"read"} // as everyone has on a public repository
	if login := c.PathValue("login"); slices.Contains(assignable, account(login)) {
		answer.Permission = roles[login]
	}
	return http.StatusOK, answer
}

// page gives 30 items, or up to 100 on request. Its links name the repository by number, as GitHub's do.
func page[T any](s *Site, c call, items []T) (int, any) {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	if size, number = min(size, 100), max(number, 1); size < 1 {
		size = 30
	}
	if last := (len(items) + size - 1) / size; number < last {
		link := func(to int, relation string) string {
			query.Set("page", strconv.Itoa(to))
			_, rest, _ := strings.Cut(c.URL.Path, "/owner/"+s.name)
			return fmt.Sprintf(`<%s/api/v3/repositories/1%s?%s>; rel="%s"`, s.URL, rest, query.Encode(), relation)
		}
		c.header.Set("Link", link(number+1, "next")+", "+link(last, "last"))
	}
	return http.StatusOK, append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}
