package store

import (
	"maps"
	"slices"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/config"
	"gittasks/internal/task"
)

// Part is the tasks of a commit whose status or readiness may differ from a drift's base. No link leads from one
// of them to any other task, so their graph says of each what the commit's whole graph would.
type Part struct {
	// Tasks has those tasks, and all of the commit's lists. It is for counting, and reads no texts.
	Tasks *Snapshot
	// Replaces holds the tasks that the part stands in for, by their places in the order of All in the base's graph.
	// The commit has the others as the base does.
	Replaces []int
}

// Part gives the part of a commit that is linked to the tasks with some folded IDs, or to a task in which it or a related
// commit differs from the base. The drift must have all of the commits. The next call overwrites the part.
func (d *Drift) Part(commit string, related, ids []string) (Part, error) {
	chosen := d.familiesOf(append([]string{commit}, related...), ids)
	base, own := d.Base, d.differing[commit]
	s := &Snapshot{
		Config: base.Config, repo: base.repo, place: gitstore.Place{Commit: commit}, exists: true, today: base.today,
		broken: maps.Clone(base.broken), deleted: maps.Clone(base.deleted), readmes: maps.Clone(base.readmes),
	}
	s.index = sync.OnceValue(func() *index { return s.buildIndex(s.stored) })
	s.storedIndex = s.index
	if err := d.addOtherFiles(s, own); err != nil {
		return Part{}, err
	}

	part, left := Part{Tasks: s, Replaces: make([]int, 0, len(chosen))}, slices.Clone(d.families.perList)
	s.stored = d.nodes[:0]
	addOwn := func(v *version) {
		if v.place.Kind != task.TaskFile {
			return
		}
		if delete(s.broken, v.Path); d.metaOf(v) != nil {
			s.stored = append(s.stored, s.nodeOf(*v.meta))
		} else if v.problem != nil {
			s.broken[v.Path] = *v.problem
		}
	}
	for _, i := range chosen {
		if t := d.families.inGraph[i]; t.place >= 0 {
			part.Replaces = append(part.Replaces, t.place)
			left[t.list]--
		}
		replaced := false
		for ; len(own) > 0 && d.linksOf(own[0]).stored <= i; own = own[1:] {
			replaced = replaced || own[0].links.stored == i && own[0].links.isStored
			addOwn(own[0])
		}
		if !replaced {
			s.stored = append(s.stored, s.nodeOf(base.stored[i].Meta))
		}
	}
	for _, v := range own {
		addOwn(v)
	}
	d.nodes = s.stored
	for i, name := range d.families.lists { // A folder is a list if it has tasks, even where the part has none of them.
		if _, has := s.readmes[name]; !has && left[i] > 0 {
			s.readmes[name] = readme{task.ReadmePath(name), s.List(name)}
		}
	}
	return part, nil
}

// addOtherFiles gives a part a commit's own READMEs, deleted tasks and settings.
func (d *Drift) addOtherFiles(s *Snapshot, own []*version) error {
	for _, v := range own { // What is removed goes first, since a file may only have been renamed.
		if v.place.Kind == task.DeletedFile && s.deleted[v.id()] == v.Path {
			delete(s.deleted, v.id())
		} else if v.place.Kind == task.ReadmeFile && s.readmes[v.place.List].path == v.Path {
			delete(s.readmes, v.place.List)
		} else if v.Path == task.ConfigPath {
			s.Config = config.Default()
		}
	}
	for _, v := range own {
		switch {
		case v.Stamp.Blob == "" || v.Link:
		case v.place.Kind == task.DeletedFile:
			s.deleted[v.id()] = v.Path
		case v.place.Kind == task.ReadmeFile && v.readme == nil:
			_, _ = s.setReadme(v.Path, append([]byte{}, v.record...), nil) // A broken one still makes a list.
			v.readme = new(s.readmes[v.place.List])
		case v.place.Kind == task.ReadmeFile:
			s.readmes[v.place.List] = *v.readme
		case v.Path == task.ConfigPath:
			if err := s.setConfig([]byte(v.record), nil); err != nil {
				return err
			}
		}
	}
	return nil
}
