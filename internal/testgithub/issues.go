package testgithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

type post struct {
	ID      int64     `json:"id"`
	URL     string    `json:"html_url"`
	Body    *string   `json:"body"`
	User    user      `json:"user"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	NodeID  string    `json:"node_id"`

	wordings []string
}

type label struct {
	Name string `json:"name"`
}

type issue struct {
	post
	Number      int       `json:"number"`
	Title       string    `json:"title"`
	State       string    `json:"state"`
	StateReason *string   `json:"state_reason"`
	Labels      []label   `json:"labels"`
	Assignees   []user    `json:"assignees"`
	Comments    int       `json:"comments"`
	PullRequest *struct{} `json:"pull_request,omitempty"`
	Version     *int      `json:"content_version,omitempty"`

	comments []*comment
	events   []event
	removed  int
}

type comment struct {
	post
	IssueURL string `json:"issue_url"`
}

type event struct {
	ID       int64   `json:"id"`
	Event    string  `json:"event"`
	Actor    user    `json:"actor"`
	Rename   *rename `json:"rename,omitempty"`
	Assignee *user   `json:"assignee,omitempty"`
}

type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// form is the body of any request that writes.
type form struct {
	Title       *string   `json:"title"`
	Body        *string   `json:"body"`
	State       string    `json:"state"`
	StateReason *string   `json:"state_reason"`
	Labels      *[]string `json:"labels"`
	Assignees   *[]string `json:"assignees"`
	Version     *int      `json:"content_version"`
}

// readForm gives what is wrong with a request, if anything.
func readForm(c call) (f form, wrong *detail) {
	if json.NewDecoder(c.Body).Decode(&f) != nil {
		return f, &detail{Field: "data", Code: "invalid"}
	}
	tooLong := func(field string, text *string, most int) {
		if text != nil && utf8.RuneCountInString(*text) > most {
			wrong = &detail{Field: field, Code: "custom", Message: fmt.Sprintf("%s is too long (maximum is %d characters)", field, most)}
		}
	}
	tooLong("title", f.Title, 256)
	tooLong("body", f.Body, 65536)
	for _, name := range *cmp.Or(f.Labels, &[]string{}) {
		tooLong("name", &name, 50)
	}
	for _, login := range *cmp.Or(f.Assignees, &[]string{}) {
		if !slices.Contains(assignable, account(login)) {
			wrong = &detail{Field: "assignees", Code: "invalid"}
		}
	}
	return f, wrong
}

func (s *Site) newID() int64 {
	s.lastID++
	return 3_000_000_000 + s.lastID
}

func (s *Site) listIssues(c call) (int, any) {
	query := c.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("since"))
	var listed []*issue
	for _, i := range slices.Backward(s.issues) {
		lacks := func(name string) bool {
			return name != "" && !slices.ContainsFunc(i.Labels, func(l label) bool { return strings.EqualFold(l.Name, name) })
		}
		state := cmp.Or(query.Get("state"), "open")
		if i.removed == 0 && (state == "all" || state == i.State) && !i.Updated.Before(since) && !slices.ContainsFunc(strings.Split(query.Get("labels"), ","), lacks) {
			listed = append(listed, i)
		}
	}
	return page(s, c, listed)
}

// createIssue also opens a pull request, which is an issue too.
func (s *Site) createIssue(c call) (int, any) {
	f, wrong := readForm(c)
	if f.Title == nil {
		wrong = &detail{Field: "title", Code: "missing_field"}
	}
	if wrong != nil {
		return invalid(*wrong)
	}
	i := &issue{Number: len(s.issues) + 1, Title: *f.Title, State: "open", Labels: []label{}, Assignees: []user{}}
	i.post = post{ID: s.newID(), URL: fmt.Sprintf("%s/issues/%d", s.home(), i.Number), User: c.user, Created: s.now}
	i.NodeID = fmt.Sprint("I_", i.ID)
	if strings.HasSuffix(c.URL.Path, "/pulls") {
		i.PullRequest = &struct{}{}
	}
	f.State, s.issues = "", append(s.issues, i)
	s.apply(c, i, f)
	return http.StatusCreated, i
}

func (s *Site) editIssue(c call) (int, any) {
	f, wrong := readForm(c)
	switch {
	case !c.canPush() && c.user != c.issue.User:
		return refuse(http.StatusForbidden)
	case wrong != nil:
		return invalid(*wrong)
	case s.versioned && f.Version != nil && *f.Version != len(c.issue.wordings):
		return refuse(http.StatusConflict)
	}
	s.apply(c, c.issue, f)
	return http.StatusOK, c.issue
}

// apply drops labels and assignees in silence for a user who cannot push.
func (s *Site) apply(c call, i *issue, f form) {
	if i.Updated = s.now; f.Title != nil && *f.Title != i.Title {
		i.events = append(i.events, event{ID: s.newID(), Event: "renamed", Actor: c.user, Rename: &rename{i.Title, *f.Title}})
		i.Title = *f.Title
	}
	if f.Body != nil {
		i.setBody(*f.Body)
	}
	if s.versioned {
		i.Version = new(len(i.wordings))
	}
	if f.State != "" && f.State != i.State {
		kind := map[string]string{"closed": "closed", "open": "reopened"}[f.State]
		i.State, i.StateReason, i.events = f.State, f.StateReason, append(i.events, event{ID: s.newID(), Event: kind, Actor: c.user})
	}
	if f.Labels != nil && c.canPush() {
		i.Labels = []label{}
		for _, name := range *f.Labels {
			i.Labels = append(i.Labels, label{name})
		}
	}
	if f.Assignees != nil && c.canPush() {
		s.assign(c, i, *f.Assignees)
	}
}

func (s *Site) createComment(c call) (int, any) {
	f, wrong := readForm(c)
	if wrong != nil {
		return invalid(*wrong)
	}
	id := s.newID()
	made := &comment{
		post:     post{ID: id, URL: fmt.Sprintf("%s#issuecomment-%d", c.issue.URL, id), NodeID: fmt.Sprint("IC_", id), User: c.user, Created: s.now, Updated: s.now},
		IssueURL: fmt.Sprintf("%s/api/v3/repos/owner/%s/issues/%d", s.URL, s.name, c.issue.Number),
	}
	made.setBody(*cmp.Or(f.Body, new("")))
	c.issue.comments, c.issue.Comments, c.issue.Updated = append(c.issue.comments, made), c.issue.Comments+1, s.now
	return http.StatusCreated, made
}

func (s *Site) listComments(c call) (int, any) {
	since, _ := time.Parse(time.RFC3339, c.URL.Query().Get("since"))
	var all []*comment
	for _, i := range s.issues {
		if i.removed == 0 {
			all = append(all, i.comments...)
		}
	}
	all = slices.DeleteFunc(all, func(made *comment) bool { return made.Updated.Before(since) })
	slices.SortFunc(all, func(a, b *comment) int { return cmp.Compare(a.ID, b.ID) })
	return page(s, c, all)
}

// changeComment edits or deletes.
func (s *Site) changeComment(c call) (int, any) {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	for _, i := range s.issues {
		switch at := slices.IndexFunc(i.comments, func(made *comment) bool { return made.ID == id }); {
		case at < 0:
		case !c.canPush() && c.user != i.comments[at].User:
			return refuse(http.StatusForbidden)
		case c.Method == http.MethodDelete:
			i.comments, i.Comments = slices.Delete(i.comments, at, at+1), i.Comments-1
			return http.StatusNoContent, nil
		default:
			f, wrong := readForm(c)
			if wrong != nil {
				return invalid(*wrong)
			}
			i.comments[at].setBody(*cmp.Or(f.Body, new("")))
			i.comments[at].Updated = s.now
			return http.StatusOK, i.comments[at]
		}
	}
	return refuse(http.StatusNotFound)
}
