package exchange

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"gittasks/internal/exchange/moved"
	"gittasks/internal/exchange/source"
	"gittasks/internal/secret"
	"gittasks/internal/task"
)

// This file fits a source to what earlier imports brought in.

// match gives the items that are here under another ID that ID, and frees the IDs that this leaves wrongly taken.
func (p *planner) match() (err error) {
	for _, it := range p.Items {
		if id := it.PublishedAs(); id != "" && p.known(id) {
			p.ids[it.ID] = id
		}
	}
	if !p.NeedsMatching() {
		return nil
	}
	if p.earlier, err = p.Match(p.importedBefore(), p.movedBefore()); err != nil {
		return err
	}
	matched := map[string]bool{}
	for it, earlier := range p.earlier {
		p.ids[it.ID], matched[earlier.ID] = earlier.ID, true
	}
	for _, it := range p.Items {
		if p.ids[it.ID] == "" && matched[it.ID] { // a twin of that task, put above it since
			id := task.HashID(it.ID)
			for p.known(id) {
				id = task.HashID(id)
			}
			p.ids[it.ID] = id
		}
	}
	return nil
}

// idOf gives the ID here of what has an ID in the source.
func (p *planner) idOf(id string) string { return cmp.Or(p.ids[id], id) }

func (p *planner) known(id string) bool {
	return p.target.Graph.Get(id) != nil || p.target.Graph.Absence(id) != task.Unknown
}

func (p *planner) importedBefore() (earlier []*source.Earlier) {
	var files []string
	for n := range p.target.Graph.Ordered() {
		files = append(files, n.Path)
	}
	for _, file := range append(files, p.target.Deleted...) {
		if data, _ := p.target.Read(file); bytes.Contains(data, []byte("imported")) {
			if t, err := task.Parse(file, data); err == nil && t.Imported != "" {
				earlier = append(earlier, source.NewEarlier(t))
			}
		}
	}
	return earlier
}

// movedBefore passes over a record that cannot be read: the boxes may show that move again.
func (p *planner) movedBefore() (records []moved.Record) {
	for _, file := range p.target.Moves {
		var record moved.Record
		if data, _ := p.target.Read(file); json.Unmarshal(data, &record) == nil {
			records = append(records, record)
		}
	}
	return records
}

func (p *planner) recordMoves() error {
	for _, record := range p.Moves {
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		p.add(record.Path(), append(data, '\n'))
		p.report.Moved = append(p.report.Moved, record.Move)
	}
	return nil
}

// checkProject refuses a source whose IDs are here already, but on other tasks: two projects both have a task 1.
func (p *planner) checkProject() error {
	deleted := map[string]string{}
	for _, file := range p.target.Deleted {
		deleted[task.Fold(task.Locate(file).ID)] = file
	}
	var shared, unlike int
	var example string
	for _, it := range p.Items {
		here := task.Meta{Path: deleted[task.Fold(it.ID)]}
		if n := p.target.Graph.Get(it.ID); n != nil {
			here = n.Meta
		} else if here.Path != "" {
			data, _ := p.target.Read(here.Path)
			t, _ := task.Parse(here.Path, data) // a broken one is still known by its file's name
			here.Title, here.Created = t.Title, t.Created
		}
		if here.Path == "" || p.ids[it.ID] != "" {
			continue
		}
		if shared++; !sameTask(it, here) {
			unlike++
			example = cmp.Or(example, fmt.Sprintf("%s is %q there and %q here", it.Old, it.Title, here.Title))
		}
	}
	if unlike == 0 || unlike*2 < shared {
		return nil
	}
	return p.OtherProject("%d of the %d IDs that both use are on other tasks (%s)", unlike, shared, example)
}

// sameTask allows for a new title on either side. A file keeps the name that its first title gave it.
func sameTask(it *source.Item, here task.Meta) bool {
	_, slug, _ := strings.Cut(strings.TrimSuffix(path.Base(here.Path), ".md"), "--")
	timed := it.Created.Sub(it.Created.Truncate(24*time.Hour)) != 0 // many tasks are made on one day
	return sameTitle(it.Title, here.Title) || source.Extends(it.Title, here.Title) ||
		slug != "" && slug == task.Slug(it.Title) && isASCII(it.Title) || timed && it.Created.Equal(here.Created)
}

// isASCII is true of the titles that a file's name can spell.
func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
}

// sameTitle allows for a secret that one import kept and another did not.
func sameTitle(a, b string) bool {
	return a == b || slices.Equal(strings.Fields(secret.Redact(a)), strings.Fields(secret.Redact(b)))
}

// takeTicks finishes the pending tasks whose boxes have been ticked since the last import,
// and reports any other task that is finished only in the source.
func (p *planner) takeTicks() error {
	finished := map[*task.Node]bool{}
	receives := map[string]bool{}
	for _, it := range p.added {
		receives[it.Parent] = receives[it.Parent] || !it.Status.Finished()
	}
	for _, it := range slices.Backward(p.Items) { // subtasks first
		here := p.target.Graph.Get(p.idOf(it.ID))
		if here == nil || here.Status.Finished() || !it.Status.Finished() {
			continue
		}
		waits := receives[here.ID] || slices.ContainsFunc(here.ActiveChildren(), func(n *task.Node) bool { return !finished[n] })
		if earlier := p.earlier[it]; earlier == nil || !earlier.FinishedSince(it) || here.Status != task.Pending || waits {
			p.report.FinishedThere = append(p.report.FinishedThere, here.ID)
			continue
		}
		data, _ := p.target.Read(here.Path)
		t, err := task.Parse(here.Path, data)
		if err == nil {
			step := task.Step{To: it.Status, Note: "Finished in the checklist that it was imported from."}
			if it.Status == task.Cancelled {
				step = task.Step{To: it.Status, Reason: "Dropped in the checklist that it was imported from"}
			}
			t.Imported = source.WithFinished(t.Imported)
			data, err = task.Splice(data, t.Take(step))
		}
		if err != nil {
			return p.unstorable("task "+here.ID, err)
		}
		finished[here], p.out = true, append(p.out, source.File{Path: here.Path, Data: data})
		p.report.Finished++
	}
	slices.Reverse(p.report.FinishedThere)
	return nil
}

// leaveFinishedGroups moves a new box out from under what has been finished here, where it would never be ready.
func (p *planner) leaveFinishedGroups() {
	stillOpen := map[string]bool{}
	for it, earlier := range p.earlier {
		stillOpen[earlier.ID] = !it.Status.Finished()
	}
	for _, it := range p.added {
		parent := p.target.Graph.Get(it.Parent)
		if parent == nil || !parent.Status.Finished() || !stillOpen[parent.ID] || it.Status.Finished() {
			continue
		}
		it.Parent = ""
		for ancestor := range parent.Lineage() {
			if !ancestor.Status.Finished() {
				it.Parent = ancestor.ID
				break
			}
		}
		p.repair(it, source.FinishedGroup, "is new under %q, which is finished here: put it beside that", parent.Title)
	}
}
