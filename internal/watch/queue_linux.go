package watch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Queue tells which files have changed since it was last asked. Unlike Run it never lags: the kernel queues
// an event before the writer's system call returns, and Drain reads the queue itself. It serves one goroutine at a time.
type Queue struct {
	fd     int
	mounts int // the table of mounts, since a mount hides a folder's files with no event
	root   string
	names  map[int32][]string // by watch; a file that has hard links, or was renamed, has several
	most   int
}

// NewQueue begins a queue for paths below a folder. It fails where the system has no such thing.
func NewQueue(root string) (*Queue, error) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if err != nil {
		return nil, err
	}
	allowed, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil {
		return nil, err
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	// The user's editor needs watches too.
	return &Queue{fd: fd, mounts: mounts, root: root, names: map[int32][]string{}, most: allowed / 4}, nil
}

// Close gives the watches back.
func (q *Queue) Close() { _, _ = unix.Close(q.fd), unix.Close(q.mounts) }

// AddFolder watches the names in a folder. It fails on a file system that can change
// without this kernel's knowledge, as those on a network or behind FUSE can.
func (q *Queue) AddFolder(name string) error {
	var system unix.Statfs_t
	if err := unix.Statfs(filepath.Join(q.root, name), &system); err != nil {
		return err
	}
	const zfs = 0x2fc12fc1
	switch kind := uint32(system.Type); kind { //nolint:gosec // The numbers have 32 bits, in a type that differs between processors.
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfs,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return q.AddFile(name)
	default:
		return fmt.Errorf("the file system of %s, of type %#x, may not report every change", name, kind)
	}
}

// AddFile watches a file, or a link itself. Its folder's watch is not enough,
// because that hears nothing of a write through a hard link in another folder.
func (q *Queue) AddFile(name string) error {
	if len(q.names) >= q.most {
		return fmt.Errorf("more than %d files to watch", q.most)
	}
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	added, err := unix.InotifyAddWatch(q.fd, filepath.Join(q.root, name), events|unix.IN_DONT_FOLLOW)
	if watch := int32(added); err == nil && !slices.Contains(q.names[watch], name) { //nolint:gosec // The kernel gave an int32.
		q.names[watch] = append(q.names[watch], name)
	}
	return err
}

// Drain gives the paths at or below which something has changed, without waiting. If it fails, as it does
// after a mount or an overflow of the kernel's queue, anything may have changed and the Queue is of no more use.
func (q *Queue) Drain() (map[string]bool, error) {
	table := []unix.PollFd{{Fd: int32(q.mounts), Events: unix.POLLPRI}} //nolint:gosec // A descriptor fits.
	if altered, err := unix.Poll(table, 0); altered > 0 || err != nil && !errors.Is(err, unix.EINTR) {
		return nil, ErrEventsLost
	}
	changed := map[string]bool{}
	var buffer [4096]byte
	// A writer that never rests must not keep the caller here.
	for range 4096 {
		size, err := unix.Read(q.fd, buffer[:])
		if errors.Is(err, unix.EAGAIN) {
			return changed, nil
		}
		if err != nil {
			return nil, err
		}
		for events := buffer[:size]; len(events) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:]) //nolint:gosec // It is an int32.
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
				return nil, ErrEventsLost
			}
			entry := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
			for _, name := range q.names[watch] {
				changed[filepath.Join(name, entry)] = true
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(q.names, watch)
			}
			events = events[end:]
		}
	}
	return nil, ErrEventsLost
}
