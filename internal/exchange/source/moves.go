package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"gittasks/internal/exchange/moved"
)

// findMoves gives the names that each checklist has had. It adds to Moves those that the records lack.
func (s *Source) findMoves(earlier []*Earlier, records []moved.Record) moved.Names {
	search := moved.Search{Names: moved.Names{}, Exists: s.hasChecklist, Certain: s.options.SameProject}
	for _, record := range records {
		if record.Source == s.options.Name {
			search.Names.Add(record.Move)
		}
	}
	withBox := func(boxes []moved.Box, o origin) []moved.Box {
		if o.Group {
			return boxes
		}
		return append(boxes, moved.Box{File: o.File, Text: o.words(), Finished: o.Finished})
	}
	for _, e := range earlier {
		search.Earlier = withBox(search.Earlier, e.origin)
	}
	for _, it := range s.Items {
		search.Now = withBox(search.Now, it.origin)
	}
	for _, move := range search.Find() {
		search.Names.Add(move)
		s.Moves = append(s.Moves, moved.Record{Source: s.options.Name, Move: move})
	}
	return search.Names
}

// hasChecklist looks for a checklist by its key: from where this one's starts, and in and beside the repository that imports.
func (s *Source) hasChecklist(key string) bool {
	top := repositoryOf(realPath(s.options.Dir))
	feature := path.Dir(key)
	return key != "" && slices.ContainsFunc([]string{s.keyRoot, top, filepath.Dir(top)}, func(root string) bool {
		if !filepath.IsAbs(root) {
			return false
		}
		archived, _ := fs.Glob(os.DirFS(root), path.Join(path.Dir(feature), "archive", "????-??-??-"+path.Base(feature), path.Base(key))) // a bad pattern finds none
		return len(archived) > 0 || hasContent(filepath.Join(root, key)) || hasContent(filepath.Join(root, path.Dir(feature), "archive", path.Base(feature), path.Base(key)))
	})
}
