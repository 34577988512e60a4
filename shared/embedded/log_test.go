package embedded_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/oncue-chat/oncue/shared/embedded"
)

// A filler writes one head again and again, 10 KB at a time, and counts in its version.
type filler struct {
	db      *embedded.Table
	written int64
}

func (f *filler) write(t *testing.T, times int) {
	for range times {
		f.written++
		op := putHead("a", strconv.FormatInt(f.written, 10))
		op.Item.Doc = bytes.Repeat([]byte("x"), 10_000)
		report(t, f.db.Write(t.Context(), op))
	}
}

// Should the copy read past the log's end, writes overtake it.
func TestACheckpointOpensThoughWritesOvertakeIt(t *testing.T) {
	t.Parallel()
	for _, inRecycledLog := range []bool{false, true} {
		memory := vfs.NewMem()
		must(t, open(t, memory).Close()) // A table's very first log has a form in which Pebble can't tell a gap.
		var f filler
		var live string
		var recycled bool
		var reads int
		f.db = open(t, errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
			switch {
			case op.Kind == errorfs.OpReuseForWrite:
				recycled = true
			case op.Kind == errorfs.OpFileRead && op.Path == live:
				if reads++; reads == 3 {
					f.write(t, 12)
				}
			}
			return nil
		})))
		for inRecycledLog && !recycled {
			f.write(t, 1)
		}
		f.write(t, 4) // 40 KB, which the copy reads 32 KB at a time
		live = newestLog(t, memory)
		before := f.written
		must(t, f.db.Checkpoint("copy"))
		if got := count(t, openAt(t, "copy", memory), "a"); got != before {
			t.Fatalf("the copy has %d writes, want the %d that came before it", got, before)
		}
	}
}

func newestLog(t *testing.T, fs vfs.FS) string {
	names, err := fs.List("data")
	must(t, err)
	return "data/" + slices.Max(slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".log") }))
}

func TestTheLogGrowsInFewSteps(t *testing.T) {
	t.Parallel()
	memory := vfs.NewMem()
	f, sizes := filler{db: open(t, memory)}, map[int64]bool{}
	for range 10 {
		f.write(t, 1)
		info, err := memory.Stat(newestLog(t, memory))
		must(t, err)
		sizes[info.Size()] = true
	}
	if len(sizes) != 1 {
		t.Errorf("over ten writes the log had the sizes %v, want one", sizes)
	}
}
