package oversight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gittasks/internal/elsewhere"
	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/op"
	"gittasks/internal/query"
	"gittasks/internal/task"
)

// StandupRequest says how far back to look.
type StandupRequest struct {
	Since string `json:"since" jsonschema:"Such as 12h, 3d, monday or 2026-12-01. Default 1d."`
}

// StandupOp describes Standup.
var StandupOp = op.New("standup_get", op.Reads, Standup,
	"Say who finished, started and is stuck on what, on every branch, with progress by label.")

// Report is what has happened since some time, and what is stuck now.
type Report struct {
	Since  time.Time `json:"since"`
	People []Person  `json:"people"`
	// Total counts every task that is not cancelled, and Labels those with each label that has work left or just done.
	Total  Progress   `json:"total"`
	Labels []Progress `json:"labels"`
}

// Person is the work of a person or an agent. A task is in one list of one Person.
type Person struct {
	Name      engine.Optional `json:"name"` // null for stuck tasks that are nobody's
	Finished  []Item          `json:"finished"`
	Submitted []Item          `json:"submitted"`
	Started   []Item          `json:"started"`
	// Continuing holds claimed work that was started earlier.
	Continuing []Item `json:"continuing"`
	Stuck      []Item `json:"stuck"`
}

// Item is a task in a report.
type Item struct {
	ID     string      `json:"id"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
	// Time is when the task got that status.
	Time   *time.Time `json:"time"`
	Branch string     `json:"branch,omitempty"` // unless the work is on the default branch
	Reason string     `json:"reason,omitempty"` // why it is stuck
}

// Progress counts tasks.
type Progress struct {
	Label     string `json:"label,omitempty"`
	Total     int    `json:"total"`
	Completed int    `json:"completed"`
	// Recent is how many of those were completed in the report's time.
	Recent int `json:"recent"`
}

// Standup reports on the work of every branch.
func Standup(ctx context.Context, e engine.Engine, req StandupRequest) (engine.Reply[Report], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (report Report, err error) {
		if err := refusePast(e, "a standup"); err != nil {
			return report, err
		}
		since, err := query.ParseSince(cmp.Or(strings.TrimSpace(req.Since), "1d"), s.LocalNow())
		if err != nil {
			return report, fault.From(err).On("since")
		}
		v, err := takeSurvey(s)
		if err != nil {
			return report, err
		}
		steps, err := v.stepsSince(since)
		if err != nil {
			return report, err
		}
		report.Since = since.UTC()
		report.Total, report.Labels = v.progress(steps)
		report.People, err = v.people(steps)
		return report, err
	})
}

// steps is one task's changes of status, the oldest first.
type steps []elsewhere.Edit

// stepsSince reads the changes of status on every branch, by folded ID.
func (v *survey) stepsSince(since time.Time) (map[string]steps, error) {
	tips := append(elsewhere.Commits(v.otherTips()), v.baseTag.Place.Commit)
	if v.Tag.Shared { // The code's history has what happened before sharing.
		tips = append(tips, v.Tag.Work.Commit)
	}
	tips = slices.DeleteFunc(tips, func(tip string) bool { return tip == "" })
	byTask := map[string]steps{}
	for commit, err := range v.Repo.Since(v.Ctx, tips, since, task.Dir, nil) {
		if err != nil {
			return nil, err
		}
		if commit.Shallow {
			v.Warn("this clone is shallow, so the report may lack earlier work; get the rest with: git fetch --unshallow")
		}
		// These bring in tasks as they were somewhere else, which is nobody's work.
		copies := []string{engine.ImportAction, engine.ShareAction, engine.UnshareAction}
		if commit.Authored.Before(since) || len(commit.Parents) == 0 || slices.Contains(copies, engine.ParseTrailers(commit.Message).Action) {
			continue
		}
		edits, err := elsewhere.EditsOf(v.Ctx, v.Repo, commit)
		if err != nil {
			return nil, err
		}
		for _, edit := range edits {
			if edit.SetsStatus() {
				byTask[edit.Task] = append(byTask[edit.Task], edit)
			}
		}
	}
	for _, list := range byTask {
		slices.Reverse(list)
		slices.SortStableFunc(list, func(a, b elsewhere.Edit) int { return a.Time().Compare(b.Time()) })
	}
	return byTask, nil
}

// into gives the last step into a status, or nil. Where a squash or a rebase has repeated the step, it gives the original.
func (s steps) into(status task.Status) *elsewhere.Edit {
	for i, step := range slices.Backward(s) {
		if step.Is == status && (i == 0 || s[i-1].Is != status) {
			return &s[i]
		}
	}
	return nil
}

// begins reports whether work began, as opposed to going on after an answer or a review.
func (s steps) begins() bool {
	return slices.ContainsFunc(s, func(step elsewhere.Edit) bool {
		return step.Is == task.InProgress && step.Was != task.Blocked && step.Was != task.Review
	})
}

func (v *survey) people(byTask map[string]steps) ([]Person, error) {
	people := map[string]*Person{}
	named := func(name string) *Person {
		key := nameKey(name)
		if people[key] == nil {
			people[key] = &Person{engine.Optional(name), []Item{}, []Item{}, []Item{}, []Item{}, []Item{}}
		}
		return people[key]
	}
	for _, t := range v.tasks {
		steps := byTask[task.Fold(t.ID)]
		last := steps.into(t.Status)
		who, err := v.workerOf(t, steps)
		if err != nil {
			return nil, err
		}
		var list *[]Item
		reason := ""
		switch {
		case t.isStale():
			list, reason = &named(who).Stuck, "the claim has expired"
		case t.Status == task.Blocked || t.Status == task.Failed:
			list, reason = &named(who).Stuck, t.Reason
		case t.Status == task.Completed && last != nil:
			list = &named(who).Finished
		case t.Status == task.Review && last != nil:
			list = &named(who).Submitted
		case t.Status == task.InProgress && steps.begins():
			list = &named(who).Started
		case t.Status == task.InProgress && t.claim != nil:
			list = &named(who).Continuing
		default:
			continue
		}
		item := Item{ID: t.ID, Title: t.Title, Status: t.Status, Branch: v.otherBranch(t), Reason: reason}
		if last != nil {
			item.Time = new(last.Time())
		} else {
			item.Time = engine.TimeOrNil(new(v.sinceOf(t)))
		}
		*list = append(*list, item)
	}
	sorted := []Person{}
	for _, key := range slices.Sorted(maps.Keys(people)) {
		p := people[key]
		for _, list := range [][]Item{p.Finished, p.Submitted, p.Started, p.Continuing, p.Stuck} {
			slices.SortFunc(list, func(a, b Item) int { return cmp.Or(compareTimes(a.Time, b.Time), cmp.Compare(a.ID, b.ID)) })
		}
		sorted = append(sorted, *p)
	}
	if people[""] != nil { // Nobody's tasks come last.
		sorted = append(sorted[1:], sorted[0])
	}
	return sorted, nil
}

// workerOf gives whose work a task is. Approving it, or seeing it merged, does not make it one's own.
func (v *survey) workerOf(t *standing, steps steps) (string, error) {
	last := steps.into(t.Status)
	switch {
	case last == nil || t.Status == task.Blocked || t.Status == task.Failed || t.claim != nil && !t.Status.Finished():
		return t.owner(), nil
	case t.Status == task.InProgress && last.Responds():
		return cmp.Or(t.owner(), last.Owner), nil
	case t.Status != task.Completed || last.Was != task.Review:
		return last.Owner, nil
	}
	if submitted := steps.into(task.Review); submitted != nil {
		return submitted.Owner, nil
	}
	submitter, err := last.Earlier(v.Ctx, v.Repo)
	return cmp.Or(submitter.Owner, last.Owner), err
}

// otherBranch gives the branch of a task's work, or "" for the default one.
func (v *survey) otherBranch(t *standing) string {
	if branch := t.branch(); branch != v.baseTag.Place.Branch && branch != v.branches.DefaultName {
		return branch
	}
	return ""
}

func (v *survey) progress(byTask map[string]steps) (total Progress, labels []Progress) {
	byLabel := map[string]*Progress{}
	for _, t := range v.tasks {
		if t.Status == task.Cancelled {
			continue
		}
		counts := []*Progress{&total}
		for _, label := range t.Labels {
			if byLabel[task.Fold(label)] == nil {
				byLabel[task.Fold(label)] = &Progress{Label: label}
			}
			counts = append(counts, byLabel[task.Fold(label)])
		}
		for _, count := range counts {
			count.Total++
			if t.Status == task.Completed {
				count.Completed++
				if byTask[task.Fold(t.ID)].into(task.Completed) != nil {
					count.Recent++
				}
			}
		}
	}
	labels = []Progress{}
	for _, key := range slices.Sorted(maps.Keys(byLabel)) {
		if count := byLabel[key]; count.Completed < count.Total || count.Recent > 0 {
			labels = append(labels, *count)
		}
	}
	return total, labels
}

// compareTimes puts the oldest first, and takes an unknown time for the oldest.
func compareTimes(a, b *time.Time) int {
	return cmp.Or(a, &time.Time{}).Compare(*cmp.Or(b, &time.Time{}))
}
