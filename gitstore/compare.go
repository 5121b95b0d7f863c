package gitstore

import (
	"context"
	"errors"
	"path"

	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/fault"
)

// Comparer compares many commits with one. Repo.Changes decodes and keeps every tree that it meets, which for
// hundreds of commits of a large folder is a gigabyte. A Comparer keeps only the base's, still encoded.
type Comparer struct {
	repo *Repo
	dir  string
	skip func(dir string) bool
	base entry
	kept map[string]string // the base's trees, by ID
}

// Comparer compares the files below dir, but for the folders that skip names, with those of a base commit.
func (r *Repo) Comparer(ctx context.Context, base, dir string, skip func(dir string) bool) (*Comparer, error) {
	top, err := r.entryAt(ctx, base, dir)
	return &Comparer{repo: r, dir: dir, skip: skip, base: top, kept: map[string]string{}}, err
}

// Differing lists, by path, the files that a commit has otherwise than the base. One that it lacks has no Blob.
func (c *Comparer) Differing(ctx context.Context, commit string) ([]File, error) {
	top, err := c.repo.entryAt(ctx, commit, c.dir)
	if err != nil {
		return nil, err
	}
	return c.compare(ctx, c.dir, c.base, top, nil)
}

// Read gives the content of a file that Differing listed. The error is LIMIT for one of over limit bytes.
func (c *Comparer) Read(ctx context.Context, file File, limit int64) ([]byte, error) {
	if file.Link {
		return nil, linkRefusal(file.Path)
	}
	data, err := c.repo.objects.read(ctx, file.Stamp.Blob, blobObject, limit)
	if errors.Is(err, errTooLarge) {
		return nil, fault.New(fault.Limit, "%s is larger than the limit of %d bytes", file.Path, limit)
	}
	return data, err
}

func (c *Comparer) compare(ctx context.Context, name string, base, other entry, files []File) (_ []File, err error) {
	if base == other || (base.isFolder() || other.isFolder()) && c.skip(name) {
		return files, nil
	}
	if base.blob() != "" || other.blob() != "" {
		files = append(files, File{Path: name, Stamp: Stamp{Blob: other.blob()}, Link: other.mode == modeLink})
	}
	objects := c.repo.objects
	left, known := c.kept[base.id]
	if !known {
		if left, err = objects.encodedTree(ctx, base); err != nil {
			return nil, err
		}
		c.kept[base.id] = left
	}
	right, err := objects.encodedTree(ctx, other)
	for err == nil && len(left)+len(right) > 0 {
		a, leftSize := objects.firstEntry(left)
		b, rightSize := objects.firstEntry(right)
		if leftSize < 0 || rightSize < 0 {
			return nil, damagedObject(other.hash())
		}
		if left[:leftSize] != right[:rightSize] {
			inner := a.name
			if order := compareEntries(a, b); rightSize == 0 || leftSize > 0 && order < 0 {
				b, rightSize = entry{}, 0
			} else if leftSize == 0 || order > 0 {
				a, leftSize, inner = entry{}, 0, b.name
			}
			if fspath.Check(inner) == nil {
				files, err = c.compare(ctx, path.Join(name, inner), a, b, files)
			}
		}
		left, right = left[leftSize:], right[rightSize:]
	}
	return files, err
}
