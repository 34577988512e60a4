package api_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/oncue-chat/oncue/shared/api"
	"github.com/oncue-chat/oncue/shared/wire"
)

func TestOnlyWhatCannotActTwiceIsSafeToSendAgain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		method, path, key string
		want              int
	}{
		{http.MethodPut, "/v1/settings", "", http.StatusServiceUnavailable},
		{http.MethodPost, "/v1/chat", "k", http.StatusServiceUnavailable},
		{http.MethodPost, "/v1/chat", "", http.StatusInternalServerError},
		{http.MethodPost, "/v1/conversations/c/messages", "k", http.StatusInternalServerError},
	} {
		mux := http.NewServeMux()
		mux.HandleFunc(c.method+" "+c.path, func(w http.ResponseWriter, r *http.Request) {
			api.WriteError(w, r, errors.New("a write may or may not have landed"))
		})
		request, answer := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder()
		request.Header.Set(wire.HeaderIdempotencyKey, c.key)
		mux.ServeHTTP(answer, request)
		if answer.Code != c.want {
			t.Errorf("%s %s with the key %q: got %d, want %d", c.method, c.path, c.key, answer.Code, c.want)
		}
	}
}
