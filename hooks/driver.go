package hooks

import (
	"context"
	"path/filepath"

	"gittasks/gitstore"
	"gittasks/internal/backend/shared"
	"gittasks/internal/task"
)

const (
	driverName = "git-tasks"
	driverKey  = "merge." + driverName + ".driver"

	// The binary answers with a word, and git merges as text on any other outcome:
	// a missing binary, a crash or a file that cannot be read. A driver that merely
	// failed would leave a conflict with no markers in it.
	driverCommand = `case "$(` + binary + ` hooks merge -- %O %A %B %P 2>/dev/null)" in clean) ;; conflict) exit 1 ;; ` +
		`*) git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1 ;; esac`
)

func installDriver(ctx context.Context, repo *gitstore.Repo) (bool, error) {
	if repo.Config(driverKey) == driverCommand {
		return false, nil
	}
	return true, repo.SetConfig(ctx, driverKey, driverCommand)
}

func uninstallDriver(ctx context.Context, repo *gitstore.Repo) (bool, error) {
	before := repo.Config(driverKey)
	if before == "" {
		return false, nil
	}
	err := repo.UnsetConfig(ctx, driverKey)
	return repo.Config(driverKey) != before, err
}

func driverState(ctx context.Context, repo *gitstore.Repo) (State, error) {
	state := State{Name: MergeDriver, Path: shown(repo, filepath.Join(repo.CommonDir(), "config")), Installed: repo.Config(driverKey) != ""}
	if !state.Installed {
		state.Problem = NotInstalled
		return state, nil
	}
	named, err := repo.MergeDriverOf(ctx, task.NewPath("", "task", ""))
	if err != nil || named == driverName {
		return state, err
	}
	// A shared backlog's own branch has the attribute, and the code's branches have no tasks to merge.
	backlog, err := shared.Detect(ctx, repo)
	if backlog == nil {
		state.Problem = "no attribute names it for task files"
		state.Line, state.AddTo = "*.md merge="+driverName, task.AttributesPath
	}
	return state, err
}
