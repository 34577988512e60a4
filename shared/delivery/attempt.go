package delivery

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/telemetry"
	"github.com/oncue-chat/oncue/shared/wire"
	"github.com/oncue-chat/oncue/shared/workspace"
)

// maxRetryAfter is the longest wait that a receiver may ask for.
const maxRetryAfter = time.Hour

// An attempt is one try at the message at the front of an outbox.
type attempt struct {
	*Service
	wire.Attempt
	config  *workspace.Config
	sent    *oncue.Message
	outbox  oncue.Outbox // as it was when the message left
	answer  oncue.Answer
	verdict oncue.Verdict // an EXECUTE's
}

// judge sets Error unless the answer delivers the message.
func (a *attempt) judge() {
	a.StatusCode, a.DurationMS = a.answer.StatusCode, a.Runtime.Now().Sub(a.At).Milliseconds()
	if a.sent.Executes == "" && a.answer.Accepted() {
		return
	}
	a.verdict = a.answer.Verdict()
	a.Error = oncue.Clip(a.verdict.Reason, 200)
}

// record saves the attempt's outcome on the message, its call and the head.
func (a *attempt) record(ctx context.Context, tx *store.Tx) error {
	outbox := &tx.Head.Outbox
	if outbox.Place != a.outbox.Place {
		return store.NoWrite // The message has left the front: by our own earlier try, or another worker's.
	}
	m, err := tx.RefreshMessage(ctx, a.sent)
	if err != nil {
		return err
	} else if a.Error != "" && m.Version != a.sent.Version {
		return store.NoWrite // This failure, or one made alongside it, is counted already.
	}
	m.NextAttemptAt = time.Time{}
	if !a.config.Policy.Delivers && m.Executes == "" {
		finish(tx, m, wire.Stored) // The callback was deleted, so it is kept for polling like any later one.
		return nil
	}
	m.Attempts = append(slices.Clone(m.Attempts[max(0, len(m.Attempts)+1-keptAttempts):]), a.Attempt)
	if a.Error == "" {
		tx.Count(telemetry.MessagesDelivered)
		finish(tx, m, wire.Delivered)
		return a.settle(ctx, tx, m, a.verdict)
	}

	tx.Count(telemetry.MessageFailures)
	nudged := a.At.Before(a.outbox.RetryAt) // An attempt outside the schedule spends none of it.
	wait, more := a.wait(a.config, outbox.Failures, a.answer)
	if a.StatusCode == http.StatusGone || (!nudged && !more) {
		return a.kill(ctx, tx, m)
	}
	if !nudged {
		outbox.Failures, outbox.RetryAt = outbox.Failures+1, tx.Now.Add(wait)
	} else if asked := tx.Now.Add(min(a.answer.RetryAfter, maxRetryAfter)); asked.After(outbox.RetryAt) {
		outbox.RetryAt = asked
	}
	outbox.Nudges, outbox.PausedUntil = max(0, outbox.Nudges-a.outbox.Nudges), time.Time{}
	m.Status, m.NextAttemptAt = wire.Retrying, outbox.RetryAt
	tx.PutMessage(m)
	return nil
}

// wait is the time from a failure to the next attempt, if the schedule has one left.
func (s *Service) wait(config *workspace.Config, failures int, answer oncue.Answer) (wait time.Duration, more bool) {
	schedule := config.Settings.RetrySchedule
	if failures >= len(schedule) {
		return 0, false
	}
	return max(oncue.Jitter(s.Runtime, workspace.Seconds(schedule[failures])), min(answer.RetryAfter, maxRetryAfter)), true
}

// kill ends a message as DEAD. No reply, no action: the EXECUTEs behind it in its reply die too.
// They were never at the front, so they were never sent, and their calls stay as they are.
func (a *attempt) kill(ctx context.Context, tx *store.Tx, m *oncue.Message) error {
	siblings, err := a.Store.Siblings(ctx, tx.Head, m)
	if err != nil {
		return err
	}
	siblings = slices.DeleteFunc(siblings, func(s *oncue.Message) bool { return s.Executes == "" || !s.Waiting() })
	for _, dead := range append(siblings, m) {
		dead.DiedAt = tx.Now
		if dead != m {
			dead.DiedWith = m.Sequence
		}
		finish(tx, dead, wire.Dead)
		tx.Count(telemetry.MessagesDead)
		tx.Notify(wire.Notice{Type: wire.EventMessageDead, MessageID: dead.ID, CallID: dead.Executes})
	}
	// This one was at the front. Even if every attempt that we know of was turned down, a worker
	// may have sent it and died.
	unknown := oncue.Conclude(wire.Unknown, "Its EXECUTE message is DEAD, and may have been received: %s", a.Error)
	unknown.Response = a.verdict.Response
	return a.settle(ctx, tx, m, unknown)
}

func finish(tx *store.Tx, m *oncue.Message, status wire.MessageStatus) {
	tx.Head.Outbox.Remove(m.Sequence)
	m.Status = status
	tx.PutMessage(m)
}

// settle gives an EXECUTE's call the outcome of its message.
func (a *attempt) settle(ctx context.Context, tx *store.Tx, m *oncue.Message, v oncue.Verdict) error {
	if m.Executes == "" {
		return nil
	}
	call, err := a.Store.Call(ctx, tx.Head.Workspace, m.Executes)
	switch {
	case err != nil:
		return err
	case call == nil || call.Status.Settled(): // Nothing settles a call while its message waits.
		return store.ErrStale
	case call.Status == v.Status:
		return nil
	}
	return tx.SetStatus(ctx, call, v)
}
