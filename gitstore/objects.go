package gitstore

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git names objects.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"gittasks/internal/fault"
)

const (
	commitObject = plumbing.CommitObject
	treeObject   = plumbing.TreeObject
	blobObject   = plumbing.BlobObject

	noLimit = math.MaxInt64
)

var errTooLarge = errors.New("larger than the limit")

// objectStore reads git's objects, from any number of goroutines. Loose ones,
// which include all that were written lately, are read directly. The rest
// come from git cat-file: go-git loads every pack's whole index first, and
// knows nothing of partial clones or SHA-256 packs.
type objectStore struct {
	repo     *Repo
	hashSize int
	trees    sync.Map // hash to tree

	mu  sync.Mutex
	cat *catFile
}

func newObjectStore(r *Repo, format string) *objectStore {
	if format == "sha256" {
		return &objectStore{repo: r, hashSize: sha256.Size}
	}
	return &objectStore{repo: r, hashSize: sha1.Size}
}

// Blobs reads blobs by their hashes. An empty hash gives nil.
func (r *Repo) Blobs(ctx context.Context, hashes ...string) ([][]byte, error) {
	blobs := make([][]byte, len(hashes))
	for i, hash := range hashes {
		if hash == "" {
			continue
		}
		var err error
		if blobs[i], err = r.objects.read(ctx, hash, blobObject, noLimit); err != nil {
			return nil, err
		}
	}
	return blobs, nil
}

func (s *objectStore) isHash(text string) bool {
	return len(text) == 2*s.hashSize && strings.Trim(text, "0123456789abcdef") == ""
}

// ZeroHash is how git's commands spell "no object".
func (r *Repo) ZeroHash() string { return strings.Repeat("0", 2*r.objects.hashSize) }

// hash names an object as git would.
func (s *objectStore) hash(kind plumbing.ObjectType, data []byte) string {
	digest := s.newDigest()
	digest.Write(objectHeader(kind, data))
	digest.Write(data)
	return hex.EncodeToString(digest.Sum(nil))
}

func (s *objectStore) newDigest() hash.Hash {
	if s.hashSize == sha1.Size {
		return sha1.New() //nolint:gosec // It is how git names objects.
	}
	return sha256.New()
}

// BlobHash is the name that git gives a file's content, or "" for nil.
func (r *Repo) BlobHash(data []byte) string {
	if data == nil {
		return ""
	}
	return r.objects.hash(blobObject, data)
}

func objectHeader(kind plumbing.ObjectType, data []byte) []byte {
	return []byte(kind.String() + " " + strconv.Itoa(len(data)) + "\x00")
}

func (s *objectStore) loosePath(hash string) string {
	return filepath.Join(s.repo.commonDir, "objects", hash[:2], hash[2:])
}

// read gives an object's content, which is never nil, or errTooLarge.
func (s *objectStore) read(ctx context.Context, hash string, kind plumbing.ObjectType, limit int64) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !s.isHash(hash) {
		return nil, missingObject(hash, kind)
	}
	// Git has the last word on a loose object that is absent or unreadable.
	if data, err := s.readLoose(hash, kind, limit); err == nil || errors.Is(err, errTooLarge) {
		return data, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cat == nil || s.cat.ended {
		cat, err := startCatFile(ctx, s.repo)
		if err != nil {
			return nil, err
		}
		s.cat = cat
	}
	return s.cat.read(ctx, hash, kind, limit)
}

func (s *objectStore) readLoose(hash string, kind plumbing.ObjectType, limit int64) ([]byte, error) {
	file, err := os.Open(s.loosePath(hash))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return nil, err
	}
	object := bufio.NewReaderSize(inflated, 64)
	header, err := object.ReadSlice(0)
	found, digits, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, sizeErr := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil:
		return nil, err
	case found != kind.String() || sizeErr != nil || size < 0:
		return nil, missingObject(hash, kind)
	case size > limit:
		return nil, errTooLarge
	}
	data := make([]byte, size)
	_, err = io.ReadFull(object, data)
	return data, err
}

func (s *objectStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cat != nil {
		_ = s.cat.end()
	}
}

func missingObject(hash string, kind plumbing.ObjectType) error {
	return fault.New(fault.NotFound, "the repository has no %s %s", kind, hash).
		Remedy("In a shallow or partial clone, fetch the rest of the history. Otherwise run git fsck.")
}

func damagedObject(hash string) error {
	return fault.New(fault.Internal, "the git object %s is damaged", hash).Remedy("Run git fsck to learn more.")
}
