// Package branchwork ties the commits of a shared backlog to the code that they were made beside.
//
// A branch's name cannot do that, because names are used again. So each commit carries a Stamp,
// and Own picks out those of one branch, in any clone.
package branchwork

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gittasks/gitstore"
)

// Trailer holds a Stamp in a commit's message.
const Trailer = "Task-Work"

// Stamp says where a code branch stood when a change was made from it.
type Stamp struct {
	// Tip is the start of its commit's hash. The default branch, of which there is only ever one, has nothing else.
	Tip string
	// ID is the same for all changes from one branch in one clone.
	ID string
	// Joined is set if the branch came to that clone with commits of its own.
	Joined bool
	// Marks stand for the branch's own commits, in ways that outlast rewriting them: the authorship of
	// the first and of the last, and the last one's tree. A branch with no commit of its own has none.
	Marks []string
}

const (
	started, joined = "started", "joined"
	tipLength       = 12
)

func (s Stamp) String() string {
	if s.ID == "" {
		return s.Tip
	}
	how := started
	if s.Joined {
		how = joined
	}
	return strings.Join(append([]string{s.Tip, s.ID, how}, s.Marks...), " ")
}

// StampIn reads a commit's Stamp, which is zero if it has none.
func StampIn(message string) (s Stamp) {
	_, rest, _ := strings.Cut(message, "\n"+Trailer+": ")
	line, _, _ := strings.Cut(rest, "\n")
	words := strings.Fields(line)
	if len(words) == 0 || len(words[0]) != tipLength {
		return s
	}
	if s.Tip = words[0]; len(words) >= 3 {
		s.ID, s.Joined, s.Marks = words[1], words[2] == joined, words[3:]
	}
	return s
}

// At reports whether the branch was at a commit.
func (s Stamp) At(commit string) bool { return s.Tip != "" && strings.HasPrefix(commit, s.Tip) }

// Trunk is the default branch, with its local and fetched tips.
type Trunk struct {
	Name string
	Tips []string
}

// FindTrunk gives a zero Trunk if there is no default branch.
func FindTrunk(ctx context.Context, repo *gitstore.Repo) (trunk Trunk, err error) {
	if trunk.Name, err = repo.DefaultBranch(ctx); err != nil || trunk.Name == "" {
		return trunk, err
	}
	refs := []string{"refs/heads/" + trunk.Name}
	for _, remote := range repo.Remotes() {
		refs = append(refs, "refs/remotes/"+remote+"/"+trunk.Name)
	}
	for _, ref := range refs {
		tip, err := repo.RefValue(ctx, ref)
		if err != nil {
			return trunk, err
		}
		if tip != "" && !slices.Contains(trunk.Tips, tip) {
			trunk.Tips = append(trunk.Tips, tip)
		}
	}
	return trunk, nil
}

// StampOf describes a local branch as it is now.
func StampOf(ctx context.Context, repo *gitstore.Repo, work gitstore.Place) (Stamp, error) {
	trunk, err := FindTrunk(ctx, repo)
	if err != nil || len(work.Commit) < tipLength {
		return Stamp{}, err
	}
	stamp := Stamp{Tip: work.Commit[:tipLength]}
	if trunk.Name == "" || work.Branch == trunk.Name {
		return stamp, nil
	}
	begin, err := beginningOf(ctx, repo, work.Branch, trunk.Name)
	if stamp.ID, stamp.Joined = begin.id, begin.fetched; err != nil || slices.Contains(trunk.Tips, work.Commit) {
		return stamp, err
	}
	own, err := repo.CommitsOutside(ctx, []string{work.Commit}, trunk.Tips)
	if err == nil && !begin.fetched && slices.ContainsFunc(own, func(c gitstore.Commit) bool { return c.Hash == begin.commit }) {
		// It was either stacked on another branch, or made for commits that were there already.
		var stacked bool
		if stacked, err = onAnotherBranch(ctx, repo, begin.commit, work.Branch); stacked {
			own, err = repo.CommitsOutside(ctx, []string{work.Commit}, append(trunk.Tips, begin.commit))
		}
		stamp.Joined = !stacked
	}
	if err != nil || len(own) == 0 {
		return stamp, err
	}
	for _, of := range [][2]string{{own[len(own)-1].Hash, "author"}, {work.Commit, "author"}, {work.Commit, "tree"}} {
		mark, err := markOf(ctx, repo, of[0], of[1])
		if err != nil {
			return stamp, err
		}
		stamp.Marks = append(stamp.Marks, mark)
	}
	return stamp, nil
}

// markOf digests a header of a commit. The author's holds a time, which a rebase and an amendment keep.
func markOf(ctx context.Context, repo *gitstore.Repo, commit, header string) (string, error) {
	value, err := repo.CommitHeader(ctx, commit, header)
	return digest(value), err
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// onAnotherBranch reports whether a local or fetched branch of another name has a commit.
func onAnotherBranch(ctx context.Context, repo *gitstore.Repo, commit, branch string) (bool, error) {
	refs, err := repo.Refs(ctx, "refs/heads/", "refs/remotes/")
	if err != nil {
		return false, err
	}
	var others []string
	for _, ref := range refs {
		if !strings.HasSuffix(ref.Name, "/"+branch) {
			others = append(others, ref.Hash)
		}
	}
	outside, err := repo.CommitsOutside(ctx, []string{commit}, others)
	return err == nil && len(outside) == 0, err
}
