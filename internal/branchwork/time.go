package branchwork

import (
	"context"
	"slices"
	"time"

	"gittasks/gitstore"
)

// BacklogAt gives the commit at which a backlog stood when a code commit was made.
//
// A change that is stamped with that commit came after it. For the rest there are only the clocks of
// many machines, so it cuts the backlog's history at the point that the fewest of them contradict.
func BacklogAt(ctx context.Context, repo *gitstore.Repo, backlog, code string) (string, error) {
	// So many changes in a row do not come from wrong clocks, and the rest need not be read.
	const decisive = 200
	made, err := timeOf(ctx, repo, code)
	if err != nil {
		return "", err
	}
	// lead counts the changes passed since the cut that seem earlier than the code, less those that seem later.
	cut, lead, moveOn := "", 0, true
	for commit, err := range repo.Log(ctx, gitstore.Walk{From: backlog, FirstParent: true}) {
		if err != nil {
			return "", err
		}
		if moveOn {
			cut, lead = commit.Hash, 0
		}
		if commit.Committed.After(made) {
			lead--
		} else if lead++; lead == decisive {
			break
		}
		moveOn = lead <= 0 || StampIn(commit.Message).At(code)
	}
	return cut, nil
}

// timeOf is when a commit reached the default branch, or else when it was first written, which a rebase does not change.
func timeOf(ctx context.Context, repo *gitstore.Repo, code string) (time.Time, error) {
	commit, err := repo.Summary(ctx, code)
	if err != nil || commit.Authored.Equal(commit.Committed) {
		return commit.Committed, err
	}
	trunk, err := FindTrunk(ctx, repo)
	if err != nil || len(trunk.Tips) == 0 || slices.Contains(trunk.Tips, code) {
		return commit.Committed, err
	}
	if unmerged, err := repo.CommitsOutside(ctx, []string{code}, trunk.Tips); err != nil || len(unmerged) == 0 {
		return commit.Committed, err
	}
	return commit.Authored, nil
}
