package cloud

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/oncue"
)

// maxGroupBytes is SQS's limit on a MessageGroupId.
const maxGroupBytes = 128

// QueueURLs locates the queues.
type QueueURLs struct {
	Turns      string // FIFO: work that needs a model
	Deliveries string // FIFO: first attempts at messages and notices, and chores
	Retries    string // FIFO: later attempts, and status checks
	Timers     string // standard, since FIFO has no delay for one message
}

// A Queue is an oncue.Queue on SQS. A message's body is the JSON of an oncue.Wake.
type Queue struct {
	client *sqs.Client
	urls   QueueURLs
}

// NewQueue returns a queue that sends to urls.
func NewQueue(client *sqs.Client, urls QueueURLs) *Queue { return &Queue{client, urls} }

// Wake implements oncue.Queue. A delayed wake-up goes to the timers queue, whose reader must pass
// it to Wake again with no delay.
func (q *Queue) Wake(ctx context.Context, w oncue.Wake, delay time.Duration) error {
	if delay > oncue.MaxDelay {
		return nil
	}
	body, err := json.Marshal(w)
	if err != nil {
		return err
	}
	message := &sqs.SendMessageInput{MessageBody: new(string(body))}
	if delay > 0 {
		message.QueueUrl = &q.urls.Timers
		// Rounded up: a worker that is woken early can only ask again.
		message.DelaySeconds = int32((delay + time.Second - 1) / time.Second)
	} else {
		message.QueueUrl = new(q.fifoFor(w.Kind))
		message.MessageGroupId = new(group(w))
		// SQS would drop a repeated id for five minutes, even after the first was handled.
		message.MessageDeduplicationId = new(rand.Text())
	}
	_, err = q.client.SendMessage(ctx, message)
	return err
}

func (q *Queue) fifoFor(kind oncue.Kind) string {
	switch {
	case kind.NeedsModel():
		return q.urls.Turns
	case kind.FollowsFailure():
		return q.urls.Retries
	default:
		return q.urls.Deliveries
	}
}

func group(w oncue.Wake) string {
	name := string(w.Kind.Lane()) + "/" + w.Workspace + "/" + w.ID
	if len(name) > maxGroupBytes {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return name
}
