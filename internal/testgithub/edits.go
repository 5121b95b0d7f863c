package testgithub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// CountVersions makes issues have a content_version, and refuses a write that names an old one. That is Gitea's from 1.26, not GitHub's.
func (s *Site) CountVersions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versioned = true
}

// setBody keeps the wordings that a post has had.
func (p *post) setBody(body string) {
	if p.Body, p.wordings = &body, append(p.wordings, body); body == "" {
		p.Body = nil
	}
}

// graphQL answers the one query for a post's two latest wordings.
func (s *Site) graphQL(c call) (int, any) {
	var request struct {
		Query     string
		Variables struct{ ID string }
	}
	if json.NewDecoder(c.Body).Decode(&request) != nil || !strings.Contains(request.Query, "userContentEdits(first: 2)") {
		return refuse(http.StatusBadRequest)
	}
	type edit struct {
		Diff string `json:"diff"`
	}
	var answer struct {
		Data struct {
			Node struct {
				Edits struct {
					Nodes []edit `json:"nodes"`
				} `json:"userContentEdits"`
			} `json:"node"`
		} `json:"data"`
	}
	for _, i := range s.issues {
		posts := []post{i.post}
		for _, made := range i.comments {
			posts = append(posts, made.post)
		}
		for _, p := range posts {
			if last := len(p.wordings) - 1; p.NodeID == request.Variables.ID && last > 0 {
				answer.Data.Node.Edits.Nodes = []edit{{p.wordings[last]}, {p.wordings[last-1]}}
			}
		}
	}
	return http.StatusOK, answer
}

// changeLabels adds some, or removes one.
func (s *Site) changeLabels(c call) (int, any) {
	i := c.issue
	if !c.canPush() {
		return refuse(http.StatusForbidden)
	}
	find := func(name string) int {
		return slices.IndexFunc(i.Labels, func(l label) bool { return strings.EqualFold(l.Name, name) })
	}
	if c.Method == http.MethodDelete {
		at := find(c.PathValue("label"))
		if at < 0 {
			return refuse(http.StatusNotFound)
		}
		i.Labels, i.Updated = slices.Delete(i.Labels, at, at+1), s.now
		return http.StatusOK, i.Labels
	}
	f, wrong := readForm(c)
	if wrong != nil {
		return invalid(*wrong)
	}
	for _, name := range *cmp.Or(f.Labels, &[]string{}) {
		if find(name) < 0 {
			i.Labels, i.Updated = append(i.Labels, label{name}), s.now
		}
	}
	return http.StatusOK, i.Labels
}

// assign replaces an issue's assignees, with an event for each who comes or goes.
func (s *Site) assign(c call, i *issue, logins []string) {
	now := []user{}
	for _, login := range logins {
		now = append(now, account(login))
	}
	for _, who := range slices.Concat(i.Assignees, now) {
		if was, is := slices.Contains(i.Assignees, who), slices.Contains(now, who); was != is {
			kind := map[bool]string{true: "assigned", false: "unassigned"}[is]
			i.events = append(i.events, event{ID: s.newID(), Event: kind, Actor: c.user, Assignee: &who})
		}
	}
	i.Assignees = now
}
