package main

import (
	"slices"
	"strings"
)

// operations lists what the OpenAPI document does, each as "METHOD /route".
func (sc *scene) operations() (operations []string, err error) {
	var document struct {
		Paths map[string]map[string]struct{}
	}
	err = sc.admin("GET", "/openapi.json", "", &document)
	for route, methods := range document.Paths {
		for method := range methods {
			operations = append(operations, strings.ToUpper(method)+" "+route)
		}
	}
	slices.Sort(operations)
	return operations, err
}

// reads are every GET among the operations, and the lists again under each of their filters.
func reads(operations []string) (rows []row) {
	for _, line := range operations {
		switch {
		case line == "GET /v1/users/export", line == "GET /v1/calls.csv": // Unfiltered, the CSV is as long as the store.
			rows = append(rows, row{line: line + "?userId=u-1"})
		case line == "GET /v1/keys/{id}":
			rows = append(rows, row{line: line, given: given("GET /v1/keys", "")})
		case strings.HasPrefix(line, "GET "):
			rows = append(rows, row{line: line})
		}
	}
	for _, route := range []string{
		"/v1/calls?order=newest", "/v1/calls?status=UNKNOWN", "/v1/calls?status=SUCCEEDED", "/v1/calls?code=send_gift", "/v1/calls?code=tool_1",
		"/v1/calls?userId=u-1", "/v1/conversations?order=newest", "/v1/conversations?personaUid=" + personaUID, "/v1/conversations?userId=u-1",
		"/v1/messages?status=DEAD", "/openapi.json", "/healthz",
	} {
		rows = append(rows, row{line: "GET " + route})
	}
	return rows
}

// writes are the other operations. One that would be refused or do nothing the second time is given a fresh subject.
var writes = []row{
	{"POST /v1/workspaces", nameBody, nil},
	{"POST /v1/workspaces/{id}/keys", nameBody, aWorkspace},
	{"POST /v1/keys", keyBody, nil},
	{"DELETE /v1/keys/{id}", "", aKey},
	{"PUT /v1/settings", `{}`, nil},
	{"DELETE /v1/settings", "", nil},
	{"POST /v1/check", `{"tools":{"{new}":` + toolBody + `}}`, nil},

	{"PUT /v1/callbacks/{kind}", callbackBody, aNotice},
	{"POST /v1/callbacks/{kind}/verify", "", aNotice},
	{"POST /v1/callbacks/{kind}/rotate", "", aNotice},
	{"DELETE /v1/callbacks/{kind}", "", aNotice},
	{"POST /v1/callbacks/{kind}/pause", "", resumed},
	{"POST /v1/callbacks/{kind}/resume", "", paused},

	{"PUT /v1/models/{code}", modelBody, nil},
	{"DELETE /v1/models/{code}", "", aModel},
	{"PUT /v1/events/{code}", eventBody, nil},
	{"DELETE /v1/events/{code}", "", anEvent},
	{"PUT /v1/tools/{code}", toolBody, nil},
	{"DELETE /v1/tools/{code}", "", aTool},
	{"PUT /v1/assets/{code}", assetBody, nil},
	{"DELETE /v1/assets/{code}", "", anAsset},
	{"PUT /v1/personas/{uid}", personaBody, nil},
	{"DELETE /v1/personas/{uid}", "", aPersona},

	{"POST /v1/chat", recordedEvent("quiet-0"), nil},
	{"POST /v1/conversations/import", `{"personaUid":"` + personaUID + `","userId":"{new}","messages":[{"externalId":"1","role":"user","text":"Hi"}]}`, nil},
	{"POST /v1/conversations/{id}/takeover", "", released},
	{"POST /v1/conversations/{id}/messages", textBody, nil},
	{"POST /v1/conversations/{id}/release", "", takenOver},
	{"PUT /v1/conversations/{id}/memory", textBody, nil},
	{"DELETE /v1/conversations/{id}/memory", "", aMemory},
	{"DELETE /v1/conversations/{id}/scheduled/{inputId}", "", scheduled},

	{"POST /v1/calls/{callId}/reconcile", failedBody, unknownCall},
	{"POST /v1/calls/{callId}/confirm", `{"approved":true}`, heldCall},
	{"POST /v1/messages/{messageId}/redeliver", "", deadMessage},
	{"POST /v1/messages/redeliver", `{"status":"DEAD"}`, deadMessage},
	{"DELETE /v1/users?userId={new}", "", settledUser},
}
