package site

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
)

// event is an entry of an issue's history. Neither API has edits of the body in it.
type event struct {
	ID       int64 `json:"id"`
	Assignee User  `json:"assignee"`
	// These are GitHub's.
	Event  string `json:"event"`
	Actor  User   `json:"actor"`
	Rename struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"rename"`
	// These are Gitea's.
	Type       string `json:"type"`
	User       User   `json:"user"`
	OldTitle   string `json:"old_title"`
	NewTitle   string `json:"new_title"`
	Unassigned bool   `json:"removed_assignee"`
}

func (s *Site) events(ctx context.Context, number int) (events []event, err error) {
	if s.Kind == GitHub {
		return list[event](ctx, &s.client, "", s.issuePath(number)+"/events", nil)
	}
	err = s.get(ctx, s.issuePath(number)+"/timeline", &events) // Gitea gives the whole history when it is asked for no page.
	return events, err
}

// Actors says who gave an issue its present title and state. A login is "" where the site does not tell.
type Actors struct {
	Title, State User
	// StateEvent differs each time that the issue is closed or reopened.
	StateEvent int64
}

// Actors reads an issue's history.
func (s *Site) Actors(ctx context.Context, issue Issue) (actors Actors, err error) {
	events, err := s.events(ctx, issue.Number)
	for _, e := range events {
		// An event counts only if it led to what the issue says now.
		switch kind, actor := cmp.Or(e.Event, e.Type), cmp.Or(e.Actor, e.User); kind {
		case "renamed", "change_title":
			if actors.Title = (User{}); cmp.Or(e.Rename.To, e.NewTitle) == issue.Title {
				actors.Title = actor
			}
		case "closed", "close", "reopened", "reopen":
			if actors.State, actors.StateEvent = (User{}), e.ID; strings.HasPrefix(kind, "close") == issue.Closed() {
				actors.State = actor
			}
		}
	}
	return actors, err
}

// LastEvent marks how far an issue's history has come.
func (s *Site) LastEvent(ctx context.Context, number int) (id int64, err error) {
	events, err := s.events(ctx, number)
	for _, e := range events {
		id = max(id, e.ID)
	}
	return id, err
}

// Overwritten finds the title and the assignees that someone gave an issue after it was
// read, and that our change then replaced. It gives the edit that would bring them back.
// For assignees it needs the LastEvent from before the issue was read.
func (s *Site) Overwritten(ctx context.Context, read, changed Issue, ours Edit, lastEvent int64) (theirs Edit, err error) {
	if ours.Title == nil && ours.Assignees == nil {
		return theirs, nil
	}
	events, err := s.events(ctx, read.Number)
	assigned := map[User]bool{} // what someone made of each, where our change has undone that
	for _, e := range events {
		switch kind := cmp.Or(e.Event, e.Type); {
		case e.ID <= lastEvent:
		case kind == "renamed" || kind == "change_title":
			from, to := cmp.Or(e.Rename.From, e.OldTitle), cmp.Or(e.Rename.To, e.NewTitle)
			if theirs.Title = nil; ours.Title != nil && to == changed.Title && to != read.Title && from != read.Title {
				theirs.Title = &from
			}
		case ours.Assignees != nil && (kind == "assigned" || kind == "unassigned" || kind == "assignees"):
			is, was := kind != "unassigned" && !e.Unassigned, slices.Contains(read.Assignees, e.Assignee)
			if was == slices.Contains(changed.Assignees, e.Assignee) && is != was {
				assigned[e.Assignee] = is
			}
		}
	}
	if len(assigned) > 0 {
		logins := []string{}
		for _, user := range changed.Assignees {
			if _, undone := assigned[user]; !undone {
				logins = append(logins, user.Login)
			}
		}
		for user, is := range assigned {
			if is {
				logins = append(logins, user.Login)
			}
		}
		theirs.Assignees = &logins
	}
	return theirs, err
}

// ReplacedAnEdit reports whether the text that we have just written followed another than the one that was read.
// Only GitHub tells, through GraphQL, where each diff is a whole wording and the latest comes first.
func (s *Site) ReplacedAnEdit(ctx context.Context, read Post, written string) bool {
	if s.Kind != GitHub {
		return false
	}
	var request struct {
		Query     string `json:"query"`
		Variables struct {
			ID string `json:"id"`
		} `json:"variables"`
	}
	request.Query = `query($id: ID!) { node(id: $id) { ... on Comment { userContentEdits(first: 2) { nodes { diff } } } } }`
	request.Variables.ID = read.NodeID
	var answer struct {
		Data struct {
			Node struct {
				UserContentEdits struct{ Nodes []struct{ Diff string } }
			}
		}
	}
	graphQL := s.client
	graphQL.api = strings.TrimSuffix(s.api, "/v3")
	_, _ = graphQL.call(ctx, http.MethodPost, "/graphql", request, &answer) // The write is made, and a site that does not answer has nothing to add.
	same := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	edits := answer.Data.Node.UserContentEdits.Nodes
	return len(edits) == 2 && same(edits[0].Diff, written) && !same(edits[1].Diff, read.Body)
}
