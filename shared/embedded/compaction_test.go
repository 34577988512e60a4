package embedded_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A gatedDisk calls gate before a compaction writes a file.
type gatedDisk struct {
	vfs.FS
	gate func()
}

func (d gatedDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if category == "pebble-compaction" {
		d.gate()
	}
	return d.FS.Create(name, category)
}

// Each start flushes one more file over the same key, which soon calls for a compaction.
func TestAStartWaitsForNoCompactionAndLeavesNoneUndone(t *testing.T) {
	t.Parallel()
	memory := vfs.NewMem()
	var compactions atomic.Int64
	for i := range 10 {
		opened := make(chan struct{})
		db := open(t, gatedDisk{memory, func() {
			compactions.Add(1)
			select {
			case <-opened:
			case <-time.After(time.Minute):
				t.Error("the start is waiting for a compaction")
			}
		}})
		close(opened)
		must(t, db.Write(t.Context(), putHead("a", strconv.Itoa(i))))
		must(t, db.Close())
		if t.Failed() {
			return
		}
	}
	if compactions.Load() == 0 {
		t.Error("nothing was ever compacted")
	}
}
