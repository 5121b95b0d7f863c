package store

import (
	"gittasks/internal/task"
)

// families groups the tasks of a drift's base that are linked, however indirectly, by parents and dependencies.
// An ID that no task has links those that name it, since another commit may have that task.
type families struct {
	byID map[string]int // by folded ID
	// These have one member for each of the base's stored tasks.
	of      []int
	inGraph []graphTask

	lists   []string
	perList []int // how many tasks each of those has in the graph
}

// graphTask is a task's place in the order of the graph, and the index of its list. The place is -1 for a task that shares its ID.
type graphTask struct{ place, list int }

func findFamilies(base *Snapshot) families {
	f := families{byID: make(map[string]int, len(base.stored)), of: make([]int, len(base.stored))}
	var leaders []int // Each ID leads to another of its family, and so on to one that leads to itself.
	leader := func(i int) int {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	number := func(id string) int {
		i, known := f.byID[task.Fold(id)]
		if !known {
			i = len(leaders)
			f.byID[task.Fold(id)], leaders = i, append(leaders, i)
		}
		return i
	}
	for i := range base.stored {
		f.of[i] = number(base.stored[i].ID)
		for _, id := range linkedIDs(&base.stored[i].Meta) {
			other := leader(number(id))
			leaders[other] = leader(f.of[i])
		}
	}
	for i := range f.of {
		f.of[i] = leader(f.of[i])
	}
	for id, i := range f.byID {
		f.byID[id] = leader(i)
	}
	f.placeInGraph(base)
	return f
}

// placeInGraph relies on the graph's having the stored tasks in their order, less those that share an ID.
func (f *families) placeInGraph(base *Snapshot) {
	f.inGraph = make([]graphTask, len(base.stored))
	graph, place, lists := base.Graph(), 0, map[string]int{}
	for i := range base.stored {
		meta := &base.stored[i].Meta
		if graph.Len() < len(base.stored) && graph.Get(meta.ID) == nil {
			f.inGraph[i].place = -1
			continue
		}
		list, known := lists[meta.List]
		if !known {
			list = len(f.lists)
			lists[meta.List], f.lists, f.perList = list, append(f.lists, meta.List), append(f.perList, 0)
		}
		f.inGraph[i] = graphTask{place, list}
		f.perList[list]++
		place++
	}
}

func linkedIDs(meta *task.Meta) []string {
	if meta.Parent == "" {
		return meta.DependsOn
	}
	return append([]string{meta.Parent}, meta.DependsOn...)
}

// links places a version among the base's tasks: the families that it belongs to or names, and where its file sorts.
type links struct {
	families []int
	// stored is the index that its path has, or would have, among the base's stored tasks.
	stored   int
	isStored bool
}

func (d *Drift) linksOf(v *version) *links {
	if v.links != nil {
		return v.links
	}
	v.links = &links{}
	v.links.stored, v.links.isStored = d.storedAt(v.Path)
	ids := []string{v.place.ID}
	if v.place.Kind == task.TaskFile && d.metaOf(v) != nil {
		ids = append(ids, linkedIDs(v.meta)...)
	}
	for _, id := range ids {
		if family, known := d.families.byID[task.Fold(id)]; known {
			v.links.families = append(v.links.families, family)
		}
	}
	return v.links
}

// familiesOf gives, in order, the base's stored tasks that are linked to the IDs, or to a file in which a commit differs.
func (d *Drift) familiesOf(commits, ids []string) (chosen []int) {
	wanted := make([]bool, len(d.families.byID))
	for _, id := range ids {
		if family, known := d.families.byID[id]; known {
			wanted[family] = true
		}
	}
	for _, commit := range commits {
		for _, v := range d.differing[commit] {
			for _, family := range d.linksOf(v).families {
				wanted[family] = true
			}
		}
	}
	for i, family := range d.families.of {
		if wanted[family] {
			chosen = append(chosen, i)
		}
	}
	return chosen
}
