package task

import (
	"path"
	"slices"
	"strings"
)

// Where things are kept, from the top of the worktree.
const (
	Dir            = ".tasks"
	ConfigPath     = Dir + "/config.yml"
	AttributesPath = Dir + "/.gitattributes"
	DeletedDir     = Dir + "/_deleted"
	CommentsDir    = Dir + "/_comments"
	DesignDir      = Dir + "/_design"
	ResearchDir    = Dir + "/_research"
	TemplatesDir   = Dir + "/_templates"
	PlansDir       = Dir + "/_plans"

	// Attributes is what a new store has at AttributesPath.
	Attributes = "*.md merge=git-tasks\n"

	readmeName = "README.md"
	// listComments holds the comments on lists. No task's file name starts
	// with an underscore, so it cannot be mistaken for an ID.
	listComments = CommentsDir + "/_lists"
)

// Kind says what a file under Dir is.
type Kind int

// The kinds of file.
const (
	OtherFile Kind = iota
	TaskFile
	ReadmeFile
	DeletedFile
	CommentFile
)

// Place is what a path says about a file.
type Place struct {
	Kind Kind
	List string // of a task, a README, or a comment on a list
	ID   string // of a task, live or deleted, or a comment on one
}

// Locate classifies a path, given from the top of the worktree.
func Locate(file string) Place {
	rest, inStore := strings.CutPrefix(file, Dir+"/")
	stem, isMarkdown := markdownStem(path.Base(rest))
	if !inStore || !isMarkdown || Reserved(stem) {
		return Place{}
	}
	folder := ""
	if i := strings.LastIndexByte(rest, '/'); i >= 0 {
		folder = rest[:i]
	}
	isReadme := strings.EqualFold(stem, "readme")
	switch {
	case within(file, listComments):
		return Place{Kind: CommentFile, List: strings.TrimPrefix(strings.TrimPrefix(Dir+"/"+folder, listComments), "/")}
	case within(file, CommentsDir) && strings.Count(folder, "/") == 1:
		return Place{Kind: CommentFile, ID: path.Base(folder)}
	case within(file, DeletedDir) && !isReadme:
		return Place{Kind: DeletedFile, ID: idOf(stem)}
	}
	for segment := range strings.SplitSeq(folder, "/") {
		if Reserved(segment) {
			return Place{}
		}
	}
	if isReadme {
		return Place{Kind: ReadmeFile, List: folder}
	}
	return Place{Kind: TaskFile, List: folder, ID: idOf(stem)}
}

// Reserved reports whether a file or folder name marks something that is
// neither a task nor a list.
func Reserved(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// IsOwnFolder reports whether git-tasks keeps files of its own in a folder of Dir.
func IsOwnFolder(dir string) bool {
	return slices.Contains([]string{DeletedDir, CommentsDir, DesignDir, ResearchDir, TemplatesDir, PlansDir, DoneDir, EarlierDir, TakenDir}, dir)
}

// ListDir is the folder of a list.
func ListDir(list string) string { return path.Join(Dir, list) }

// ReadmePath is where a list's own texts go.
func ReadmePath(list string) string { return path.Join(Dir, list, readmeName) }

// NewPath is where a new task goes.
func NewPath(list, id, title string) string {
	name := id
	if slug := Slug(title); slug != "" {
		name += "--" + slug
	}
	return path.Join(Dir, list, name+".md")
}

// TaskCommentsDir is the folder of a task's comments.
func TaskCommentsDir(id string) string { return CommentsDir + "/" + Fold(id) }

// ListCommentsDir is the folder of a list's comments.
func ListCommentsDir(list string) string { return path.Join(listComments, list) }

// ListPlansDir is the folder of a list's records of the documents it was planned from.
func ListPlansDir(list string) string { return path.Join(PlansDir, list) }

func within(file, dir string) bool {
	return len(file) > len(dir) && file[len(dir)] == '/' && file[:len(dir)] == dir
}

func markdownStem(name string) (string, bool) {
	cut := len(name) - len(".md")
	if cut <= 0 || !strings.EqualFold(name[cut:], ".md") {
		return "", false
	}
	return name[:cut], true
}

func idOf(stem string) string {
	if id, _, _ := strings.Cut(stem, "--"); id != "" {
		return id
	}
	return stem
}
