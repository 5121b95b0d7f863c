package store

import (
	"gittasks/internal/task"
)

// families numbers the IDs in a drift, and groups those that parents and dependencies link, however indirectly,
// at any of its commits. An ID that no task has still links those that name it.
type families struct {
	numbers map[string]int32 // by folded ID
	ids     []string         // by number
	// next leads from each number to another of its family, and so through all of them and back.
	next []int32
	// stored has the number of each of the base's stored tasks.
	stored []int32
}

// findFamilies also gives each version its number.
func (d *Drift) findFamilies() {
	stored := d.base.stored
	room := len(stored) + len(d.versions)
	f := families{make(map[string]int32, len(stored)), make([]string, 0, room), make([]int32, 0, room), make([]int32, len(stored))}
	leaders := make([]int32, 0, room) // Each number leads to another of its family, and so on to one that leads to itself.
	leader := func(i int32) int32 {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	number := func(id string) int32 {
		id = task.Fold(id)
		i, known := f.numbers[id]
		if !known {
			i = int32(len(f.ids))
			f.numbers[id], f.ids, f.next, leaders = i, append(f.ids, id), append(f.next, i), append(leaders, i)
		}
		return i
	}
	link := func(from int32, to string) {
		if a, b := leader(from), leader(number(to)); a != b {
			leaders[b], f.next[a], f.next[b] = a, f.next[b], f.next[a]
		}
	}
	linkAll := func(from int32, meta *task.Meta) {
		if meta.Parent != "" {
			link(from, meta.Parent)
		}
		for _, id := range meta.DependsOn {
			link(from, id)
		}
	}
	for i := range stored {
		f.stored[i] = number(stored[i].ID)
		linkAll(f.stored[i], &stored[i].Meta)
	}
	for _, v := range d.versions {
		if v.number = number(v.place.ID); v.place.Kind == task.TaskFile && d.metaOf(v) != nil {
			linkAll(v.number, v.meta)
		}
	}
	d.families = f
}

// selection is some whole families.
type selection struct {
	numbers []int32
	has     []bool // by number
}

func (s *selection) clear() {
	clear(s.has)
	s.numbers = s.numbers[:0]
}

// addFamily selects the family that has a number.
func (s *selection) addFamily(f *families, number int32) {
	for ; !s.has[number]; number = f.next[number] {
		s.has[number], s.numbers = true, append(s.numbers, number)
	}
}
