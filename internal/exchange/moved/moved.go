// Package moved recognises a checklist whose file has been renamed or moved since it was imported.
package moved

import (
	"cmp"
	"maps"
	"slices"

	"gittasks/internal/task"
)

// Dir has a record of each move that an import recognised, since the boxes that showed it may all be gone by the next.
const Dir = task.Dir + "/_moved"

// Move gives a checklist's earlier name, and its new one.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Record is the content of a file in Dir.
type Record struct {
	Source string `json:"source,omitempty"`
	Move
}

// Path is the same in every clone, so two that record one move do not conflict.
func (r Record) Path() string { return Dir + "/" + task.HashID(r.Source, r.From, r.To) + ".json" }

// Names knows which names one checklist has had. Its zero value cannot be added to.
type Names map[string]string

// Add joins the two names of a move.
func (n Names) Add(m Move) {
	if from, to := n.Of(m.From), n.Of(m.To); from != to {
		n[to] = from
	}
}

// Of gives the one name that stands for all of a checklist's.
func (n Names) Of(name string) string {
	for {
		earlier, ok := n[name]
		if !ok {
			return name
		}
		name = earlier
	}
}

// Box is a box of a checklist.
type Box struct {
	File, Text string
	Finished   bool
}

// Search is what is known of the checklists.
type Search struct {
	Names Names
	// Earlier is the boxes that have been imported, and Now those that are being imported.
	Earlier, Now []Box
	// Exists reports whether a checklist is still where a name says.
	Exists func(name string) bool
	// Certain is set when a person has said that this was imported before. Of several checklists, that does not say which.
	Certain bool
}

// mostHolders bounds the checklists in which one box is looked for. A box that so many have shows nothing.
const mostHolders = 50

// Find pairs checklists that are gone with those that now have their boxes, the most alike first.
func (s Search) Find() (moves []Move) {
	earlier, now := s.byChecklist(s.Earlier), s.byChecklist(s.Now)
	holders := map[string][]string{} // the checklists that are gone, by the text of a box
	present := s.present()
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		for text := range earlier[name] {
			if now[name] == nil && !present[name] && len(holders[text]) < mostHolders {
				holders[text] = append(holders[text], name)
			}
		}
	}
	shared := map[Move]int{}
	for to, boxes := range now {
		for text, finished := range boxes {
			_, own := earlier[to][text]
			for _, from := range holders[text] {
				// A move unticks nothing, but a new list that is made from the same template does.
				if !own && (finished || !earlier[from][text]) {
					shared[Move{from, to}]++
				}
			}
		}
	}
	paired := map[string]bool{}
	for _, m := range slices.SortedFunc(maps.Keys(shared), func(a, b Move) int {
		return cmp.Or(shared[b]-shared[a], cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	}) {
		if !paired[m.From] && !paired[m.To] && (s.Certain && len(now) == 1 || alike(shared[m], len(earlier[m.From]), len(now[m.To]))) {
			paired[m.From], paired[m.To], moves = true, true, append(moves, m)
		}
	}
	return moves
}

// alike allows for a list that has grown or been pruned, but not both: lists from one template also share most of
// their boxes, and each has some of its own. A few boxes count only if they are most of the longer list.
func alike(shared, a, b int) bool {
	const few = 4
	return shared == min(a, b) && (shared > few || shared*2 > max(a, b))
}

// byChecklist gives, for each checklist and text, whether all such boxes are finished.
func (s Search) byChecklist(boxes []Box) map[string]map[string]bool {
	all := map[string]map[string]bool{}
	for _, box := range boxes {
		name := s.Names.Of(box.File)
		if all[name] == nil {
			all[name] = map[string]bool{}
		}
		finished, twin := all[name][box.Text]
		all[name][box.Text] = box.Finished && (finished || !twin)
	}
	return all
}

// present gives the earlier checklists that exist under one of their names.
func (s Search) present() map[string]bool {
	names := map[string]bool{}
	for _, box := range s.Earlier {
		names[box.File] = true
	}
	for name := range s.Names {
		names[name] = true
	}
	present := map[string]bool{}
	for name := range names {
		if s.Exists(name) {
			present[s.Names.Of(name)] = true
		}
	}
	return present
}
