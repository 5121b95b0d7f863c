package gitstore

// Edit changes one file. Nil content means that the file is absent.
type Edit struct {
	Path string
	// Old is what the plan read. If the file no longer holds it, the plan runs again.
	Old, New []byte
}

// RefEdit points a ref at a blob, provided that the ref has not moved.
type RefEdit struct {
	// Name is a full ref name.
	Name string
	// Old is the hash that the plan read, or "" if the ref must not exist.
	Old string
	// Blob is the new content, or nil to delete the ref.
	Blob []byte
}

// Change is what package write commits: at most one commit of its own, and any number of refs.
type Change struct {
	// Place is where the plan read the files, and where the commit goes.
	Place Place
	// NewBranch creates Place.Branch on top of Place.Commit, without checking it out.
	NewBranch bool
	// Ref is a full ref name to commit on in place of a branch. Place.Commit is
	// its tip. Such a commit is private: it is neither converted nor signed.
	Ref string
	// Dir is the folder that holds the edits. A checkout that ignores it or
	// leaves it out is refused.
	Dir   string
	Edits []Edit
	Refs  []RefEdit
	// Identity, if set, says what a file in Dir is whatever its name, or "".
	// A file that was renamed by hand is then committed as a rename, not a copy.
	Identity func(path string) string
	// Message is for the commit. HandEditMessage is for the commit that comes
	// first when an edited file has uncommitted changes.
	Message, HandEditMessage string
	// Author, from AuthorVariables, is set if the commit is not the user's. Hand edits always are.
	Author []string
}

// AuthorVariables is the environment that makes someone else a commit's author.
// Without an email address they get a stand-in, never the user's.
func AuthorVariables(name, email string) []string {
	if email == "" {
		email = fallbackEmail
	}
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email}
}

// Result is what became of a Change.
type Result struct {
	// Commit is the tip afterwards.
	Commit string
	// Committed is false when no file changed.
	Committed bool
	Warnings  []string
}
