package api

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/telemetry"
	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	methodNotAllowed oncue.Code = "method_not_allowed"
	internal         oncue.Code = "internal"
)

var statuses = map[oncue.Code]int{
	oncue.Malformed:    http.StatusBadRequest,
	oncue.Unauthorized: http.StatusUnauthorized,
	oncue.Forbidden:    http.StatusForbidden,
	oncue.NotFound:     http.StatusNotFound,
	methodNotAllowed:   http.StatusMethodNotAllowed,
	oncue.Conflict:     http.StatusConflict,
	oncue.TooLarge:     http.StatusRequestEntityTooLarge,
	oncue.Invalid:      http.StatusUnprocessableEntity,
	oncue.OverQuota:    http.StatusTooManyRequests,
	internal:           http.StatusInternalServerError,
	oncue.Unavailable:  http.StatusServiceUnavailable,
}

// Status is the HTTP status of a refusal.
func Status(code oncue.Code) int { return statuses[code] }

// Refusal returns what a caller may be told of an error. A fault of our own is logged instead.
func Refusal(r *http.Request, err error) *oncue.Error {
	refusal, known := errors.AsType[*oncue.Error](err)
	if (!known || refusal.Code == oncue.Unavailable) && r.Context().Err() == nil {
		slog.ErrorContext(r.Context(), "request failed", slog.String("route", r.Pattern), telemetry.Error(err))
	}
	switch {
	case known:
		return refusal
	case r.Method != http.MethodPost || (r.Pattern == chatPattern && r.Header.Get(wire.HeaderIdempotencyKey) != ""): // No other route heeds a key.
		return &oncue.Error{Code: oncue.Unavailable, Detail: "Something failed on our side. It is safe to send the request again.", RetryAfter: time.Second}
	}
	return &oncue.Error{Code: internal, Detail: "Something failed on our side, and the request may have taken effect. Check before you send it again."}
}

// WriteError answers with a problem document.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	refusal := Refusal(r, err)
	status := Status(refusal.Code)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((refusal.RetryAfter+time.Second-1)/time.Second)))
	}
	problem := wire.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: string(refusal.Code), Detail: refusal.Error(), Field: refusal.Field}
	body, _ := json.Marshal(problem, jsontext.AllowInvalidUTF8(true))
	writeBody(w, status, "application/problem+json", append(body, '\n'))
}
