package exchange

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/moved"
	"gittasks/internal/exchange/source"
	"gittasks/internal/task"
)

// Target is the store that an import adds to.
type Target struct {
	Graph *task.Graph
	// List receives the tasks for which another tool names no list, unless
	// it is one of that tool's own. They then go to the root list.
	List string
	// ListFor gives the list that a name stands for, existing or not, and
	// false if no list may have that name.
	ListFor func(name string) (string, bool)
	// ReadmePath is where a list's README is, or would go.
	ReadmePath func(list string) string
	// Read gives a file's content, and whether the file exists.
	Read func(path string) ([]byte, bool)
	// Deleted is the paths of the deleted tasks' files.
	Deleted []string
	// Moves is the paths of the files in moved.Dir.
	Moves []string
	// AllowsSecrets is set when a person has asked for text to be kept though it looks like a secret.
	AllowsSecrets bool
}

// Report says what an import adds, and what it could not take as it stood.
type Report struct {
	From          source.Tool         `json:"from"`
	Path          string              `json:"path"`
	Imported      int                 `json:"imported"` // subtasks too
	Subtasks      int                 `json:"subtasks"`
	Comments      int                 `json:"comments"`
	Skipped       int                 `json:"skipped"`        // here already, or deleted since
	Deleted       int                 `json:"deleted"`        // of those skipped
	Finished      int                 `json:"finished"`       // of those skipped, the ones finished now because their boxes were ticked
	FinishedThere []string            `json:"finished_there"` // the other skipped tasks that only the source has finished
	Statuses      map[task.Status]int `json:"statuses"`
	Lists         []ListCount         `json:"lists"`
	Repairs       []source.Repair     `json:"repairs"`
	Differing     []Difference        `json:"differing"`
	LeftBehind    []string            `json:"left_behind"`
	Moved         []moved.Move        `json:"moved,omitempty"`    // the checklists that were recognised under a new name
	Redacted      []string            `json:"redacted,omitempty"` // the new tasks, and READMEs, in which a secret was replaced
}

// ListCount is how many tasks a list receives.
type ListCount struct {
	Name     string `json:"-"`   // "" is the root list
	Tag      string `json:"tag"` // for the caller to fill in
	Imported int    `json:"imported"`
}

// Difference is a skipped task whose title here is not the source's.
type Difference struct {
	Task        string `json:"task"`
	SourceID    string `json:"source_id"`
	Title       string `json:"title"`
	SourceTitle string `json:"source_title"`
}

// planner fits a source's items to a target.
type planner struct {
	*source.Source
	target  Target
	report  Report
	added   []*source.Item
	byID    map[string]*source.Item // of added
	names   map[string]string       // the target's list names, by the source's
	ids     map[string]string       // the IDs here, by the source's, where they differ
	earlier map[*source.Item]*source.Earlier
	out     []source.File
	planned map[string]bool // folded paths
	broken  map[string]bool // the folded IDs of the broken tasks that are restored

	received      map[string]int // how many new tasks each list has
	redacted      map[*source.Item]bool
	redactedLists map[*source.List]bool
}

// Plan gives the files that bring in the tasks which the target lacks, with
// nothing left for a check to find. A task that exists changes only by a tick in its checklist.
func Plan(s *source.Source, target Target, progress source.Progress) ([]source.File, Report, error) {
	s, err := s.Take()
	if err != nil {
		return nil, Report{}, err
	}
	p := &planner{Source: s, target: target, byID: map[string]*source.Item{}, names: map[string]string{}, ids: map[string]string{}, planned: map[string]bool{}, broken: map[string]bool{}, report: Report{
		From: s.Tool, Path: s.Path, Statuses: map[task.Status]int{},
		Lists: []ListCount{}, Repairs: []source.Repair{}, Differing: []Difference{}, FinishedThere: []string{}, LeftBehind: append([]string{}, s.LeftBehind...),
	}}
	p.received, p.redacted, p.redactedLists = map[string]int{}, map[*source.Item]bool{}, map[*source.List]bool{}
	if err := p.redact(); err != nil {
		return nil, Report{}, err
	}
	if err := p.match(); err != nil {
		return nil, Report{}, err
	}
	if err := p.checkProject(); err != nil {
		return nil, Report{}, err
	}
	renamed := p.nameLists()
	p.choose()
	if len(p.added) > 0 {
		p.report.Repairs = append(p.report.Repairs, slices.Concat(renamed, s.Repairs)...)
	}
	p.reportOddValues()
	p.addAttachments()
	p.link()
	p.leaveFinishedGroups()
	if err := p.untangle(); err != nil {
		return nil, Report{}, err
	}
	p.place()
	if err := p.takeTicks(); err != nil {
		return nil, Report{}, err
	}
	// Each item is freed as its file is made.
	p.Items, p.byID, p.earlier = nil, nil, nil
	for i, it := range p.added {
		progress.Report("Converting", i, len(p.added))
		p.added[i] = nil
		if err := p.addTask(it); err != nil {
			return nil, Report{}, err
		}
	}
	if err := p.addLists(); err != nil {
		return nil, Report{}, err
	}
	if err := p.addOtherFiles(); err != nil {
		return nil, Report{}, err
	}
	if err := p.recordMoves(); err != nil {
		return nil, Report{}, err
	}
	p.redactReport()
	return p.out, p.report, nil
}

// nameLists gives each of the source's lists a name that the target allows.
func (p *planner) nameLists() (renamed []source.Repair) {
	used := map[string]bool{}
	tries := map[string]int{} // by slug
	for _, l := range p.Lists {
		if l.Name == "" {
			continue
		}
		base := cmp.Or(task.Slug(l.Name), "list")
		wanted := l.Name
		for {
			if name, ok := p.target.ListFor(wanted); ok && !used[task.Fold(name)] {
				p.names[l.Name], used[task.Fold(name)] = name, true
				break
			}
			wanted = base
			if tries[base]++; tries[base] > 1 {
				wanted += "-" + strconv.Itoa(tries[base])
			}
		}
		if wanted != l.Name {
			renamed = append(renamed, source.Repair{Kind: source.ListName, Message: fmt.Sprintf("no new list can be named %q: named it %s", l.Name, p.names[l.Name])})
		}
	}
	if !p.KeepsIDs && !used[task.Fold(p.target.List)] {
		p.names[""] = p.target.List
	}
	return renamed
}

// choose picks the items whose IDs the target has never held.
func (p *planner) choose() {
	graph := p.target.Graph
	for _, it := range p.Items {
		id := p.idOf(it.ID)
		if !p.known(id) {
			it.ID = id
			p.added, p.byID[task.Fold(id)] = append(p.added, it), it
			for _, repair := range it.Repairs {
				repair.Task = id
				p.report.Repairs = append(p.report.Repairs, repair)
			}
			continue
		}
		if p.report.Skipped++; graph.Absence(id) == task.Deleted {
			p.report.Deleted++
		}
		if here := graph.Get(id); here != nil && !sameTitle(here.Title, it.Title) {
			p.report.Differing = append(p.report.Differing, Difference{Task: here.ID, SourceID: it.Old, Title: here.Title, SourceTitle: it.Title})
		}
	}
}

// reportOddValues names each status and priority that is none of ours once, since a
// project that has its own uses them throughout.
func (p *planner) reportOddValues() {
	each := func(value func(*source.Item) string, report func(first *source.Item, has, name string)) {
		alike := map[string][]*source.Item{}
		for _, it := range p.added {
			if name := value(it); name != "" {
				alike[name] = append(alike[name], it)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(alike)) {
			has := "has"
			if more := len(alike[name]) - 1; more > 0 {
				has = fmt.Sprintf("and %d more have", more)
			}
			report(alike[name][0], has, loose.Shorten(name, source.MaxTitle))
		}
	}
	each(func(it *source.Item) string { return it.OddStatus }, func(first *source.Item, has, name string) {
		p.repair(first, source.OddStatus, "%s the status %q, which is unknown here: made it deferred; --map %q would say what it means", has, name, "STATUS="+name)
	})
	each(func(it *source.Item) string { return it.OddPriority }, func(first *source.Item, has, name string) {
		p.repair(first, source.OddPriority, "%s the priority %q, which is unknown here: made it %s", has, name, first.Priority)
	})
}

func (p *planner) repair(it *source.Item, kind source.RepairKind, format string, args ...any) {
	p.report.Repairs = append(p.report.Repairs, it.Repair(kind, format, args...))
}

// link turns references into IDs, and drops those that lead nowhere.
func (p *planner) link() {
	missing := func(to source.Link) string {
		switch graph, id := p.target.Graph, p.idOf(to.ID); {
		case p.byID[task.Fold(id)] != nil || graph.Get(id) != nil || graph.Absence(id) == task.Unreadable || p.broken[task.Fold(id)]:
			return ""
		case graph.Absence(id) == task.Deleted:
			return "was deleted"
		}
		return "is not among the tasks"
	}
	for _, it := range p.added {
		it.Parent, it.DependsOn = "", nil
		if it.ParentLink.ID != "" {
			if why := missing(it.ParentLink); why != "" {
				p.repair(it, source.Dangling, "has the parent %s, which %s: put it at the top level", it.ParentLink.Old, why)
			} else {
				it.Parent = p.idOf(it.ParentLink.ID)
			}
		}
		for _, dep := range it.Needs {
			if why := missing(dep); why != "" {
				p.repair(it, source.Dangling, "depends on %s, which %s: dropped the dependency", dep.Old, why)
			} else {
				it.DependsOn = append(it.DependsOn, p.idOf(dep.ID))
			}
		}
		it.DependsOn = loose.Distinct(it.DependsOn)
	}
}

// merged is the graph as it will be after the import. To save memory, it lacks the new tasks that have no links, and so are on no cycle.
func (p *planner) merged() *task.Graph {
	linked := map[string]bool{}
	note := func(m *task.Meta) {
		for _, id := range append([]string{m.Parent}, m.DependsOn...) {
			if id != "" {
				linked[task.Fold(id)], linked[task.Fold(m.ID)] = true, true
			}
		}
	}
	for _, it := range p.added {
		note(&it.Meta)
	}
	for n := range p.target.Graph.All() {
		note(&n.Meta)
	}
	nodes := make([]task.Node, 0, p.target.Graph.Len()+min(len(linked), len(p.added)))
	for _, it := range p.added {
		if linked[task.Fold(it.ID)] {
			nodes = append(nodes, task.Node{Meta: it.Meta})
		}
	}
	for n := range p.target.Graph.All() {
		nodes = append(nodes, task.Node{Meta: n.Meta})
	}
	return task.Join(nodes, nil)
}

// untangle removes links of new tasks until they are on no cycle.
func (p *planner) untangle() error {
	for changed := len(p.added) > 0; changed; {
		changed = false
		graph := p.merged()
		dropped := map[*source.Item]map[string]bool{}
		drop := func(it *source.Item, on string) {
			if dropped[it] == nil {
				dropped[it] = map[string]bool{}
			}
			if !dropped[it][task.Fold(on)] {
				dropped[it][task.Fold(on)], changed = true, true
				p.repair(it, source.Cycle, "depends on %s, which makes a cycle: dropped the dependency", p.oldID(graph.Get(on)))
			}
		}
		for _, problem := range graph.Problems() {
			it := p.byID[task.Fold(problem.ID)]
			switch {
			case problem.Kind == task.TooDeep && it != nil:
				return source.TooDeepError(p.Path, p.oldID(graph.Get(problem.Other)))
			case problem.Kind == task.ParentLoop && it != nil:
				p.repair(it, source.Cycle, "is its own ancestor, through %s: put it at the top level", it.ParentLink.Old)
				it.Parent, changed = "", true
			case problem.Kind == task.DependencyCycle && it != nil:
				drop(it, problem.Other)
			case problem.Kind == task.DependencyCycle:
				// The task that exists keeps its link, if a new one on the cycle can give way.
				around := graph.DependencyCycle(graph.Get(problem.ID), graph.Get(problem.Other))
				for i := 1; i < len(around); i++ {
					if it := p.byID[task.Fold(around[i-1])]; it != nil && task.Includes(it.DependsOn, around[i]) {
						drop(it, around[i])
						break
					}
				}
			}
		}
		for it, ids := range dropped {
			it.DependsOn = slices.DeleteFunc(it.DependsOn, func(id string) bool { return ids[task.Fold(id)] })
		}
	}
	return nil
}

// oldID names a task as the source does.
func (p *planner) oldID(n *task.Node) string {
	if it := p.byID[task.Fold(n.ID)]; it != nil && it.Old != "" {
		return it.Old
	}
	if !p.KeepsIDs && len(n.Aliases) > 0 {
		return n.Aliases[0]
	}
	return n.ID
}

// place gives each new task its list, its file name, and a rank after its siblings.
func (p *planner) place() {
	type level struct{ list, parent string }
	last := map[level]string{}
	for n := range p.target.Graph.All() {
		at := level{n.List, task.Fold(n.Parent)}
		last[at] = max(last[at], n.Rank)
	}
	for _, it := range p.added {
		it.List = p.names[it.List]
		if p.Tool == source.GitTasks {
			it.Path = path.Join(task.ListDir(it.List), path.Base(it.Path))
			continue
		}
		// A subtask follows an ancestor that has moved since an earlier import.
		top := it
		for range task.MaxDepth {
			top = cmp.Or(p.byID[task.Fold(top.Parent)], top)
		}
		if ancestor := p.target.Graph.Get(top.Parent); ancestor != nil {
			it.List = ancestor.List
		}
		at := level{it.List, task.Fold(it.Parent)}
		it.Rank = task.RankBetween(last[at], "")
		it.Path, last[at] = task.NewPath(it.List, it.ID, it.Title), it.Rank
	}
}
