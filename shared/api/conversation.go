package api

import (
	"bytes"
	"context"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/conversation"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

const chatPattern = "POST /v1/chat"

func chatRoute(s *conversation.Service) route {
	return handle(spec{chatPattern, chat, accepted, "Submit a user's text or an event"}, func(r *request[none, wire.Chat]) (wire.Accepted, error) {
		return s.Accept(r.ctx, r.by, r.body, r.Header.Get(wire.HeaderIdempotencyKey))
	})
}

func conversationRoutes(s *conversation.Service) []route {
	takeOver := func(taken bool) func(context.Context, oncue.Caller, string) (wire.Conversation, error) {
		return func(ctx context.Context, by oncue.Caller, id string) (wire.Conversation, error) {
			return s.TakeOver(ctx, by, id, taken)
		}
	}
	return []route{
		list(spec{"GET /v1/conversations", chat, ok, "List the conversations"}, s.List),
		submit(spec{"POST /v1/conversations/import", admin, ok, "Add an earlier history to a conversation"}, s.Import),
		named(spec{"GET /v1/conversations/{id}", chat, ok, "Get a conversation, with its locks"}, s.Get),
		listIn(spec{"GET /v1/conversations/{id}/messages", chat, ok, "Read a conversation's messages, or wait for the next"}, s.Messages),
		submitTo(spec{"POST /v1/conversations/{id}/messages", admin, created, "Speak as the persona"}, s.Speak),
		listIn(spec{"GET /v1/conversations/{id}/inputs", admin, ok, "List a conversation's inputs"}, s.Inputs),
		listIn(spec{"GET /v1/conversations/{id}/events", admin, ok, "List the events that were only recorded"}, s.Recorded),
		listIn(spec{"GET /v1/conversations/{id}/turns", admin, ok, "List a conversation's turns"}, s.Turns),
		listIn(spec{"GET /v1/conversations/{id}/scheduled", admin, ok, "List the inputs that are held for later"}, s.Scheduled),
		handle(spec{"DELETE /v1/conversations/{id}/scheduled/{inputId}", admin, noContent, "Cancel an input that is held for later"},
			func(r *request[none, none]) (none, error) {
				return none{}, s.Unschedule(r.ctx, r.by, r.name(), r.PathValue("inputId"))
			}),
		named(spec{"POST /v1/conversations/{id}/takeover", admin, ok, "Give a conversation to a person"}, takeOver(true)),
		named(spec{"POST /v1/conversations/{id}/release", admin, ok, "Give a conversation back to its persona"}, takeOver(false)),
		named(spec{"GET /v1/conversations/{id}/memory", admin, ok, "Get a conversation's memory"}, s.Memory),
		submitTo(spec{"PUT /v1/conversations/{id}/memory", admin, ok, "Replace a conversation's memory"}, s.PutMemory),
		act(spec{"DELETE /v1/conversations/{id}/memory", admin, noContent, "Clear a conversation's memory"}, s.DeleteMemory),
		list(spec{"GET /v1/turns/failed", admin, ok, "List the FAILED turns"}, s.FailedTurns),

		list(spec{"GET /v1/calls", admin, ok, "List every ACTION that passed the gate"}, s.Calls),
		handle(spec{"GET /v1/calls.csv", admin, ok, "The same as CSV; while there is more, OC-Next holds the cursor"},
			func(r *request[wire.CallFilter, none]) (document, error) {
				var csv bytes.Buffer
				next, err := audit.WriteCSV(&csv, r.query, audit.ResponseBytes, func(f wire.CallFilter) (wire.Page[wire.Call], error) {
					return s.Calls(r.ctx, r.by, f)
				})
				if next != "" {
					r.header.Set("OC-Next", next)
				}
				return document{audit.ContentType, csv.Bytes()}, err
			}),
		named(spec{"GET /v1/calls/{callId}", admin, ok, "Get a call, with its history"}, s.Call),
		submitTo(spec{"POST /v1/calls/{callId}/reconcile", admin, ok, "Settle a call whose outcome is unknown"}, s.Reconcile),
		submitTo(spec{"POST /v1/calls/{callId}/confirm", chat, ok, "Pass on the user's answer on a HELD call"}, s.Confirm),

		list(spec{"GET /v1/messages", admin, ok, "List the RETRYING and DEAD messages"}, s.Troubled),
		handle(spec{"POST /v1/messages/redeliver", admin, accepted, "Queue DEAD messages again, in the background"},
			func(r *request[none, wire.Redelivery]) (none, error) {
				return none{}, s.RedeliverAll(r.ctx, r.by, r.body)
			}),
		named(spec{"GET /v1/messages/{messageId}", admin, ok, "Get a message, with its attempts"}, s.Message),
		act(spec{"POST /v1/messages/{messageId}/redeliver", admin, accepted, "Try a RETRYING message now, or queue a DEAD one again"}, s.Redeliver),

		list(spec{"GET /v1/usage", admin, ok, "List usage by day and persona"}, s.Usage),
		list(spec{"GET /v1/users/export", admin, ok, "List everything that is kept on a user"}, s.Export).without("order"),
		handle(spec{"DELETE /v1/users", admin, accepted, "Erase a user"},
			func(r *request[wire.User, none]) (none, error) { return none{}, s.Erase(r.ctx, r.by, r.query.UserID) }),
	}
}
