package api

import (
	"context"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
	"github.com/oncue-chat/oncue/shared/workspace"
)

// An adminKey asks for a key that can have only one role, which therefore need not be given.
type adminKey struct {
	Name string    `json:"name"`
	Role wire.Role `json:"role,omitzero" enum:"admin"`
}

func configRoutes(s *workspace.Service) []route {
	pause := func(paused bool) func(context.Context, oncue.Caller, wire.CallbackKind) (wire.Callback, error) {
		return func(ctx context.Context, by oncue.Caller, kind wire.CallbackKind) (wire.Callback, error) {
			return s.PauseCallback(ctx, by, kind, paused)
		}
	}
	routes := []route{
		handle(spec{"POST /v1/workspaces", root, created, "Make a workspace and its first admin key"},
			func(r *request[none, wire.Workspace]) (wire.Workspace, error) { return s.Create(r.ctx, r.body) }),
		handle(spec{"GET /v1/workspaces", root, ok, "List the workspaces"},
			func(r *request[wire.Paging, none]) (wire.Page[wire.Workspace], error) { return s.List(r.ctx, r.query) }),
		handle(spec{"POST /v1/workspaces/{id}/keys", root, created, "Make a new admin key for a workspace"},
			func(r *request[none, adminKey]) (wire.Key, error) {
				return s.CreateAdminKey(r.ctx, r.name(), wire.Key{Name: r.body.Name, Role: r.body.Role})
			}),

		submit(spec{"POST /v1/keys", admin, created, "Make a key"}, s.CreateKey),
		list(spec{"GET /v1/keys", admin, ok, "List the keys"}, s.Keys),
		named(spec{"GET /v1/keys/{id}", admin, ok, "Get a key's record"}, s.Key),
		act(spec{"DELETE /v1/keys/{id}", admin, noContent, "Revoke a key"}, s.DeleteKey),

		handle(spec{"GET /v1/settings", admin, ok, "Get the settings"},
			func(r *request[none, none]) (wire.Settings, error) { return s.Settings(r.ctx, r.by) }),
		submit(spec{"PUT /v1/settings", admin, ok, "Replace the settings"}, s.PutSettings),
		handle(spec{"DELETE /v1/settings", admin, noContent, "Put the settings back to their defaults"},
			func(r *request[none, none]) (none, error) {
				_, err := s.PutSettings(r.ctx, r.by, wire.Settings{})
				return none{}, err
			}),

		handle(spec{"POST /v1/check", admin, ok, "Check a whole configuration and plan its edits, changing nothing"},
			func(r *request[wire.CheckOptions, wire.Bundle]) (wire.Plan, error) {
				return s.Check(r.ctx, r.by, r.body, r.query)
			}),

		list(spec{"GET /v1/callbacks", admin, ok, "List the callbacks"}, s.Callbacks),
		named(spec{"GET /v1/callbacks/{kind}", admin, ok, "Get a callback"}, s.Callback),
		put(spec{"PUT /v1/callbacks/{kind}", admin, ok, "Set the tool, message or notice callback"}, s.PutCallback),
		act(spec{"DELETE /v1/callbacks/{kind}", admin, noContent, "Delete a callback"}, s.DeleteCallback),
		named(spec{"POST /v1/callbacks/{kind}/verify", admin, ok, "Send a challenge, and use the URL if it answers"}, s.VerifyCallback),
		named(spec{"POST /v1/callbacks/{kind}/rotate", admin, ok, "Make a new secret; the old one also signs for 24 hours"}, s.RotateCallback),
		named(spec{"POST /v1/callbacks/{kind}/pause", admin, ok, "Stop sending to a callback"}, pause(true)),
		named(spec{"POST /v1/callbacks/{kind}/resume", admin, ok, "Send to a paused callback again"}, pause(false)),
	}
	routes = append(routes, collection("models", "{code}", "a model", s.Models)...)
	routes = append(routes, collection("events", "{code}", "an event", s.Events)...)
	routes = append(routes, collection("tools", "{code}", "a tool", s.Tools)...)
	routes = append(routes, collection("assets", "{code}", "an asset", s.Assets)...)
	return append(routes, collection("personas", "{uid}", "a persona", s.Personas)...)
}

func collection[T any](plural, wildcard, one string, c workspace.Collection[T]) []route {
	path := " /v1/" + plural + "/" + wildcard
	return []route{
		list(spec{"GET /v1/" + plural, admin, ok, "List the " + plural}, c.List),
		named(spec{"GET" + path, admin, ok, "Get " + one}, c.Get),
		put(spec{"PUT" + path, admin, ok, "Create or replace " + one}, c.Put),
		act(spec{"DELETE" + path, admin, noContent, "Delete " + one}, c.Delete),
	}
}
