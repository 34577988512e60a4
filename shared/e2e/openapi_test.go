package e2e

import (
	"flag"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestTheCommittedOpenAPIDocumentIsCurrent(t *testing.T) {
	t.Parallel()
	const file = "../../docs/openapi.json"
	served := string(shared.Root(t).With("").Get("/openapi.json").Want(http.StatusOK).Body) + "\n"
	if *update {
		must(t, os.WriteFile(file, []byte(served), 0o644))
	}
	committed, err := os.ReadFile(file)
	must(t, err)
	if strings.ReplaceAll(string(committed), "\r\n", "\n") != served {
		t.Error("docs/openapi.json is out of date; run: go test ./shared/e2e -run OpenAPI -update")
	}
}

func TestTheOpenAPIDocumentRulesOutWrongExchanges(t *testing.T) {
	t.Parallel()
	description, err := shared.describe()
	must(t, err)
	const hello, accepted = `{"personaUid":"p","userId":"u","type":"message"}`, `{"conversationId":"c","inputId":"i"}`
	fits := func(request string, status int, answer string) bool {
		r := Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(answer)}
		return description.check(http.MethodPost, &url.URL{Path: "/v1/chat"}, request, r) == nil
	}
	Equal(t, "a right one", fits(hello, 202, accepted), true)
	Equal(t, "another status", fits(hello, 200, accepted), false)
	Equal(t, "a missing field", fits(hello, 202, `{"conversationId":"c"}`), false)
	Equal(t, "an error that is no problem document", fits(hello, 422, accepted), false)
	Equal(t, "metadata that is no object", fits(`{"metadata":[],`+hello[1:], 202, accepted), false)
}

func TestTheOpenAPIDocumentAsksForAKeysRoleWhereTheAPIDoes(t *testing.T) {
	t.Parallel()
	description, err := shared.describe()
	must(t, err)
	fits := func(pattern, request string) bool {
		return description.fits(*description.operations[pattern].RequestBody, "application/json", request) == nil
	}
	Equal(t, "a key with a role", fits("POST /v1/keys", `{"name":"k","role":"chat"}`), true)
	Equal(t, "a key with none", fits("POST /v1/keys", `{"name":"k"}`), false)
	Equal(t, "root's with none", fits("POST /v1/workspaces/{id}/keys", `{"name":"k"}`), true)
	Equal(t, "root's for chat", fits("POST /v1/workspaces/{id}/keys", `{"name":"k","role":"chat"}`), false)
}
