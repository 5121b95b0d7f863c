package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// User is an account on a site.
type User struct {
	Login string `json:"login"`
	// Type is "Bot" for an app on GitHub.
	Type string `json:"type"`
}

// Post is what an issue and a comment have in common.
type Post struct {
	URL     string    `json:"html_url"`
	Body    string    `json:"body"`
	User    User      `json:"user"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	// NodeID names the post in GitHub's GraphQL.
	NodeID string `json:"node_id"`
	// OriginalAuthor is set on what Gitea has copied from another site. User did not write that.
	OriginalAuthor string `json:"original_author"`
}

// Author names whoever wrote the post.
func (p Post) Author() string { return cmp.Or(p.OriginalAuthor, p.User.Login, "ghost") }

// Label is a label of a repository, or of its organisation.
type Label struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Issue is an issue, as both APIs give it.
type Issue struct {
	Post
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	// StateReason is GitHub's.
	StateReason string    `json:"state_reason"`
	Labels      []Label   `json:"labels"`
	Assignees   []User    `json:"assignees"`
	Comments    int       `json:"comments"`
	PullRequest *struct{} `json:"pull_request"`
	// ContentVersion counts the edits of the body, on Gitea from 1.26.
	ContentVersion *int `json:"content_version"`
}

// Closed reports whether the issue is closed, for any reason.
func (i Issue) Closed() bool { return i.State == "closed" }

// Abandoned reports whether the issue was closed without being done. Gitea does not say.
func (i Issue) Abandoned() bool {
	return i.StateReason == "not_planned" || i.StateReason == "duplicate"
}

// Comment is a comment on an issue.
type Comment struct {
	Post
	ID       int64  `json:"id"`
	IssueURL string `json:"issue_url"`
}

// Filter chooses issues. Its zero value chooses all.
type Filter struct {
	// Labels chooses the issues that have any of them.
	Labels []string
	Open   bool
	// Since leaves out those that last changed before a time.
	Since time.Time
}

// Matches is the filter's rule for labels and state.
func (f Filter) Matches(issue Issue) bool {
	wanted := func(has Label) bool {
		return slices.ContainsFunc(f.Labels, func(name string) bool { return strings.EqualFold(name, has.Name) })
	}
	return (len(f.Labels) == 0 || slices.ContainsFunc(issue.Labels, wanted)) && (!f.Open || !issue.Closed())
}

// Issues lists issues by number, without pull requests.
func (s *Site) Issues(ctx context.Context, f Filter) ([]Issue, error) {
	query := url.Values{"state": {"all"}}
	if f.Open {
		query.Set("state", "open")
	}
	// The sites take several labels to mean all of them, and Gitea passes over one that it does not know.
	if len(f.Labels) == 1 && !strings.Contains(f.Labels[0], ",") {
		query.Set("labels", f.Labels[0])
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339))
	}
	if s.Kind == Gitea {
		query.Set("type", "issues")
	}
	issues, err := list[Issue](ctx, &s.client, "issues", s.path+"/issues", query)
	issues = slices.DeleteFunc(issues, func(i Issue) bool { return i.PullRequest != nil || !f.Matches(i) })
	slices.SortStableFunc(issues, func(a, b Issue) int { return a.Number - b.Number })
	// The newest come first, so an issue that is opened meanwhile makes another appear twice.
	return slices.CompactFunc(issues, func(a, b Issue) bool { return a.Number == b.Number }), err
}

// Gone is the error for a number that has no issue. It ends a sentence about that number.
type Gone string

func (g Gone) Error() string { return string(g) }

// The ways in which an issue can be gone.
const (
	Deleted    Gone = "was deleted"
	Moved      Gone = "was moved to another repository"
	Missing    Gone = "was deleted, or cannot be seen"
	NotAnIssue Gone = "is a pull request"
)

// GoneIn gives the Gone in an error, or "".
func GoneIn(err error) Gone {
	gone, _ := errors.AsType[Gone](err)
	return gone
}

func (s *Site) issuePath(number int) string { return fmt.Sprintf("%s/issues/%d", s.path, number) }

// Issue reads one issue. The error may be a Gone.
func (s *Site) Issue(ctx context.Context, number int) (issue Issue, err error) {
	switch err = s.get(ctx, s.issuePath(number), &issue); {
	case hasStatus(err, http.StatusGone):
		err = Deleted
	case hasStatus(err, http.StatusMovedPermanently):
		err = Moved
	case hasStatus(err, http.StatusNotFound):
		err = Missing
	case issue.PullRequest != nil:
		err = NotAnIssue
	}
	return issue, err
}

// Comments lists one issue's comments, the oldest first.
func (s *Site) Comments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := list[Comment](ctx, &s.client, "", s.issuePath(number)+"/comments", nil)
	return inOrder(comments), err
}

func inOrder(comments []Comment) []Comment {
	slices.SortStableFunc(comments, func(a, b Comment) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(comments, func(a, b Comment) bool { return a.ID == b.ID })
}

// CommentsOn gives the comments on several issues, by number.
func (s *Site) CommentsOn(ctx context.Context, issues []Issue) (map[int][]Comment, error) {
	// Beyond this many issues, reading all the repository's comments usually takes fewer requests.
	const fewIssues = 50
	issues = slices.DeleteFunc(slices.Clone(issues), func(i Issue) bool { return i.Comments == 0 })
	byNumber := map[int][]Comment{}
	if len(issues) > fewIssues {
		oldest := slices.MinFunc(issues, func(a, b Issue) int { return a.Created.Compare(b.Created) }).Created
		since := url.Values{"since": {oldest.Add(-time.Second).UTC().Format(time.RFC3339)}}
		all, err := list[Comment](ctx, &s.client, "comments", s.path+"/issues/comments", since)
		if err != nil {
			return nil, err
		}
		for _, comment := range inOrder(all) {
			number, _ := strconv.Atoi(path.Base(comment.IssueURL))
			byNumber[number] = append(byNumber[number], comment)
		}
	}
	for i, issue := range issues {
		if len(byNumber[issue.Number]) >= issue.Comments {
			continue
		}
		s.progress("comments", i, len(issues))
		comments, err := s.Comments(ctx, issue.Number)
		if err != nil && !hasStatus(err, http.StatusNotFound, http.StatusGone) {
			return nil, err
		}
		byNumber[issue.Number] = comments
	}
	return byNumber, nil
}
