package gitstore

import "context"

// Uncommitted lists the files under dir in which this checkout differs from its
// commit, untracked ones included and ignored ones not. It takes no lock.
func (r *Repo) Uncommitted(ctx context.Context, dir string) (paths []string, err error) {
	records, err := r.Git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all").WithPaths(dir).Records(ctx)
	for _, record := range records {
		paths = append(paths, record[len("XY "):])
	}
	return paths, err
}

// IgnoredIn lists the untracked files under dir that git ignores.
func (r *Repo) IgnoredIn(ctx context.Context, dir string) ([]string, error) {
	return r.Git("ls-files", "-z", "--others", "--ignored", "--exclude-standard").WithPaths(dir).Records(ctx)
}
