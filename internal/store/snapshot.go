// Package store reads the tasks at one place into a Snapshot: settings, lists,
// graph and lookup by ID. Staging an edit gives another snapshot, which shares
// all that is stored with the first and has the edits in an overlay.
//
// It may import gitstore, task, mdfile, config, atomicfile, warm and fault. It writes only its cache.
package store

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"gittasks/gitstore"
	"gittasks/internal/config"
	"gittasks/internal/fault"
	"gittasks/internal/parallel"
	"gittasks/internal/task"
)

// Snapshot is the tasks at one place. It never changes, so goroutines may share
// it. Long texts are read on demand, and in a worktree may be newer than the rest.
type Snapshot struct {
	Config config.Config
	// ConfigError is why config.yml could not be read. Config then holds the defaults.
	ConfigError error
	// Warnings are about settings; Problems has the rest.
	Warnings []string

	repo    *gitstore.Repo
	place   gitstore.Place
	source  *gitstore.Snapshot
	cache   cache
	exists  bool
	today   string // see On
	changed *lastChangedOnce

	files   []gitstore.File // of live tasks
	others  []gitstore.File // the rest of the listing
	records []string        // of the same files
	stored  []task.Node     // those that parse
	// firstReturn is the earliest day on which a stored task comes back from being deferred, or "".
	firstReturn string
	broken      map[string]task.Problem
	deleted     map[string]string // folded ID to path
	readmes     map[string]readme // by list name
	reaches     task.Reaches

	doubts   map[string][]task.Doubt // by path, of the stored files
	misnamed []task.Problem

	// Each index is built when it is first needed. They differ once tasks have staged edits.
	index, storedIndex func() *index
	// edited is set once index is of other tasks than the stored ones.
	edited   bool
	supposed map[string]*task.Meta
	dated    *datedIndex
	staged   overlay
}

// Load reads the store at a place. A place without one gives an empty snapshot.
func Load(ctx context.Context, repo *gitstore.Repo, place gitstore.Place) (*Snapshot, error) {
	empty := &Snapshot{repo: repo, place: place, source: repo.Snapshot(place), cache: newCache(repo, place)}
	stored, err := empty.loadStored(ctx)
	if err != nil {
		return nil, err
	}
	s := *stored
	s.repo, s.place, s.source, s.cache = repo, place, empty.source, empty.cache
	s.Warnings, s.changed = slices.Clone(s.Warnings), &lastChangedOnce{}
	return &s, nil
}

// isSkipped reports whether a folder holds neither lists nor deleted tasks.
func isSkipped(dir string) bool {
	return dir != task.Dir && dir != task.DeletedDir && task.Reserved(path.Base(dir))
}

// parse fills a new snapshot from the files of a listing. It reports whether they are settled,
// which means that the same listing is sure to give the same snapshot again. The earlier graph may be nil.
func (s *Snapshot) parse(ctx context.Context, cache cache, listing []gitstore.File, earlier *task.Graph) (settled bool, err error) {
	s.Config, s.dated = config.Default(), &datedIndex{}
	s.broken, s.deleted, s.readmes, s.doubts = map[string]task.Problem{}, map[string]string{}, map[string]readme{}, map[string][]task.Doubt{}
	s.index = sync.OnceValue(func() *index { return s.rebuildIndex(earlier, s.stored) })
	s.storedIndex = s.index
	s.files, settled = make([]gitstore.File, 0, len(listing)), true
	for _, file := range listing {
		place := task.Locate(file.Path)
		if file.Link || place.Kind != task.TaskFile {
			s.others = append(s.others, file)
		}
		switch {
		case file.Link && strings.HasPrefix(path.Base(file.Path), "."):
			// No task has such a name. Emacs makes a link like this beside each file that has unsaved changes.
		case file.Link:
			s.broken[file.Path] = brokenFile(file.Path, 0, "it is a symbolic link, which is never followed")
		case file.Path == task.ConfigPath:
			data, readErr := s.Read(ctx, file.Path)
			settled = settled && cache.holds(file.Stamp, data, readErr)
			if err := s.setConfig(data, readErr); err != nil {
				return false, err
			}
		case place.Kind == task.TaskFile:
			s.files = append(s.files, file)
		case place.Kind == task.DeletedFile:
			s.deleted[task.Fold(place.ID)] = file.Path
		case place.Kind == task.ReadmeFile:
			data, readErr := s.Read(ctx, file.Path)
			settled = settled && cache.holds(file.Stamp, data, readErr)
			doubts, err := s.setReadme(file.Path, data, readErr)
			if err != nil {
				s.broken[file.Path] = problemOf(file.Path, err)
			}
			s.noteDoubts(file.Path, doubts)
		default:
			s.noteMisnamed(file.Path)
		}
	}
	s.exists = s.exists || len(s.files) > 0
	set, err := cache.recordSet(ctx, s.source, s.taskRecords(), s.files)
	if err != nil {
		return false, err
	}
	s.records = set.records
	s.decodeTasks()
	return settled && len(set.unsettled) == 0, nil
}

// Exists reports whether there is a store here at all.
func (s *Snapshot) Exists() bool { return s.exists }

func (s *Snapshot) setConfig(data []byte, err error) error {
	s.exists = true
	if err == nil {
		var settings config.Config
		if settings, s.Warnings, err = config.Parse(data); err == nil {
			s.Config = settings
		}
	}
	if fault.Is(err, fault.FormatTooNew) {
		return err
	}
	s.ConfigError = err
	return nil
}

// taskRecords begin with the fingerprints of a working file, which tell whether it is as it was committed.
func (s *Snapshot) taskRecords() recordKind {
	return recordKind{"tasks", func(file string, data []byte, err error) string {
		return s.fingerprints(data) + recordOf(file, data, err)
	}}
}

func (s *Snapshot) decodeTasks() {
	s.stored = make([]task.Node, len(s.records))
	var rare sync.Mutex // for what few tasks have
	parallel.Ranges(len(s.records), func(from, to int) {
		reader := newRecordReader()
		for i := from; i < to; i++ {
			if s.records[i] == "" {
				continue
			}
			meta, doubts, problem := reader.decode(s.files[i].Path, s.records[i][fingerprintsSize:])
			if problem == nil {
				s.stored[i].Meta = *meta
			}
			if problem != nil || len(doubts) > 0 || meta.DeferredUntil() != "" {
				rare.Lock()
				s.noteRare(meta, doubts, problem)
				rare.Unlock()
			}
		}
	})
	if len(s.broken) > 0 || slices.Contains(s.records, "") {
		s.stored = slices.DeleteFunc(s.stored, func(n task.Node) bool { return n.Path == "" })
	}
}

func (s *Snapshot) noteRare(meta *task.Meta, doubts []task.Doubt, problem *task.Problem) {
	if problem != nil {
		s.broken[problem.Path] = *problem
		return
	}
	s.noteDoubts(meta.Path, doubts)
	if day := meta.DeferredUntil(); day != "" && (s.firstReturn == "" || day < s.firstReturn) {
		s.firstReturn = day
	}
}

// Read gives the content of a file, or nil if there is none.
func (s *Snapshot) Read(ctx context.Context, file string) ([]byte, error) {
	if edit, ok := s.staged.files.get(file); ok {
		return edit.New, nil
	}
	return readFile(ctx, s.source, file)
}

// maxAttachmentBytes is what fills, as base64, the largest export that can be imported again.
const maxAttachmentBytes = 96 << 20

// sizeLimit is greater for an attachment, which is only ever copied.
func sizeLimit(file string) int64 {
	if extension := strings.ToLower(path.Ext(file)); extension == ".md" || extension == ".yml" {
		return task.MaxFileBytes
	}
	return maxAttachmentBytes
}

func readFile(ctx context.Context, source *gitstore.Snapshot, file string) ([]byte, error) {
	data, err := source.Read(ctx, file, sizeLimit(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && data == nil:
		return []byte{}, nil
	}
	return data, err
}

// Paths lists, in order, the files beneath a folder, without links.
func (s *Snapshot) Paths(ctx context.Context, dir string) ([]string, error) {
	files, err := s.source.Files(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range files {
		if _, replaced := s.staged.files.get(file.Path); !replaced && !file.Link {
			paths = append(paths, file.Path)
		}
	}
	for file, edit := range s.staged.files.all {
		if edit.New != nil && strings.HasPrefix(file, dir+"/") {
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// Task reads the whole of a live task. The node may be from before some staged
// edits, as long as they have not moved its file.
func (s *Snapshot) Task(ctx context.Context, n *task.Node) (task.Task, error) {
	data, err := s.Read(ctx, n.Path)
	if err != nil {
		return task.Task{}, err
	}
	if data == nil {
		return task.Task{}, fault.New(fault.Conflict, "%s was moved or removed just now", n.Path).Remedy("Try again.")
	}
	t, err := task.Parse(n.Path, data)
	if err != nil {
		return task.Task{}, Refusal(problemOf(n.Path, err))
	}
	return t, nil
}
