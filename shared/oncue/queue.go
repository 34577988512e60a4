package oncue

import (
	"context"
	"time"
)

// MaxDelay is the longest wait that a queue carries, as in SQS. The sweep covers longer ones.
const MaxDelay = 15 * time.Minute

// A Kind says what work a wake-up is for.
type Kind string

// The kinds of wake-up. The first four name a conversation, and the others a task.
const (
	KindTurn     Kind = "turn"
	KindRecover  Kind = "recover"  // a turn whose worker may have died: from the sweep, or a queue's redelivery
	KindDeliver  Kind = "deliver"  // first attempts at messages
	KindRetry    Kind = "retry"    // a RETRYING message, apart so that it can't starve first attempts
	KindMemory   Kind = "memory"   // a task that needs a model
	KindNotice   Kind = "notice"   // the first attempt at a notice
	KindRenotice Kind = "renotice" // a later one
	KindStatus   Kind = "status"   // a status check
	KindChore    Kind = "chore"    // any other task, which waits for nothing but the table
)

// Lane is the kind whose line this kind waits in. Within a lane, wake-ups with the same workspace
// and id run one at a time. That is an economy: conditional writes are the lock.
func (k Kind) Lane() Kind {
	if k == KindRecover {
		return KindTurn
	}
	return k
}

// FollowsFailure tells the work whose receiver has failed once, and may well hang.
func (k Kind) FollowsFailure() bool { return k == KindRetry || k == KindRenotice || k == KindStatus }

// NeedsModel tells the work of the execute function from that of deliver.
func (k Kind) NeedsModel() bool { return k.Lane() == KindTurn || k == KindMemory }

// A Wake tells a worker where to look. The table says what to do there, so a wake-up that is
// lost, repeated, early or late changes timing and never outcome.
type Wake struct {
	Kind      Kind   `json:"kind"`
	Workspace string `json:"workspace"`
	ID        string `json:"id"`
}

// A Queue is the seam that carries wake-ups.
type Queue interface {
	// Wake has a worker woken after the delay: at once for zero or less, and never for more than
	// MaxDelay.
	Wake(ctx context.Context, w Wake, delay time.Duration) error
}

// A Job is a wake-up in a worker's hands.
type Job struct {
	Wake
	// Fits reports whether there is time to wait so long and then save. When there isn't, because a
	// function's deadline is near or the server is stopping, the worker hands over with a wake-up.
	Fits func(wait time.Duration) bool
}

// A Handler does what is due for a job. After an error, the wake-up should come again.
type Handler func(ctx context.Context, job Job) error
