package embedded

import "github.com/cockroachdb/pebble/v2"

// heldCompactions runs no compaction until it is released. Pebble's Open would begin one that the last
// run left owing and then wait for it, which on a large store takes twenty times as long as the rest.
type heldCompactions struct {
	pebble.CompactionScheduler
	permit pebble.CompactionGrantHandle
}

func holdCompactions() *heldCompactions {
	// This is Pebble's default scheduler, but for a ticker that notices a raised limit. Ours is always one.
	return &heldCompactions{CompactionScheduler: pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()}
}

// Register takes the only permit.
func (h *heldCompactions) Register(goroutines int, db pebble.DBForCompaction) {
	h.CompactionScheduler.Register(goroutines, db)
	_, h.permit = h.TrySchedule()
}

func (h *heldCompactions) release() { h.permit.Done() }
