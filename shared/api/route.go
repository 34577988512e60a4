package api

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// A route is one operation of the API.
type route struct {
	spec
	query, body, answer reflect.Type
	creates             bool   // it answers 201 for a resource that is new
	lacks               string // a parameter of its query's type that it does not take
	serve               func(http.ResponseWriter, *http.Request, oncue.Caller) error
}

type spec struct {
	pattern string
	role    wire.Role // the least that may use it; root's routes are root's alone
	status  int
	summary string
}

// Short names, so that a route fits its line.
const (
	root, admin, chat = wire.RoleRoot, wire.RoleAdmin, wire.RoleChat

	ok, created, accepted, noContent = http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent
)

// none stands for a query, a body or an answer that a route does not have.
type none struct{}

// A document is an answer that is not JSON.
type document struct {
	contentType string
	body        []byte
}

// A request is what a route's function gets: checked, and decoded.
type request[Query, Body any] struct {
	*http.Request
	ctx    context.Context
	by     oncue.Caller
	query  Query
	body   Body
	status int // the function may change it
	header http.Header
}

func handle[Query, Body, Answer any](s spec, do func(*request[Query, Body]) (Answer, error)) route {
	serve := func(w http.ResponseWriter, r *http.Request, by oncue.Caller) error {
		req := &request[Query, Body]{Request: r, ctx: r.Context(), by: by, status: s.status, header: w.Header()}
		if err := decodeQuery(r, &req.query); err != nil {
			return err
		}
		if err := decodeBody(w, r, &req.body); err != nil {
			return err
		}
		answer, err := do(req)
		if err != nil {
			return err
		}
		switch a := any(answer).(type) {
		case none:
			w.WriteHeader(req.status)
		case document:
			writeBody(w, req.status, a.contentType, a.body)
		default:
			body, err := json.Marshal(&answer)
			if err != nil {
				return err
			}
			writeBody(w, req.status, "application/json", append(body, '\n'))
		}
		return nil
	}
	return route{spec: s, query: reflect.TypeFor[Query](), body: reflect.TypeFor[Body](), answer: reflect.TypeFor[Answer](), serve: serve}
}

// without takes from a route a parameter that its query shares with others, and that it would ignore.
func (rt route) without(parameter string) route {
	serve := rt.serve
	rt.lacks, rt.serve = parameter, func(w http.ResponseWriter, r *http.Request, by oncue.Caller) error {
		for name := range r.URL.Query() {
			if strings.EqualFold(name, parameter) { // as the decoder matches them
				return unknownParameter(name)
			}
		}
		return serve(w, r, by)
	}
	return rt
}

// The shapes that most routes have. In each, name is the one wildcard of the route's path.

func (r *request[_, _]) name() string {
	_, wildcard, _ := strings.Cut(r.Pattern, "{")
	wildcard, _, _ = strings.Cut(wildcard, "}")
	return r.PathValue(wildcard)
}

func list[Query, Answer any](s spec, do func(context.Context, oncue.Caller, Query) (Answer, error)) route {
	return handle(s, func(r *request[Query, none]) (Answer, error) { return do(r.ctx, r.by, r.query) })
}

func listIn[Query, Answer any](s spec, do func(context.Context, oncue.Caller, string, Query) (Answer, error)) route {
	return handle(s, func(r *request[Query, none]) (Answer, error) { return do(r.ctx, r.by, r.name(), r.query) })
}

func named[Name ~string, Answer any](s spec, do func(context.Context, oncue.Caller, Name) (Answer, error)) route {
	return handle(s, func(r *request[none, none]) (Answer, error) { return do(r.ctx, r.by, Name(r.name())) })
}

func act[Name ~string](s spec, do func(context.Context, oncue.Caller, Name) error) route {
	return handle(s, func(r *request[none, none]) (none, error) { return none{}, do(r.ctx, r.by, Name(r.name())) })
}

func submit[Body, Answer any](s spec, do func(context.Context, oncue.Caller, Body) (Answer, error)) route {
	return handle(s, func(r *request[none, Body]) (Answer, error) { return do(r.ctx, r.by, r.body) })
}

func submitTo[Body, Answer any](s spec, do func(context.Context, oncue.Caller, string, Body) (Answer, error)) route {
	return handle(s, func(r *request[none, Body]) (Answer, error) { return do(r.ctx, r.by, r.name(), r.body) })
}

func put[Name ~string, T any](s spec, do func(context.Context, oncue.Caller, Name, T) (T, bool, error)) route {
	rt := handle(s, func(r *request[none, T]) (T, error) {
		resource, created, err := do(r.ctx, r.by, Name(r.name()), r.body)
		if created {
			r.status = http.StatusCreated
		}
		return resource, err
	})
	rt.creates = true
	return rt
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	h := w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has gone can't be told so.
}
