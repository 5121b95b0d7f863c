package source

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gittasks/internal/engine"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// isIssue reports whether an object is an issue or a pull request, from GitHub's or Gitea's API or from gh.
func isIssue(v loose.Value) bool {
	_, number := issueAddress(issueURL(v))
	return !v.Has("status") && (number != "" && (v.Has("title") || v.Has("state")) || v.Has("title") && v.Get("number").Kind == loose.Literal && (v.Has("state") || v.Has("body") || v.Has("labels") || v.Has("closed")))
}

// issueURL is the address of the page. The API's url is its own, and gh's is the page's.
func issueURL(v loose.Value) string {
	return loose.OneLine(cmp.Or(v.Get("html_url").Text, v.Get("url").Text))
}

var issuePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^https?://(?:api\.)?([^/]+(?:/[^/]+)*?)(?:/api/v\d)?(?:/repos)?(/[^/]+/[^/]+)/(?:issues|pulls?)/(\d+)$`)
})

// issueAddress gives "host/owner/name" and the number, from the address of an issue's page or of its API.
func issueAddress(url string) (repository, number string) {
	if m := issuePath().FindStringSubmatch(url); m != nil {
		return strings.ToLower(m[1] + m[2]), m[3]
	}
	return "", ""
}

func isPullRequest(v loose.Value) bool {
	return v.Get("pull_request").Kind == loose.Object || v.Has("head", "base") || v.Has("headRefName") || v.Has("isDraft") || v.Has("mergedAt") ||
		keyword(v.Get("state").Text) == "merged" || strings.HasSuffix(path.Dir(issueURL(v)), "/pull")
}

func (s *Source) readIssues(records []loose.Value) error {
	type identity struct{ repository, number string }
	var order []identity
	var others []string
	latest := map[identity]loose.Value{}
	updated := func(v loose.Value) time.Time {
		return parseTime(cmp.Or(v.Get("updated_at").Text, v.Get("updatedAt").Text))
	}
	for _, v := range records {
		repository, number := issueAddress(issueURL(v))
		key := identity{repository, cmp.Or(number, v.Get("number").Text)}
		earlier, repeated := latest[key]
		switch {
		case !isIssue(v):
			others = append(others, "what is not an issue")
		case isPullRequest(v):
			others = append(others, "pull requests")
		case !v.Get("state").Scalar() && !v.Get("closed").Scalar():
			return fault.New(fault.Invalid, "%s holds GitHub's issues, but does not say which are closed", s.Path).On("path").
				Remedy("gh issue list --state all --limit 10000 --json number,url,title,body,state,stateReason,labels,assignees,milestone,comments,createdAt")
		case repeated:
			if others = append(others, "repeats of an issue"); !updated(v).Before(updated(earlier)) {
				latest[key] = v
			}
		default:
			latest[key], order = v, append(order, key)
		}
	}
	s.LeftBehind = countKinds(others, "record")
	slices.SortFunc(order, func(a, b identity) int {
		return cmp.Or(strings.Compare(a.repository, b.repository), loose.ByNumber(a.number, b.number))
	})
	uncopied := 0
	for _, key := range order {
		it, r := &Item{Old: "#" + key.number}, loose.NewRecord(latest[key])
		it.ID, it.Aliases = s.freeID(key.repository, key.number), []string{it.Old}
		if count, err := strconv.Atoi(r.Peek("comments")); err == nil {
			uncopied += count
		}
		s.readIssue(it, r, key.repository)
		if it.origin.Number = key.number; key.repository != "" {
			it.origin.URL = issueURL(latest[key])
		}
		if err := s.finish(it, r); err != nil {
			return err
		}
		s.Items = append(s.Items, it)
	}
	if uncopied > 0 {
		s.LeftBehind = append(s.LeftBehind, engine.Count(uncopied, "comment")+", which the file only counts")
	}
	return nil
}

// namesOf gives the names in a list of labels or people, each of which may be an object.
func namesOf(values []loose.Value) (names []string) {
	for _, v := range values {
		if v.Has("nodes") {
			names = append(names, namesOf(v.Get("nodes").Items)...)
		}
		names = append(names, cmp.Or(v.Text, v.Get("login").Text, v.Get("name").Text, v.Get("title").Text))
	}
	return loose.Distinct(names)
}

var publishedMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<!-- git-tasks task (\S+) -->\s*$`) })

func (s *Source) readIssue(it *Item, r *loose.Record, repository string) {
	labels := namesOf(slices.Concat(r.List("labels"), r.List("type", "issueType"), r.List("milestone")))
	people := loose.Distinct(namesOf(slices.Concat(r.List("assignees"), r.List("assignee"))))
	author := namesOf(r.List("user", "author"))
	r.Keep("labels", loose.TextValues(labels))
	r.Keep("assignees", loose.TextValues(people))
	it.readShared(r)
	r.Members = append(r.Members, loose.TextValue("author", strings.Join(author, "")))

	body := task.CleanText(r.Prose("body"))
	if m := publishedMarker().FindStringSubmatch(body); m != nil {
		it.publishedAs, _ = url.QueryUnescape(m[1]) // an ID that cannot be read names no task
		body = task.CleanText(strings.TrimSuffix(body, m[0]))
	}
	it.setTitle(r.Line("title"), body)
	it.Spec, it.Status = body, task.Pending
	if entries := r.List("comments"); len(entries) > 0 && !entries[0].Scalar() {
		for _, c := range recordsOf(loose.Value{Kind: loose.Array, Items: entries}) {
			when := cmp.Or(parseTime(cmp.Or(c.Get("createdAt").Text, c.Get("created_at").Text)), it.Created)
			it.comment(when, strings.Join(namesOf([]loose.Value{c.Get("author"), c.Get("user")}), ""), c.Get("body").Text)
		}
	}

	link := func(v loose.Value) Link {
		there, number := issueAddress(cmp.Or(v.Text, issueURL(v)))
		number = cmp.Or(number, v.Get("number").Text)
		return Link{Old: "#" + number, ID: s.hash(cmp.Or(there, repository), number)}
	}
	for _, parent := range r.List("parent_issue_url", "parent") {
		it.ParentLink = link(parent)
	}
	for _, blocker := range recordsOf(loose.Value{Kind: loose.Array, Items: r.List("blockedBy")}) {
		it.Needs = append(it.Needs, link(blocker))
	}

	closed := keyword(r.Line("state")) == "closed"
	if r.Line("closed") == "true" || closed {
		it.Status = task.Completed
		if why := r.Line("state_reason", "stateReason"); keyword(why) == "notplanned" || keyword(why) == "duplicate" {
			it.Status, it.Reason = task.Cancelled, "Closed as "+strings.ToLower(strings.ReplaceAll(why, "_", " "))
		}
	}
	for _, summary := range r.List("issue_dependencies_summary") {
		if count, _ := strconv.Atoi(summary.Get("blocked_by").Text); count > 0 && len(it.Needs) == 0 {
			it.hold(task.Blocked, "is blocked by %s that the file does not name", engine.Count(count, "issue"))
		}
	}
	for _, label := range labels {
		if status, _ := task.ParseStatus(strings.TrimPrefix(keyword(label), "status")); status == task.Blocked || status == task.Deferred {
			it.hold(status, "has the label %q", label)
		}
	}
	// Addresses in the API and counters say nothing about the work.
	r.Members = slices.DeleteFunc(r.Members, func(v loose.Value) bool {
		return len(v.Items) > 0 && v.Key != "assignees" || strings.HasSuffix(v.Key, "url") || v.Text == "false" || v.Text == "0" ||
			slices.Contains([]string{"id", "node_id", "number"}, v.Key)
	})
}
