package receiver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	// maxBodyBytes bounds what is read before the signature is known to be good.
	maxBodyBytes = 1 << 20
	// workTimeout is twice the longest that OnCue waits. Work goes on when OnCue hangs up, so that
	// a status check finds its outcome; this keeps a stuck handler from holding its locks for ever.
	workTimeout = time.Minute
	// saveMargin is how long a transaction outlives its handler's context. A handler whose time ran
	// out at a payment provider is Unsure, and if that were lost a status check would say FAILED.
	saveMargin = 10 * time.Second
)

var errNotOnCue = errors.New("the body is not a callback that this receiver knows")

// A request has the fields of every callback but a notice.
type request struct {
	wire.Message
	Challenge string `json:"challenge"`
	CallID    string `json:"callId"`
}

// ServeHTTP verifies a callback and answers it.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "OnCue's callbacks are POSTs", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, "the body is over 1 MB, or was cut short", http.StatusRequestEntityTooLarge)
		return
	}
	if err := r.verify(body, req.Header); err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(req.Context()), workTimeout+saveMargin)
	defer cancel()
	answer, err := r.route(ctx, body)
	switch {
	case errors.Is(err, errNotOnCue):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		r.log.ErrorContext(ctx, "a callback failed", "id", req.Header.Get(standardwebhooks.HeaderWebhookID), "error", err)
		http.Error(w, "the receiver failed: its log has the reason", http.StatusInternalServerError)
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer) // an answer that is lost can be asked for again
	}
}

func (r *Receiver) verify(body []byte, header http.Header) (err error) {
	for _, verifier := range r.verifiers {
		if err = verifier.Verify(body, header); err == nil {
			break
		}
	}
	return err
}

// route goes by the body alone, since the signature does not cover OC-Event-Type or the path.
func (r *Receiver) route(ctx context.Context, body []byte) (wire.JSON, error) {
	var in request
	if json.Unmarshal(body, &in) != nil {
		return nil, errNotOnCue
	}
	switch {
	case in.Type == wire.TypeVerify:
		return json.Marshal(wire.Challenge{Challenge: in.Challenge})

	case in.Type == wire.TypeStatus && in.CallID != "":
		outcome, err := r.status(ctx, in.CallID)
		return outcome.Result, err

	case in.Type == wire.TypeAction && in.Action != nil && in.Action.Mode == wire.Execute:
		outcome, err := r.call(ctx, in.Context, *in.Action)
		return outcome.Result, err

	case in.Type == wire.EventTurnFailed, in.Type == wire.EventCallUnknown, in.Type == wire.EventMessageDead:
		return nil, r.notice(ctx, body)

	case in.MessageID != "":
		return nil, r.display(ctx, in.Message)
	}
	return nil, errNotOnCue
}

func (r *Receiver) call(ctx context.Context, who wire.Context, action wire.Action) (wire.Outcome, error) {
	switch {
	case action.CallID == "":
		return wire.Outcome{}, errNotOnCue
	case r.tools[action.Code].query:
		return r.run(ctx, nil, who, action)
	}
	return r.execute(ctx, who, action)
}

func (r *Receiver) notice(ctx context.Context, body []byte) error {
	var n wire.Notice
	if json.Unmarshal(body, &n) != nil {
		return errNotOnCue
	}
	if r.onNotice == nil {
		return nil
	}
	return r.onNotice(ctx, n)
}
