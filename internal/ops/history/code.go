package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gittasks/gitstore"
	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// CodeCommit is a commit that git-tasks did not make.
type CodeCommit struct {
	Commit, Subject, Author string
	Time                    time.Time
	// Branch has the commit, if the current one does not.
	Branch string
}

func codeCommit(c gitstore.Commit, branch string) CodeCommit {
	return CodeCommit{c.Hash, engine.OneLine(c.Subject()), c.Author, c.Authored, branch}
}

// CodeCommits gives the commits that name a task, the newest first: those of every local branch, and of the fetched one that it is claimed on.
func CodeCommits(ctx context.Context, e engine.Engine, ref string) (engine.Reply[[]CodeCommit], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (found []CodeCommit, err error) {
		n, err := s.Find(ref)
		if err != nil {
			return nil, err
		}
		work, err := placeOfWork(s, n)
		if err != nil {
			return nil, err
		}
		commits, err := naming(s, n, work.Commit)
		if err != nil || len(commits) == 0 {
			return nil, err
		}
		here := s.Workspace().Commit
		branches, err := branchesOf(s, here)
		for _, commit := range commits {
			branch := branches[commit.Hash]
			if branch == "" && work.Commit != here {
				if has, _ := s.Repo.IsAncestor(ctx, commit.Hash, here); !has {
					branch = work.Branch
				}
			}
			found = append(found, codeCommit(commit, branch))
		}
		return found, err
	})
}

// placeOfWork is the branch that a task is claimed on or was handed over from, or else the caller's own.
func placeOfWork(s *engine.Scope, n *task.Node) (gitstore.Place, error) {
	here, claim := s.Workspace().Place, s.Row(n).Claim
	if claim == nil || claim.Branch == here.Branch && !claim.Remote {
		return here, nil
	}
	if claim.Branch == "" && !claim.Remote { // The claim's worktree has a detached HEAD.
		worktrees, err := s.Repo.Worktrees(s.Ctx)
		if i := slices.IndexFunc(worktrees, func(w gitstore.Worktree) bool { return w.Dir == claim.Worktree }); i >= 0 {
			err = s.Repo.InWorktree(s.Ctx, worktrees[i].Dir, func(there *gitstore.Repo) (err error) {
				here, err = there.Head(s.Ctx)
				return err
			})
		}
		return here, err
	}
	var names []string
	if claim.Remote { // A local branch of the same name is not the one that is meant.
		for _, remote := range s.Repo.Remotes() {
			names = append(names, remote+"/"+claim.Branch)
		}
	}
	if branch, err := branchNamed(s, append(names, claim.Branch)...); err != nil || branch.Commit != "" {
		return gitstore.Place{Branch: branch.Name, Commit: branch.Commit}, err
	}
	return gitstore.Place{Branch: claim.Branch}, nil // It was never fetched, or has been deleted.
}

// naming reads the history back to when a task was made.
func naming(s *engine.Scope, n *task.Node, also string) (commits []gitstore.Commit, _ error) {
	walk := gitstore.Walk{From: cmp.Or(s.Workspace().Commit, s.Tag.Place.Commit), Also: also, AllBranches: true}
	for commit, err := range s.Repo.Log(s.Ctx, walk) {
		if err != nil || commit.Committed.Before(n.Created.Add(-clockSkew)) {
			return commits, err
		}
		if strings.Contains(task.Fold(commit.Message), task.Fold(n.ID)) && isCode(commit) && task.Includes(idLikeWords(commit.Message), n.ID) {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}

func isCode(commit gitstore.Commit) bool { return engine.ParseTrailers(commit.Message).Action == "" }

// Code is what there is to review for a task.
type Code struct {
	// Branch has the work. Absent is set if this clone does not have that branch.
	Branch string
	Absent bool
	// Base is the default branch, if this is all that a merge into it would bring. If it is "", the work is on
	// the default branch already, and this is the commits that name the task or were made since it was started.
	Base    string
	Commits []CodeCommit
	Files   []CodeFile
	// MoreFiles counts those beyond the limit.
	MoreFiles int
}

// CodeFile is the change to one file outside the store. Text is zero unless both versions are text of a readable size.
type CodeFile struct {
	Path string
	Kind engine.ChangeKind
	Text task.FieldChange
}

// CodeRequest names a task, and bounds the files that are read.
type CodeRequest struct {
	Ref      string
	MaxFiles int
}

// CodeOf gives the committed code of a task that is being worked on, or was handed in.
func CodeOf(ctx context.Context, e engine.Engine, req CodeRequest) (engine.Reply[Code], error) {
	return engine.View(ctx, e, func(s *engine.Scope) (Code, error) {
		n, err := s.Find(req.Ref)
		if err != nil {
			return Code{}, err
		}
		work, err := placeOfWork(s, n)
		if err != nil || work.Commit == "" {
			return Code{Branch: work.Branch, Absent: true}, err
		}
		code, files, err := unmergedCode(s, work)
		if err == nil && code.Base == "" {
			code.Commits, files, err = mergedCode(s, n, work)
		}
		if err != nil {
			return code, err
		}
		files = slices.DeleteFunc(files, func(f gitstore.FileChange) bool { return strings.HasPrefix(f.Path, task.Dir+"/") || f.Old == f.New })
		code.MoreFiles = max(len(files)-req.MaxFiles, 0)
		for _, file := range files[:len(files)-code.MoreFiles] {
			code.Files = append(code.Files, readCodeFile(s, file))
		}
		return code, ctx.Err()
	})
}

// unmergedCode gives what a merge into the default branch would bring. It sets no Base if that is nothing.
func unmergedCode(s *engine.Scope, work gitstore.Place) (Code, []gitstore.FileChange, error) {
	code := Code{Branch: work.Branch}
	trunk, err := s.Repo.DefaultBranch(s.Ctx)
	if err != nil || trunk == "" || trunk == work.Branch {
		return code, nil, err
	}
	base, fork, err := forkFromDefault(s, trunk, work)
	if err != nil || base == "" || fork == work.Commit {
		return code, nil, err
	}
	code.Base = base
	for commit, err := range s.Repo.ChangesSince(s.Ctx, fork, work.Commit, nil) {
		if err != nil {
			return code, nil, err
		}
		if isCode(commit) {
			code.Commits = append(code.Commits, codeCommit(commit, ""))
		}
	}
	files, err := s.Repo.Changes(s.Ctx, fork, work.Commit, "")
	return code, files, err
}

// mergedCode gives the commits that name a task or follow the start of its claim, and their net effect on the files that they touch.
func mergedCode(s *engine.Scope, n *task.Node, work gitstore.Place) (shown []CodeCommit, files []gitstore.FileChange, err error) {
	named, err := naming(s, n, work.Commit)
	if err != nil {
		return nil, nil, err
	}
	var commits []gitstore.Commit
	if claim := s.Claims.Of(n.ID); claim != nil && claim.Base != "" {
		for commit, err := range s.Repo.ChangesSince(s.Ctx, claim.Base, work.Commit, nil) {
			if err != nil {
				return nil, nil, err
			}
			commits = append(commits, commit)
			named = slices.DeleteFunc(named, func(c gitstore.Commit) bool { return c.Hash == commit.Hash })
		}
	}
	net := map[string]gitstore.FileChange{}
	for _, commit := range append(commits, named...) {
		if !isCode(commit) || len(commit.Parents) > 1 {
			continue
		}
		changed, err := s.Repo.Changes(s.Ctx, commit.FirstParent(), commit.Hash, "")
		if err != nil {
			return nil, nil, err
		}
		for _, file := range changed {
			if later, seen := net[file.Path]; seen {
				file.New = later.New
			}
			net[file.Path] = file
		}
		shown = append(shown, codeCommit(commit, ""))
	}
	return shown, slices.SortedFunc(maps.Values(net), func(a, b gitstore.FileChange) int { return strings.Compare(a.Path, b.Path) }), nil
}

func readCodeFile(s *engine.Scope, file gitstore.FileChange) CodeFile {
	const largest = 256 << 10
	read := CodeFile{Path: file.Path, Kind: engine.Changed}
	if file.Old == "" {
		read.Kind = engine.Added
	} else if file.New == "" {
		read.Kind = engine.Deleted
	}
	blobs, err := s.Repo.Blobs(s.Ctx, file.Old, file.New) // A partial clone may lack one, and the file is still worth naming.
	if err == nil && !slices.ContainsFunc(blobs, func(b []byte) bool { return len(b) > largest || !utf8.Valid(b) || slices.Contains(b, 0) }) {
		read.Text = task.FieldChange{Field: file.Path, Old: strings.TrimSuffix(string(blobs[0]), "\n"), New: strings.TrimSuffix(string(blobs[1]), "\n")}
	}
	return read
}
