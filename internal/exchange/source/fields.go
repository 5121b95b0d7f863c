package source

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

// The headings under which a source's texts go. The Task Master export finds
// its fields again by them.
const (
	ObjectiveHeading = "## Objective"
	DetailsHeading   = "## Details"
	criteriaHeading  = "## Acceptance Criteria"
	TestsHeading     = "## Test Strategy"
)

// MaxTitle is the length to which a title made from other text is cut.
const MaxTitle = 100

// section appends a text to the spec under a heading, unless it is blank.
func (it *Item) section(heading, text string) {
	if text = task.CleanText(text); text != "" {
		it.Spec = mdfile.Paragraphs(it.Spec, heading, text)
	}
}

func (it *Item) log(when time.Time, text string) {
	if text = task.CleanText(text); text != "" {
		it.Progress = append(it.Progress, task.Entry{Time: when, Text: text})
	}
}

// setTitle falls back on the first line of the description, then on the ID.
func (it *Item) setTitle(title, description string) {
	first, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	it.Title = cmp.Or(title, loose.Shorten(loose.OneLine(strings.TrimLeft(first, "# ")), MaxTitle), strings.TrimSpace("Task "+it.Old))
}

// maxLongTitle is the length beyond which a source's one line of text is more than a title.
const maxLongTitle = 160

// setLongTitle is for a source with one text for both title and spec. What a title cannot hold starts the spec.
func (it *Item) setLongTitle(text string) {
	text = task.CleanText(text)
	first, _, several := strings.Cut(strings.TrimSpace(text), "\n")
	if it.setTitle(loose.OneLine(first), ""); several || utf8.RuneCountInString(it.Title) > maxLongTitle {
		it.Title, it.Spec = loose.Shorten(it.Title, MaxTitle), text
	}
}

func (it *Item) comment(when time.Time, author, text string) {
	if text = task.CleanText(text); text != "" {
		it.Comments = append(it.Comments, Comment{Entry: task.Entry{Time: when, Author: loose.OneLine(author), Text: text}})
	}
}

// setStatus reads a status. One that is not ours becomes a label, and the status
// nearest to it in meaning. With no such status it may mean finished, so the task is deferred.
func (s *Source) setStatus(it *Item, name string) {
	if it.Status = task.Pending; name == "" {
		return
	}
	status, exact := s.readStatus(name)
	if it.Status = status; status == "" {
		it.Status, it.OddStatus = task.Deferred, name
	}
	if !exact {
		it.Labels = append(it.Labels, name)
	}
}

// hold keeps back a pending task that its source would not hand out, and says why.
func (it *Item) hold(status task.Status, format string, args ...any) {
	if it.Status == task.Pending {
		why := loose.OneLine(fmt.Sprintf(format, args...))
		it.Status, it.Reason = status, "In its source, it "+why
		it.note(Held, "%s: made it %s", why, status)
	}
}

// deferUntil keeps back a task until a day that is still to come.
func (s *Source) deferUntil(it *Item, when time.Time) {
	if when.After(s.options.Now) && when.Year() <= 9999 && it.OddStatus == "" && (it.Status == task.Pending || it.Status == task.Deferred) {
		// A deferral ends as its day begins, so one that ends later today must last until tomorrow.
		it.Status, it.Until = task.Deferred, max(when.Format(time.DateOnly), s.options.Now.Local().AddDate(0, 0, 1).Format(time.DateOnly))
	}
}

// keyword keeps the letters and digits of a name, in lower case.
func keyword(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// readStatus gives "" for a name that suggests no status.
func (s *Source) readStatus(name string) (status task.Status, exact bool) {
	if status, mapped := s.statuses[statusKey(name)]; mapped {
		return status, true
	}
	letters := keyword(name)
	if status, err := task.ParseStatus(letters); err == nil {
		return status, true
	}
	switch letters {
	case "ready", "planned", "unstarted", "reopened", "next", "upnext", "queued", "selectedfordevelopment", "readyfordevelopment", "notdone":
		return task.Pending, false
	case "deprecated", "obsolete", "dropped", "abandoned", "rejected", "skipped", "superseded", "duplicate", "removed", "archived",
		"deleted", "declined", "invalid", "notplanned", "cannotreproduce", "notabug":
		return task.Cancelled, false
	case "resolved", "fixed", "implemented", "merged", "shipped", "released", "deployed", "verified", "delivered":
		return task.Completed, false
	case "active", "hooked", "indevelopment", "ongoing", "workingonit", "underway":
		return task.InProgress, false
	case "codereview", "needsreview", "readyforreview", "underreview", "qa", "inqa", "readyforqa", "testing", "intesting":
		return task.Review, false
	case "waiting", "stuck", "impeded":
		return task.Blocked, false
	case "draft", "icebox", "paused", "pinned", "someday", "later", "triage", "parked":
		return task.Deferred, false
	}
	return "", false
}

// nearestPriority gives "" for a name that suggests no priority.
func nearestPriority(name string) task.Priority {
	switch keyword(name) {
	case "blocker", "emergency", "veryhigh":
		return task.Critical
	case "major", "important":
		return task.High
	case "minor", "trivial", "optional", "nicetohave", "verylow":
		return task.Low
	}
	return ""
}

// readShared takes the fields that the tools spell alike.
func (it *Item) readShared(r *loose.Record) {
	r.Take(func(v loose.Value) bool {
		name := v.Text
		if n, err := strconv.ParseFloat(name, 64); err == nil && it.Priority == "" {
			name = "p" + strconv.FormatFloat(max(n, 0), 'g', -1, 64)
		}
		priority, err := task.ParsePriority(name)
		it.Priority = cmp.Or(priority, it.Priority)
		return err == nil
	}, "priority")
	it.OddPriority = r.Peek("priority")
	it.Priority = cmp.Or(nearestPriority(it.OddPriority), it.Priority, task.Medium)

	it.Labels = append(r.Words("labels", "tags"), it.Labels...)
	if people := r.Words("assignee", "assignees"); len(people) > 0 {
		it.Assignee = people[0]
		if len(people) > 1 {
			r.Keep("assignees", loose.TextValues(people))
		}
	}
	r.Take(func(v loose.Value) bool {
		it.Created = parseTime(v.Text)
		return !it.Created.IsZero()
	}, "created_at", "createdAt", "created_date", "created")
	r.Take(func(v loose.Value) bool {
		day := v.Text[:min(len(v.Text), len(time.DateOnly))]
		if _, err := time.Parse(time.DateOnly, day); err == nil && it.Due == "" {
			it.Due = day
		}
		return it.Due == v.Text // a time of day has no field, so it stays
	}, "due_at", "dueDate", "due_date", "due")
}

// finish keeps what is left of the record under the imported key.
func (s *Source) finish(it *Item, r *loose.Record) error {
	it.Labels = loose.Distinct(it.Labels)
	if it.Status != task.Deferred {
		it.OddStatus = "" // something else has settled it
	} else if it.OddStatus != "" {
		it.Reason = cmp.Or(it.Reason, fmt.Sprintf("Its status in the source is %q", loose.Shorten(loose.OneLine(it.OddStatus), MaxTitle)))
	}
	it.origin.From, it.origin.Source = s.Tool, s.options.Name
	kept := loose.Value{Kind: loose.Object}
	for _, member := range append(it.origin.values(), r.Members...) {
		if !member.Empty() {
			kept.Items = append(kept.Items, member)
		}
	}
	it.origin.redact()
	var err error
	if it.Imported, err = mdfile.EncodeYAML(kept.Node()); err != nil {
		return fault.New(fault.Invalid, "%s: the fields of task %s cannot be kept: %w", s.Path, it.Old, err)
	}
	return nil
}

// parseTime reads a time to the second, or gives zero.
func parseTime(text string) time.Time {
	t, ok := task.ParseTime(strings.TrimSpace(text))
	if compact, err := time.Parse("20060102T150405Z", text); err == nil {
		t, ok = compact, true
	}
	if t = t.UTC(); !ok || t.Year() <= 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Second)
}
