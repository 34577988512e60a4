// Package embedded holds the drivers that let OnCue run as one binary: a table on Pebble, and a
// queue in memory.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

var (
	// ErrInUse says that this process or another has the data folder open.
	ErrInUse = errors.New("the data folder is in use")
	// ErrClosed says that the table was closed.
	ErrClosed = errors.New("embedded: the table is closed")
)

const (
	// A memtable holds some seconds of a busy server's writes, so that most versions of a head and
	// most entries of the Due index die before they reach a file.
	memtableBytes = 16 << 20
	// Memtables count against the cache, so this is close to all the memory that Pebble takes. Without cgo
	// it is in Go's heap, where it counts twice; the system's own cache of the files does the rest.
	cacheBytes = 64 << 20
	// Ten bits a key spare 99 in 100 reads of a file that lacks the key.
	bloomBits = 10
)

// Options are the settings of a Table. The zero value is right for a server.
type Options struct {
	FS vfs.FS // nil for the disk
}

// A Table is a table.Table in a folder.
type Table struct {
	db         *pebble.DB
	partitions locks

	inUse  sync.RWMutex // held shared by every call, since a closed Pebble panics
	closed bool
}

// Open opens the table in dir, creating it if need be.
func Open(dir string, opts Options) (*Table, error) {
	if opts.FS == nil {
		opts.FS = disk{vfs.Default}
	}
	config := &pebble.Options{
		FS:            exclusive{&logs{FS: opts.FS}},
		Logger:        logger{},
		EventListener: &pebble.EventListener{BackgroundError: backgroundError, WALCreated: logCreated},
		// Named, so that a newer Pebble can't upgrade a folder unasked.
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   cacheBytes,
		MemTableSize:                memtableBytes,
		MemTableStopWritesThreshold: 3,
		LBaseMaxBytes:               16 * memtableBytes,
	}
	// Deeper levels inherit the filter, and double the size.
	config.Levels[0].FilterPolicy = bloom.FilterPolicy(bloomBits)
	config.TargetFileSizes[0] = memtableBytes / 2
	compactions := holdCompactions()
	config.Experimental.CompactionScheduler = compactions
	db, err := pebble.Open(dir, config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	compactions.release()
	return &Table{db: db}, nil
}

// Close waits for the calls under way and releases the folder. Later calls return ErrClosed.
func (t *Table) Close() error {
	t.inUse.Lock()
	defer t.inUse.Unlock()
	if t.closed {
		return nil
	}
	t.closed = true
	return t.db.Close()
}

// Checkpoint copies the table as of one moment to dir, which must not exist, while writes go on.
// Open opens the copy.
func (t *Table) Checkpoint(dir string) error {
	if err := t.enter(context.Background()); err != nil {
		return err
	}
	defer t.leave()
	return t.db.Checkpoint(dir, pebble.WithFlushedWAL())
}

// enter admits a call, which must then leave. It refuses an ended context, as DynamoDB's client does.
func (t *Table) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t.inUse.RLock()
	if t.closed {
		t.leave()
		return ErrClosed
	}
	return nil
}

func (t *Table) leave() { t.inUse.RUnlock() }

// exclusive gives a name to the failure to lock a folder.
type exclusive struct{ vfs.FS }

func (e exclusive) Lock(name string) (io.Closer, error) {
	lock, err := e.FS.Lock(name)
	if _, unreachable := errors.AsType[*fs.PathError](err); err != nil && !unreachable {
		return nil, fmt.Errorf("%w (%w)", ErrInUse, err)
	}
	return lock, err
}

type disk struct{ vfs.FS }

// MkdirAll keeps users' conversations from the machine's other accounts.
func (d disk) MkdirAll(dir string, _ os.FileMode) error { return d.FS.MkdirAll(dir, 0o700) }

// Lock resolves the path, because within one process Pebble tells locks apart by name alone.
func (d disk) Lock(name string) (io.Closer, error) {
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	return d.FS.Lock(filepath.Join(dir, filepath.Base(name)))
}
