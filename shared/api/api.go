// Package api serves the HTTP API. A route is one line that joins a request to a service; the same
// lines make the OpenAPI document.
package api

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/oncue-chat/oncue/shared/conversation"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/workspace"
)

// New returns the whole API.
func New(workspaces *workspace.Service, conversations *conversation.Service) http.Handler {
	routes := slices.Concat(configRoutes(workspaces), []route{chatRoute(conversations)}, conversationRoutes(conversations))
	mux := newMux(workspaces, routes)
	document := sync.OnceValues(func() ([]byte, error) { return openAPI(routes) })
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) {
		if body, err := document(); err != nil {
			WriteError(w, r, err)
		} else {
			writeBody(w, http.StatusOK, "application/json", body)
		}
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return mux
}

// Ingress returns POST /v1/chat alone, for a function that does nothing else.
func Ingress(workspaces *workspace.Service, conversations *conversation.Service) http.Handler {
	return newMux(workspaces, []route{chatRoute(conversations)})
}

func newMux(workspaces *workspace.Service, routes []route) *http.ServeMux {
	mux := http.NewServeMux()
	for _, rt := range routes {
		mux.HandleFunc(rt.pattern, func(w http.ResponseWriter, r *http.Request) {
			by, err := Authorize(r, workspaces, rt.role)
			if err == nil {
				err = rt.serve(w, r, by)
			}
			if err != nil {
				WriteError(w, r, err)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { noRoute(mux, w, r) })
	return mux
}

// noRoute answers as the mux would, but with a problem document.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete}, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if at := strings.LastIndex(r.URL.Path, "/v1/"); len(allowed) == 0 && at > 0 {
		WriteError(w, r, oncue.NotFound.Errorf("There is no such route: each begins with /v1. Remove %q from your client's base URL, such as ONCUE_URL.",
			oncue.Clip(r.URL.Path[:at], 100)))
		return
	} else if len(allowed) == 0 {
		WriteError(w, r, oncue.NotFound.Errorf("There is no such route; /openapi.json lists them."))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	WriteError(w, r, methodNotAllowed.Errorf("This route takes only %s.", strings.Join(allowed, ", ")))
}
