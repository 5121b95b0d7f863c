package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gittasks/internal/claims"
	"gittasks/internal/parallel"
	"gittasks/internal/query"
	"gittasks/internal/task"
	"gittasks/internal/task/remark"
)

// Optional is text that is null in JSON when it is empty.
type Optional string

// MarshalJSON implements json.Marshaler.
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// Task is a task without its long texts.
type Task struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	Status    task.Status   `json:"status"`
	Priority  task.Priority `json:"priority"`
	Assignee  Optional      `json:"assignee"`
	Parent    Optional      `json:"parent"`
	DependsOn []string      `json:"depends_on"`
	Labels    []string      `json:"labels"`
	Aliases   []string      `json:"aliases"`
	Reason    Optional      `json:"reason"`
	Created   *time.Time    `json:"created"`
	Tag       string        `json:"tag"`
	Path      string        `json:"path"`
	Ready     bool          `json:"ready"`
	Claim     *Claim        `json:"claim"`

	Due        string `json:"due,omitempty"`
	Overdue    bool   `json:"overdue,omitempty"`
	Until      string `json:"until,omitempty"` // the day on which a deferred task is pending again
	Complexity int    `json:"complexity,omitempty"`
	// MergedIn is the commit that brought a shared backlog's task to the default branch.
	MergedIn string `json:"merged_in,omitempty"`
	// Question is the open question that blocks the task.
	Question *remark.Remark `json:"question,omitempty"`
	// SubmittedBy names whoever sent the task to review, while it is there.
	SubmittedBy string `json:"submitted_by,omitempty"`
	// Rejection stands until the task is handed in again.
	Rejection *remark.Remark `json:"rejection,omitempty"`
	// Changed is when the task or its comments last changed. Only listing and showing set it.
	Changed *time.Time `json:"changed,omitempty"`
	// Depth is how many ancestors the task has in the same tree.
	Depth    int    `json:"depth,omitempty"`
	Subtasks *Tally `json:"subtasks,omitempty"`
	// WaitingFor says why a pending task is not ready.
	WaitingFor string `json:"waiting_for,omitempty"`
	// IsYours marks a task claimed under the caller's name, or assigned to it.
	IsYours bool `json:"is_yours,omitempty"`
	// Branch is set on a row that comes from another branch than the reply's.
	Branch string `json:"branch,omitempty"`
	// Stage is the status to list the task under, which for work on another branch is its claim's.
	Stage task.Status `json:"-"`
}

// Tally counts tasks: beneath a parent, those at every depth.
type Tally struct {
	Total    int `json:"total"`
	Finished int `json:"finished"`
}

// Claim says who has a task, and where.
type Claim struct {
	Owner         string      `json:"owner"`
	Branch        string      `json:"branch"`
	Worktree      string      `json:"worktree"`
	Status        task.Status `json:"status"`
	Time          time.Time   `json:"time"`
	Expired       bool        `json:"expired"`
	AwaitingMerge bool        `json:"awaiting_merge"`
	// Remote is set when another clone holds the claim.
	Remote bool `json:"remote,omitempty"`
	// OtherConversation is set when the owner has the caller's name, but is another conversation that is still open.
	OtherConversation bool `json:"other_conversation,omitempty"`
}

// Summary puts the claim in words, such as "in progress on branch x (claude)".
func (c Claim) Summary() string {
	state, where := string(c.Status), "on branch "+c.Branch
	if c.Status == task.InProgress {
		state = "in progress"
	}
	switch {
	case c.Remote && c.Branch == "":
		where = "in another clone"
	case c.Remote:
		where += " of another clone"
	case c.Branch == "":
		where = "in " + c.Worktree
	}
	summary := state + " " + where
	if c.OtherConversation {
		summary += " (" + c.Owner + ", in another conversation)"
	} else if c.Owner != "" {
		summary += " (" + c.Owner + ")"
	}
	switch {
	case c.AwaitingMerge:
		summary += ", awaiting merge"
	case c.Expired:
		summary += ", expired"
	}
	return summary
}

// ClaimOf gives the view of a claim, or nil.
func ClaimOf(c *claims.Claim) *Claim {
	if c == nil {
		return nil
	}
	return &Claim{
		Owner: c.Owner, Branch: c.Branch, Worktree: cmp.Or(c.Worktree, c.From), Status: c.Status, Time: c.Time,
		Expired: c.Expired, AwaitingMerge: c.Status.Finished(), Remote: c.Remote,
	}
}

// Row is the view of a task in the scope's graph.
func (s *Scope) Row(n *task.Node) Task {
	wait := s.Store.Graph().Wait(n, s.Claims.Hold)
	row := Task{
		ID: n.ID, Title: n.Title, Status: n.Status, Priority: n.Priority, Assignee: Optional(n.Assignee), Parent: Optional(n.Parent),
		DependsOn: NonNil(n.DependsOn), Labels: NonNil(n.Labels), Aliases: NonNil(n.Aliases), Reason: Optional(n.Reason),
		Created: TimeOrNil(&n.Created), Tag: s.Tag.NameOf(n.List), Path: n.Path,
		Ready: wait.Obstacle == task.NoObstacle, Claim: s.claimOn(n), MergedIn: n.HandedOver().Commit,
		Due: n.Due, Complexity: n.Complexity, Stage: s.Stage(n),
		Overdue: query.Overdue(&n.Meta, s.LocalNow()), Until: n.DeferredUntil(),
		Question: n.Question(), SubmittedBy: n.Submitter(), Rejection: n.Rejection(),
	}
	if n.Status == task.Pending {
		row.WaitingFor = s.waitingFor(n, wait)
	}
	row.IsYours = query.SamePerson(n.Assignee, s.Caller.Name)
	if row.Claim != nil && !row.Claim.Expired {
		row.IsYours = row.Claim.Owner == s.Caller.Name && !row.Claim.OtherConversation // exact, as in the rules that protect a claim
	}
	if len(n.Children) > 0 {
		row.Subtasks = &Tally{}
		for descendant := range n.Descendants() {
			row.Subtasks.Add(descendant.Status)
		}
	}
	return row
}

// claimOn gives a task's claim. In a shared backlog that ends with the task, so the hand-over says what awaits merge.
func (s *Scope) claimOn(n *task.Node) *Claim {
	claim := s.claimView(s.Claims.Shown(n.ID))
	if !s.Store.Graph().AwaitsMerge(n) {
		return claim
	}
	if h := n.HandedOver(); claim == nil {
		claim = &Claim{Owner: h.Owner, Branch: h.Branch, Status: n.Status, Time: h.Time}
	}
	claim.AwaitingMerge = true
	return claim
}

func (s *Scope) Rows(nodes []*task.Node) []Task {
	rows := make([]Task, len(nodes))
	parallel.Ranges(len(nodes), func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = s.Row(nodes[i])
		}
	})
	return rows
}

func (t *Tally) Add(status task.Status) {
	if t.Total++; status.Finished() {
		t.Finished++
	}
}

func (s *Scope) waitingFor(n *task.Node, wait task.Wait) string {
	switch wait.Obstacle {
	case task.Held:
		if s.Claims.Hold(n) == task.HeldOnDefault {
			return "a merge: " + s.Claims.Stops(n)
		}
		return "its claim: " + s.claimView(s.Claims.Shown(n.ID)).Summary()
	case task.OpenChildren:
		return Count(len(wait.On), "subtask")
	case task.Cyclic:
		return "itself, through a cycle"
	case task.AncestorStatus:
		return fmt.Sprintf("its ancestor %s, which is %s", wait.On[0], s.Store.Graph().Get(wait.On[0]).Status)
	case task.OpenDependencies:
		graph := s.Store.Graph()
		if !slices.ContainsFunc(wait.On, func(id string) bool { return graph.CodeElsewhere(graph.Get(id)) == nil }) {
			return task.Few(wait.On) + ", awaiting merge"
		}
		return task.Few(wait.On)
	case task.NoObstacle, task.OwnStatus:
	}
	return ""
}

// Counts is the tasks of one list. Statuses goes by each task's Stage, as a filter does,
// and the Tally by its file, so work that awaits its merge into this branch is not yet in Finished.
type Counts struct {
	Tally
	Ready    int                 `json:"ready"`
	Statuses map[task.Status]int `json:"statuses"`
}

// Unmerged counts the tasks that are finished on another branch, and not yet on this one.
func (c Counts) Unmerged() int {
	return c.Statuses[task.Completed] + c.Statuses[task.Cancelled] - c.Finished
}

// Held is a claimed task. One that exists only on the claim's branch has no title.
type Held struct {
	ID           string `json:"id"`
	Title        string `json:"title,omitempty"`
	Claim        Claim  `json:"claim"`
	LastProgress *Entry `json:"last_progress,omitempty"`
}

// Stage gives a task's status, or that of the work on it elsewhere if that has come further.
func (s *Scope) Stage(n *task.Node) task.Status { return query.Stage(n.Status, s.workOn(n)) }

// Counts gives the figures of each list that has tasks.
func (s *Scope) Counts() map[string]Counts {
	byList, graph := map[string]Counts{}, s.Store.Graph()
	// A list's tasks mostly come one after another, so the map is used only where the list changes.
	var list string
	var counts Counts
	for n := range graph.All() {
		if n.List != list || counts.Statuses == nil {
			if counts.Total > 0 {
				byList[list] = counts
			}
			if list, counts = n.List, byList[n.List]; counts.Statuses == nil {
				counts.Statuses = map[task.Status]int{}
			}
		}
		counts.Add(n.Status)
		if counts.Statuses[s.Stage(n)]++; graph.Ready(n, s.Claims.Hold) {
			counts.Ready++
		}
	}
	if counts.Total > 0 {
		byList[list] = counts
	}
	return byList
}

// HeldTasks gives every claim in the repository, on whatever branch.
func (s *Scope) HeldTasks() []Held {
	var all []Held
	for _, claim := range s.Claims.All() {
		held := Held{ID: claim.Task, Claim: *s.claimView(claim)}
		if n := s.Store.Graph().Get(claim.Task); n != nil {
			held.Title = n.Title
		}
		all = append(all, held)
	}
	return all
}
