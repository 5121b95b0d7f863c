package gitstore

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gittasks/gitstore/gitcmd"
	"gittasks/gitstore/internal/fspath"
	"gittasks/internal/atomicfile"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

// packFrom is the number of objects from which a batch is stored as one pack.
// It is the number at which git fetch does the same.
const packFrom = 100

// diskBlock is roughly the least room that a file takes.
const diskBlock = 4 << 10

// Batch gathers new objects, so that they can be written in one go.
type Batch struct {
	store   *objectStore
	objects []newObject
	seen    map[string]bool
	// folders hold names of new objects, which are not on disk until Sync.
	folders []string
	// LooseBytes is roughly the disk space that the flushed loose objects take.
	LooseBytes int64
}

type newObject struct {
	hash string
	kind plumbing.ObjectType
	data []byte
}

// NewBatch begins an empty batch.
func (r *Repo) NewBatch() *Batch { return &Batch{store: r.objects, seen: map[string]bool{}} }

// AddBlob queues a file's content and returns its hash, which is "" for nil.
func (b *Batch) AddBlob(data []byte) string {
	if data == nil {
		return ""
	}
	return b.add(blobObject, data)
}

// AddFiltered has git store a file through its clean filter, with settings overridden.
func (b *Batch) AddFiltered(ctx context.Context, path string, data []byte, settings ...string) (string, error) {
	return b.addWithGit(ctx, b.store.repo.Git("hash-object", "-w", "--stdin", "--path="+path).WithConfig(settings...).WithInput(data))
}

func (b *Batch) addWithGit(ctx context.Context, git *gitcmd.Command) (hash string, err error) {
	err = despiteGC(func() error {
		hash, err = git.Text(ctx)
		return err
	})
	if err == nil {
		b.LooseBytes += diskBlock
		b.folders = append(b.folders, filepath.Dir(b.store.loosePath(hash)))
	}
	return hash, err
}

// despiteGC repeats the writing of a loose object whose folder vanished. Git gc
// removes the empty ones, even one that was made a moment ago for this object.
func despiteGC(write func() error) error {
	const attempts = 10
	err := write()
	for i := 1; i < attempts && (errors.Is(err, fs.ErrNotExist) || strings.Contains(gitcmd.Stderr(err), "temporary file: No such file")); i++ {
		err = write()
	}
	return err
}

// add queues an object and returns its hash.
func (b *Batch) add(kind plumbing.ObjectType, data []byte) string {
	hash := b.store.hash(kind, data)
	if !b.seen[hash] {
		b.seen[hash] = true
		b.objects = append(b.objects, newObject{hash: hash, kind: kind, data: data})
	}
	return hash
}

// Flush writes the queued objects to the repository.
func (b *Batch) Flush(ctx context.Context) error {
	objects, r := b.objects, b.store.repo
	b.objects = nil
	if len(objects) >= packFrom {
		b.folders = append(b.folders, r.commonPath("objects/pack"))
		return r.Git("index-pack", "--stdin").WithInputFrom(func(w io.Writer) { b.writePack(w, objects) }).Run(ctx)
	}
	for _, object := range objects {
		b.folders = append(b.folders, filepath.Dir(b.store.loosePath(object.hash)))
	}
	if len(objects) > 0 && r.gitMustWriteObjects() {
		var pack bytes.Buffer
		b.writePack(&pack, objects)
		b.LooseBytes += int64(pack.Len() + len(objects)*diskBlock)
		return despiteGC(func() error { return r.Git("unpack-objects", "-q").WithInput(pack.Bytes()).Run(ctx) })
	}
	// A small object takes a disk block anyway, and compressing a large tree takes longer than
	// the rest of a commit. Git compresses them when it packs.
	stored, _ := zlib.NewWriterLevel(nil, zlib.NoCompression) // The level is valid.
	var group errgroup.Group
	for _, object := range objects {
		var file bytes.Buffer
		file.Grow(len(object.data) + diskBlock)
		deflate(stored, &file, objectHeader(object.kind, object.data), object.data)
		b.LooseBytes += int64(file.Len() + diskBlock)
		group.Go(func() error {
			return despiteGC(func() error { return writeLoose(b.store.loosePath(object.hash), file.Bytes()) })
		})
	}
	return group.Wait()
}

// Sync flushes the batch, and returns once its objects are on disk under their names.
func (b *Batch) Sync(ctx context.Context) error {
	if err := b.Flush(ctx); err != nil || len(b.folders) == 0 {
		return err
	}
	folders := append(b.folders, b.store.repo.commonPath("objects"))
	b.folders = nil
	return atomicfile.Sync(folders...)
}

// gitMustWriteObjects reports whether a setting asks for more than a plain file.
func (r *Repo) gitMustWriteObjects() bool {
	return cmp.Or(r.Config("core.sharedRepository"), r.Config("core.createObject"), r.Config("extensions.compatObjectFormat")) != ""
}

// writeLoose replaces an object that is already there: git may have left that
// unsynced or, after a power cut, empty. The new time also keeps git prune away.
func writeLoose(path string, data []byte) error {
	if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Git itself clears away files with this prefix that a crash leaves.
	aside := filepath.Join(filepath.Dir(path), "tmp_obj_"+rand.Text())
	defer func() { _ = os.Remove(aside) }()
	if err := atomicfile.Create(aside, data, 0o444); err != nil {
		return err
	}
	if err := os.Rename(aside, path); err != nil && !fspath.Exists(path) {
		return err
	}
	return nil
}

// deflate writes one zlib stream.
func deflate(with *zlib.Writer, out io.Writer, parts ...[]byte) {
	with.Reset(out)
	for _, part := range parts {
		_, _ = with.Write(part)
	}
	_ = with.Close()
}

// writePack encodes objects in git's pack format, without deltas.
func (b *Batch) writePack(w io.Writer, objects []newObject) {
	const version = 2
	header := binary.BigEndian.AppendUint32([]byte("PACK"), version)
	checksum := b.store.newDigest()
	pack := io.MultiWriter(w, checksum)
	_, _ = pack.Write(binary.BigEndian.AppendUint32(header, uint32(len(objects))))
	quick, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	for _, object := range objects {
		// The type and the size's low four bits, then the rest of the size as a varint.
		size := uint64(len(object.data))
		entry := []byte{byte(object.kind)<<4 | byte(size&0xf)}
		if size > 0xf {
			entry[0] |= 0x80
			entry = binary.AppendUvarint(entry, size>>4)
		}
		_, _ = pack.Write(entry)
		deflate(quick, pack, object.data)
	}
	_, _ = w.Write(checksum.Sum(nil))
}
