package embedded

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// logCategory is how Pebble tells a file system that a file is its write-ahead log.
const logCategory = "pebble-wal"

// An fsync of a file that has grown must write its inode too. Pebble spares that only once it has
// full logs to recycle, some tens of megabytes after a start. So zeros go ahead of the log, enough
// for some hundreds of writes.
var zeros [256 << 10]byte

// logs is a file system that looks after the log that is being written.
type logs struct {
	vfs.FS
	live atomic.Pointer[log]
}

type log struct {
	vfs.File
	name string
	size int64        // of the file
	end  atomic.Int64 // of what Pebble has written
}

func (l *logs) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := l.FS.Create(name, category)
	if err != nil || category != logCategory {
		return file, err
	}
	return l.begin(file, name)
}

// ReuseForWrite is used for logs alone.
func (l *logs) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := l.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	return l.begin(file, name)
}

func (l *logs) begin(file vfs.File, name string) (vfs.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	live := &log{File: file, name: name, size: info.Size()}
	l.live.Store(live)
	return live, nil
}

func (l *log) Write(p []byte) (int, error) {
	n, err := l.File.Write(p)
	if end := l.end.Add(int64(n)); err == nil && end > l.size {
		l.size = end + int64(len(zeros))
		_, err = l.WriteAt(zeros[:], end)
	}
	return n, err
}

// Open ends the live log where it stands. A checkpoint that read on could be overtaken by the
// writer, and copy a gap with later records behind it, which Pebble takes for damage.
func (l *logs) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := l.FS.Open(name, opts...)
	if live := l.live.Load(); err == nil && live != nil && live.name == name {
		return prefix{file, io.LimitReader(file, live.end.Load())}, nil
	}
	return file, err
}

type prefix struct {
	vfs.File
	rest io.Reader
}

func (p prefix) Read(b []byte) (int, error) { return p.rest.Read(b) }
