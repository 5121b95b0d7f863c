package gitstore

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gittasks/internal/atomicfile"
)

// Every read on a branch asks the same few questions about the same objects. Objects never change, so
// the methods here keep their answers in the cache folder. Each is otherwise the method that it names.

// CachedChanges is Changes, for two commits that are given by their hashes.
func (r *Repo) CachedChanges(ctx context.Context, from, to, dir string) ([]FileChange, error) {
	if from == to {
		return nil, nil
	}
	answer, err := r.cachedAnswer([]string{"changes", from, to, dir}, func() (answer []string, err error) {
		changes, err := r.Changes(ctx, from, to, dir)
		for _, change := range changes {
			answer = append(answer, change.Path, change.Old, change.New)
		}
		return answer, err
	})
	var changes []FileChange
	for change := range slices.Chunk(answer, 3) {
		changes = append(changes, FileChange{Path: change[0], Old: change[1], New: change[2]})
	}
	return changes, err
}

// CachedMergeBase is MergeBase, for two commits that are given by their hashes.
func (r *Repo) CachedMergeBase(ctx context.Context, a, b string) (string, error) {
	// These three can give a commit other parents.
	replaced, err := r.Refs(ctx, "refs/replace/")
	if err != nil {
		return "", err
	}
	grafts, _ := os.ReadFile(r.commonPath("info/grafts")) // Few repositories have it.
	answer, err := r.cachedAnswer([]string{"merge-base", a, b, r.ShallowEnds(), fmt.Sprint(replaced), string(grafts)}, func() ([]string, error) {
		base, err := r.MergeBase(ctx, a, b)
		return []string{base}, err
	})
	return answer[0], err
}

// CachedBlobs is Blobs, for many small ones.
func (r *Repo) CachedBlobs(ctx context.Context, hashes []string) ([]string, error) {
	return r.cachedAnswer(append([]string{"blobs"}, hashes...), func() (answer []string, err error) {
		blobs, err := r.Blobs(ctx, hashes...)
		for _, blob := range blobs {
			answer = append(answer, string(blob))
		}
		return answer, err
	})
}

// cachedAnswer keeps each answer in one of a fixed number of files, so they need no clearing out. A file holds
// its question and a checksum, and one that is missing, torn or about another question only costs time.
func (r *Repo) cachedAnswer(question []string, find func() ([]string, error)) ([]string, error) {
	const files, largest = 256, 256 << 10
	asked := joinTexts(question...)
	name := filepath.Join(r.StateDir(), "cache", fmt.Sprintf("answer-%d-v1", crc32.ChecksumIEEE([]byte(asked))%files))
	data, _ := os.ReadFile(name)
	if parts := splitTexts(string(data)); len(parts) == 3 && parts[0] == asked && parts[2] == checksum(parts[1]) {
		return splitTexts(parts[1]), nil
	}
	answer, err := find()
	if joined := joinTexts(answer...); err == nil && len(joined) <= largest {
		// This fails in a store too small to have a cache folder, which has little to gain.
		_ = atomicfile.WriteQuickly(name, []byte(joinTexts(asked, joined, checksum(joined))), 0o666)
	}
	return answer, err
}

func checksum(text string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(text))) }

// joinTexts puts each text after its length and a colon.
func joinTexts(texts ...string) string {
	var joined strings.Builder
	for _, text := range texts {
		joined.WriteString(strconv.Itoa(len(text)) + ":")
		joined.WriteString(text)
	}
	return joined.String()
}

// splitTexts gives nil for anything that joinTexts did not write.
func splitTexts(joined string) (texts []string) {
	for joined != "" {
		number, rest, _ := strings.Cut(joined, ":")
		length, err := strconv.Atoi(number)
		if err != nil || length < 0 || length > len(rest) {
			return nil
		}
		texts, joined = append(texts, rest[:length]), rest[length:]
	}
	return texts
}
