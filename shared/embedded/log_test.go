package embedded_test

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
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
	memory := vfs.NewMem()
	must(t, open(t, memory).Close()) // A table's very first log has a form in which Pebble can't tell a gap.
	var f filler
	var reads atomic.Int64
	f.db = open(t, errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileRead && strings.HasSuffix(op.Path, ".log") && f.written > 0 && reads.Add(1) == 3 {
			f.write(t, 12)
		}
		return nil
	})))
	f.write(t, 4) // 40 KB, which the copy reads 32 KB at a time
	must(t, f.db.Checkpoint("copy"))
	if got := count(t, openAt(t, "copy", memory), "a"); got != 4 {
		t.Fatalf("the copy has %d writes, want the 4 that came before it", got)
	}
}

func TestTheLogGrowsInFewSteps(t *testing.T) {
	t.Parallel()
	memory := vfs.NewMem()
	f, sizes := filler{db: open(t, memory)}, map[int]bool{}
	for range 10 {
		f.write(t, 1)
		names, err := memory.List("data")
		must(t, err)
		for _, name := range names {
			if strings.HasSuffix(name, ".log") {
				log, err := memory.Open("data/" + name)
				must(t, err)
				content, err := io.ReadAll(log)
				must(t, err)
				sizes[len(content)] = true
			}
		}
	}
	if len(sizes) != 1 {
		t.Errorf("over ten writes the log had the sizes %v, want one", sizes)
	}
}
