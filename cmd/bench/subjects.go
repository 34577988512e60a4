package main

import (
	"fmt"
	"slices"
)

// pageSize is how many UNKNOWN calls and DEAD messages each store gets, to fill a page of their lists.
const pageSize = 50

const (
	callbackBody = `{"url":"{standIn}/callback","secret":"{secret}"}`
	modelBody    = `{"provider":"openai","model":"instant","baseUrl":"{standIn}","apiKey":"unused"}`
	eventBody    = `{"behavior":"RECORD"}`
	assetBody    = `{"kind":"image","url":"https://cdn.example/selfie.jpg"}`
	personaBody  = `{"name":"Sam","instructions":"Be brief.","model":"instant","tools":["send_gift"]}`
	keyBody      = `{"name":"backend","role":"chat"}`
	nameBody     = `{"name":"Another"}`
	textBody     = `{"text":"Likes roses."}`
	failedBody   = `{"status":"FAILED"}`
)

var toolBody = fmt.Sprintf(giftTool, "/tool")

// furniture is set up once: a sample of each resource, and two personas whose calls never settle.
var furniture = slices.Concat(
	given("PUT /v1/callbacks/tool", callbackBody), given("POST /v1/callbacks/tool/verify", ""),
	given("PUT /v1/callbacks/message", callbackBody), given("POST /v1/callbacks/message/verify", ""),
	given("PUT /v1/tools/send_gift", toolBody), // Its URL must follow the callback.
	aModel, anEvent, aTool, anAsset, aPersona,
	given("PUT /v1/models/stand-in", modelBody), personaWithTool("unsure", false), personaWithTool("careful", true),
)

// Each of these leaves its subject's ids in the wildcards.
var (
	aModel   = given("PUT /v1/models/{code}", modelBody)
	anEvent  = given("PUT /v1/events/{code}", eventBody)
	aTool    = given("PUT /v1/tools/{code}", toolBody)
	anAsset  = given("PUT /v1/assets/{code}", assetBody)
	aPersona = given("PUT /v1/personas/{uid}", personaBody)

	aWorkspace = given("POST /v1/workspaces", nameBody)
	aKey       = given("POST /v1/keys", keyBody)
	aNotice    = given("PUT /v1/callbacks/notice", callbackBody) // This also undoes rotations, of which a day allows ten.
	paused     = given("POST /v1/callbacks/message/pause", "")
	resumed    = given("POST /v1/callbacks/message/resume", "")
	exported   = given("oncue export", "")

	oldestGift = then(given("GET /v1/calls", ""), step{line: "GET /v1/conversations/{id}/messages"})
	takenOver  = given("POST /v1/conversations/{id}/takeover", "")
	released   = given("POST /v1/conversations/{id}/release", "")
	aMemory    = given("PUT /v1/conversations/{id}/memory", textBody)
	scheduled  = given("POST /v1/chat", `{"personaUid":"unsure","userId":"{new}","type":"message","text":"Hello","at":"{tomorrow}"}`)

	unknownCall = callLeft("unsure", "UNKNOWN")
	heldCall    = callLeft("careful", "HELD")
	settledUser = then(unknownCall, step{line: "POST /v1/calls/{callId}/reconcile", input: failedBody})
	deadMessage = then(given("POST /v1/chat", recordedEvent("{new}")), refusal...)
	refusal     = []step{
		{line: "POST /v1/conversations/{id}/messages", input: `{"text":"` + unwelcome + `"}`},
		{line: "GET /v1/messages/{messageId}", until: `"status":"DEAD"`},
	}
)

func given(line, input string) []step { return []step{{line: line, input: input}} }

func then(first []step, next ...step) []step { return slices.Concat(first, next) }

func personaWithTool(name string, confirm bool) []step {
	return slices.Concat(
		given("PUT /v1/tools/"+name, fmt.Sprintf(`{"name":"Order","description":"Orders.","delivery":["CALLBACK"],"url":"/callback","conditions":{"confirm":%t}}`, confirm)),
		given("PUT /v1/personas/"+name, fmt.Sprintf(`{"name":"Sam","instructions":"Be brief.","model":"stand-in","tools":[%q]}`, name)),
	)
}

// callLeft has a new user's turn run to its end, and leave a call with this status.
func callLeft(persona, status string) []step {
	return []step{
		{line: "POST /v1/chat", input: fmt.Sprintf(`{"personaUid":%q,"userId":"{new}","type":"message","text":"Order one."}`, persona)},
		{line: "GET /v1/conversations/{id}/messages?order=newest&limit=1", until: `"status":"DELIVERED"`},
		{line: "GET /v1/calls?userId={new}&status=" + status, until: `"callId"`},
	}
}
