package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"gittasks/internal/fault"
	"gittasks/internal/task"
)

// index is what is worked out from all the files together.
type index struct {
	graph  *task.Graph
	broken []task.Problem // by path; includes files that share an ID
	// These are worked out when they are first needed.
	graphProblems func() []task.Problem
	lists         func() map[string]bool // those that have tasks
}

// setIndex gives the snapshot another index, which is built when it is first needed.
func (s *Snapshot) setIndex(build func() *index) {
	reaches := s.reaches
	s.index = sync.OnceValue(func() *index {
		seen := *build() // Other calls may share it, and see the code from elsewhere.
		seen.graph = seen.graph.WithReaches(reaches)
		return &seen
	})
}

// Graph gives the live tasks. It is built once for each snapshot, so a loop of
// edits should take its nodes from one graph, or use FindTask.
func (s *Snapshot) Graph() *task.Graph { return s.index().graph }

// SetReaches tells the graph, and that of each snapshot staged from this one, where handed-over
// code is. It is for the backend that loaded the snapshot, before anything else sees it.
func (s *Snapshot) SetReaches(reaches task.Reaches) {
	s.reaches = reaches
	s.setIndex(s.index)
}

// Problems lists the broken files, then what is wrong between tasks, and then what may be misread.
func (s *Snapshot) Problems() []task.Problem {
	var problems []task.Problem
	if s.ConfigError != nil {
		problems = append(problems, task.Problem{Kind: task.BrokenFile, Path: task.ConfigPath, Message: s.ConfigError.Error()})
	}
	return slices.Concat(problems, s.index().broken, s.index().graphProblems(), s.allDoubts(), s.misnamed)
}

// buildIndex joins the nodes in place.
func (s *Snapshot) buildIndex(nodes []task.Node) *index { return s.rebuildIndex(nil, nodes) }

// editedIndex is the index of the tasks as the staged edits and the date leave them.
func (s *Snapshot) editedIndex() *index {
	return s.rebuildIndex(s.storedIndex().graph, s.editedNodes())
}

// rebuildIndex is buildIndex, with a graph that may have the same links.
func (s *Snapshot) rebuildIndex(earlier *task.Graph, nodes []task.Node) *index {
	absent := make(map[string]task.Absence, len(s.deleted)+len(s.broken))
	for id := range s.deleted {
		absent[id] = task.Deleted
	}
	for id, file := range s.staged.deleted.all {
		absent[id] = task.Deleted
		if file == "" {
			absent[id] = task.Unknown
		}
	}
	broken := slices.Collect(maps.Values(s.broken))
	for _, problem := range broken {
		if problem.ID != "" {
			absent[task.Fold(problem.ID)] = task.Unreadable
		}
	}
	graph := task.Rejoin(earlier, nodes, absent)

	// A file is broken too if it shares its ID with another.
	twins := map[*task.Node]string{}
	if graph.SharesIDs() {
		for n := range graph.All() {
			if twin := graph.Get(n.ID); twin != n {
				twins[n], twins[twin] = twin.Path, n.Path
			}
		}
	}
	for _, problem := range broken {
		if twin := graph.Get(problem.ID); twin != nil {
			twins[twin] = problem.Path
		}
	}
	if len(twins) > 0 {
		var single []task.Node
		for n := range graph.All() {
			if other, shared := twins[n]; shared {
				absent[task.Fold(n.ID)] = task.Unreadable
				broken = append(broken, brokenFile(n.Path, 0, fmt.Sprintf("%s has the same ID; rename or remove one of the two", other)))
			} else {
				single = append(single, *n)
			}
		}
		graph = task.Join(single, absent)
	}
	slices.SortFunc(broken, func(a, b task.Problem) int { return strings.Compare(a.Path, b.Path) })
	return &index{
		graph: graph, broken: broken,
		graphProblems: sync.OnceValue(graph.Problems), lists: sync.OnceValue(func() map[string]bool { return listsIn(graph) }),
	}
}

func listsIn(graph *task.Graph) map[string]bool {
	names, previous := map[string]bool{}, ""
	for n := range graph.All() {
		if n.List != previous {
			names[n.List], previous = true, n.List
		}
	}
	return names
}

// editedNodes gives new nodes, in order of path, for the tasks as the staged edits and the date leave them.
func (s *Snapshot) editedNodes() []task.Node {
	edits, reader := s.staged.inOrder(), newRecordReader()
	nodes, stored := make([]task.Node, 0, len(s.stored)+len(edits)), s.stored
	for _, edit := range edits {
		for ; len(stored) > 0 && stored[0].Path <= edit.Path; stored = stored[1:] {
			if stored[0].Path != edit.Path {
				nodes = append(nodes, s.nodeOf(stored[0].Meta))
			}
		}
		if edit.record != "" {
			meta, _, _ := reader.decode(edit.Path, edit.record)
			nodes = append(nodes, s.nodeOf(*meta))
		}
	}
	for i := range stored {
		nodes = append(nodes, s.nodeOf(stored[i].Meta))
	}
	return nodes
}

func brokenFile(file string, line int, cause string) task.Problem {
	problem := task.Problem{Kind: task.BrokenFile, Path: file, Line: line, Message: file + ": " + cause}
	if line > 0 {
		problem.Message = fmt.Sprintf("%s:%d: %s", file, line, cause)
	}
	if place := task.Locate(file); place.Kind == task.TaskFile {
		problem.ID = place.ID
	}
	return problem
}

func problemOf(file string, err error) task.Problem {
	line, cause := causeOf(err)
	return brokenFile(file, line, cause)
}

func causeOf(err error) (line int, cause string) {
	if broken, ok := errors.AsType[*task.BrokenError](err); ok {
		return broken.Line, broken.Cause
	}
	if fault.Is(err, fault.Limit) {
		return 0, task.TooLarge
	}
	return 0, err.Error()
}

// Refusal is the error for an action that needs a broken file.
func Refusal(problem task.Problem) *fault.Error {
	return fault.New(fault.BrokenFile, "%s", problem.Message).
		Remedy("Repair %s in an editor. It is never overwritten while it is broken.", problem.Path)
}
