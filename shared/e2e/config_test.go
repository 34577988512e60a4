package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/oncue-chat/oncue/shared/wire"
)

func TestEveryResourceIsCreatedReadPutBackListedAndDeleted(t *testing.T) {
	t.Parallel()
	for path, c := range map[string]struct{ given, shown string }{
		"models/spare": {
			`{"provider":"anthropic","model":"m","apiKey":"sk-secret"}`,
			`{"code":"spare","provider":"anthropic","model":"m","hasApiKey":true,"timeoutSeconds":60}`,
		},
		"events/opened": {`{}`, `{"code":"opened","behavior":"RESPOND","enabled":true}`},
		"tools/wave": {
			`{"name":"Wave","delivery":["CALLBACK"],"url":"/wave"}`,
			`{"code":"wave","name":"Wave","kind":"ACTION","delivery":["CALLBACK"],"url":"/wave","timeoutSeconds":10,"enabled":true}`,
		},
		"assets/song": {
			`{"kind":"audio","url":"https://cdn.example/a.mp3","description":"A song"}`,
			`{"code":"song","kind":"audio","url":"https://cdn.example/a.mp3","description":"A song"}`,
		},
		"personas/9-lives": {
			`{"name":"Cat","model":"main","fallbackText":"Meow"}`,
			`{"uid":"9-lives","id":"ID","name":"Cat","model":"main","tools":[],"assets":[],"fallbackText":"Meow"}`,
		},
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			w, path := New(t), "/v1/"+path
			w.Get(path).Refused(404)

			created := w.Put(path, c.given).Want(http.StatusCreated)
			shown := strings.Replace(c.shown, "ID", As[wire.Persona](created).ID, 1)

			SameJSON(t, created.Body, shown)
			got := string(w.Get(path).OK().Body)
			SameJSON(t, w.Put(path, got).Want(http.StatusOK).Body, shown)
			Contains(t, string(w.Get(path[:strings.LastIndex(path, "/")]).OK().Body), got)
			w.Put(path, `{"enabeld":false,`+got[1:]).Refused(422, "enabeld")

			w.Delete(path).Want(http.StatusNoContent)
			w.Get(path).Refused(404)
			w.Delete(path).Refused(404)
		})
	}
}

func TestSettingsHaveDefaultsAndAreReplacedWhole(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	const defaults = `{"retrySchedule":[1,5,30,120,600,1800,3600,7200,14400,28800,28800],"turnDeadlineSeconds":120}`
	SameJSON(t, w.Get("/v1/settings").Body, defaults)
	for _, settings := range []string{defaults, `{"retrySchedule":[],"turnDeadlineSeconds":1,"retentionDays":30}`} {
		SameJSON(t, w.Put("/v1/settings", settings).Body, settings)
		SameJSON(t, w.Get("/v1/settings").Body, settings)
	}
	w.Delete("/v1/settings").OK()
	SameJSON(t, w.Get("/v1/settings").Body, defaults)
}

func TestPuttingAVerifiedCallbackBackKeepsItVerified(t *testing.T) {
	t.Parallel()
	w := New(t)
	got := string(w.Get("/v1/callbacks/message").OK().Body)
	SameJSON(t, w.Put("/v1/callbacks/message", got).Want(http.StatusOK).Body, got)
	Equal(t, "a claim to be verified", As[wire.Callback](w.Put("/v1/callbacks/tool", wire.Callback{URL: w.Receiver.URL + "/v2", Verified: true})).Verified, false)

	w.Chat(UserID).Send("Hi")
	w.Receiver.Messages.Await(1)
}

func TestAModelsKeyIsKeptButNeverFollowsANewAddress(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	model := As[wire.Model](w.Get("/v1/models/main"))
	model.Model = "newer"
	w.Put("/v1/models/main", model).OK()
	w.Chat(UserID).Ask("Hi")
	Equal(t, "request", []string{w.Model.Last().Model, w.Model.Last().Header.Get("Authorization")}, []string{"newer", "Bearer " + *w.Model.Config.APIKey})

	moved, switched := model, model
	moved.BaseURL, switched.Provider = NewModel(t, wire.OpenAI).Config.BaseURL, wire.Anthropic
	for _, changed := range []wire.Model{moved, switched} {
		w.Put("/v1/models/main", changed).Refused(422, "apiKey")
	}
	moved.APIKey = new("sk-another")
	Lacks(t, string(w.Put("/v1/models/main", moved).OK().Body), "sk-")
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	t.Parallel()
	w := New(t)
	w.Give(Balance())
	w.Delete("/v1/models/main").Refused(409, PersonaUID)
	w.Delete("/v1/callbacks/tool").Refused(409, "get_balance")

	w.Delete("/v1/tools/get_balance").OK()
	w.Delete("/v1/callbacks/tool").OK()
	w.Put("/v1/personas/"+PersonaUID, string(w.Get("/v1/personas/"+PersonaUID).Body)).OK()
}

func TestBadConfigurationIsRefusedByField(t *testing.T) {
	t.Parallel()
	w := New(t)
	const tool, model = `"name":"T","delivery":["CALLBACK"],"url":"/t"`, `"provider":"openai","model":"m"`
	for _, c := range [][3]string{
		{"settings", `"retrySchedule":[1,0]`, "retrySchedule.1"},
		{"settings", `"retrySchedule":["5s"]`, "retrySchedule.0"},
		{"settings", `"turnDeadlineSeconds":0`, "turnDeadlineSeconds"},
		{"settings", `"turnDeadlineSeconds":1.5`, "turnDeadlineSeconds"},
		{"settings", `"retentionDays":0`, "retentionDays"},
		{"models/m", `"provider":"OpenAI","model":"m"`, "provider"},
		{"models/m", `"provider":"openai"`, "model"},
		{"models/m", model + `,"timeoutSeconds":0`, "timeoutSeconds"},
		{"models/m", model + `,"timeoutSeconds":121`, "timeoutSeconds"},
		{"models/m", model + `,"baseUrl":"http://192.0.2.1/v1"`, "baseUrl"},
		{"models/m", `"provider":"bedrock","model":"not-allowed"`, "model"},
		{"events/1st", ``, "code"},
		{"events/a.b", ``, "code"},
		{"events/" + strings.Repeat("e", 65), ``, "code"},
		{"events/e", `"behavior":"respond"`, "behavior"},
		{"events/e", `"parameters":{"type":"array"}`, "parameters"},
		{"events/e", `"parameters":{"type":"object","required":"level"}`, "parameters"},
		{"events/e", `"parameters":{"type":"object","properties":{"a":{"$ref":"other.json"}}}`, "parameters"},
		{"tools/send_asset", tool, "code"},
		{"tools/t", `"delivery":["MESSAGE"]`, "name"},
		{"tools/t", `"name":"T"`, "delivery"},
		{"tools/t", `"name":"T","delivery":["MESSAGE","MESSAGE"]`, "delivery"},
		{"tools/t", `"name":"T","delivery":["CALLBACK"]`, "url"},
		{"tools/t", tool + `,"kind":"action"`, "kind"},
		{"tools/t", tool + `,"timeoutSeconds":0`, "timeoutSeconds"},
		{"tools/t", tool + `,"timeoutSeconds":31`, "timeoutSeconds"},
		{"tools/t", tool + `,"conditions":{"maxPerTurn":0}`, "conditions.maxPerTurn"},
		{"tools/t", tool + `,"conditions":{"maxperturn":1}`, "conditions.maxperturn"},
		{"tools/t", tool + `,"parameters":{"type":"object","oneOf":[{}]}`, "parameters"},
		{"tools/t", tool + `,"sampleResult":{"coins":1}`, "sampleResult"},
		{"assets/a", `"kind":"picture","url":"https://cdn.example/a"`, "kind"},
		{"assets/a", `"kind":"image","url":"a.jpg"`, "url"},
		{"personas/a%20b", `"name":"P","model":"main"`, "uid"},
		{"personas/" + strings.Repeat("p", 129), `"name":"P","model":"main"`, "uid"},
		{"personas/p", `"name":"P","model":"absent"`, "model"},
		{"personas/p", `"name":"P","model":"main","tools":["absent"]`, "tools"},
		{"personas/p", `"name":"P","model":"main","assets":["absent"]`, "assets"},
	} {
		Equal(t, c[0]+" "+c[1], w.Put("/v1/"+c[0], "{"+c[1]+"}").Refused(422, c[2]).Field, c[2])
	}
	for path, fields := range map[string]string{
		"models/m": model + `,"timeoutSeconds":120`, "tools/t": tool + `,"timeoutSeconds":1`, "events/" + strings.Repeat("e", 64): ``,
		"personas/" + strings.Repeat("p", 128): `"name":"P","model":"main"`,
	} {
		w.Put("/v1/"+path, "{"+fields+"}").Want(http.StatusCreated)
	}
}

func TestABudgetsArgumentMustBeAbleToBeAnAmount(t *testing.T) {
	t.Parallel()
	w := New(t)
	put := func(schema string) Response {
		return w.Put("/v1/tools/t", `{"name":"T","delivery":["MESSAGE"],"conditions":{"budget":{"argument":"n","perUserPerDay":5}},
			"parameters":{"properties":{"n":`+schema+`},"$defs":{"id":{"type":"string"},"price":{"type":"number"}}}}`)
	}
	for _, schema := range []string{
		`{"type":"string"}`, `{"type":["string","null"]}`, `{"type":"array","items":{"type":"number"}}`, `{"enum":["1","2",-1]}`, `{"const":"5"}`, `false`,
		`{"type":"integer","maximum":-1}`, `{"exclusiveMaximum":0}`, `{"$ref":"#/$defs/id"}`, `{"allOf":[{},{"type":"string"}]}`,
		`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `{"oneOf":[{"$ref":"#/$defs/id"}]}`,
	} {
		Equal(t, schema, put(schema).Refused(422, `"n"`, "leave argument out").Field, "conditions.budget.argument")
	}
	for _, schema := range []string{
		`{"type":"integer"}`, `{"type":["number","string"]}`, `{}`, `true`, `{"enum":["all",0.5]}`, `{"const":5}`, `{"minimum":-5,"maximum":0}`,
		`{"$ref":"#/$defs/price"}`, `{"allOf":[{"type":"integer"}]}`, `{"anyOf":[{"type":"null"},{"type":"integer"}]}`,
	} {
		put(schema).OK()
	}
}

func TestABaseURLWhosePathWouldBeDoubledIsRefused(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	put := func(provider, path string) Response {
		return w.Put("/v1/models/m", wire.Model{Provider: provider, Model: "m", BaseURL: w.Model.Config.BaseURL + path})
	}
	for _, c := range [][3]string{
		{wire.OpenAI, "/v1/chat/completions", "ends in /chat/completions"},
		{wire.OpenAI, "/Chat/Completions/?api-version=1", "ends in /chat/completions"},
		{wire.OpenAI, "/v1/messages", "set provider to anthropic"},
		{wire.Anthropic, "/v1/messages", "ends in /v1/messages"},
		{wire.Anthropic, "/v1/", "ends in /v1,"},
		{wire.Anthropic, "/v1/chat/completions", "set provider to openai"},
	} {
		Equal(t, c[1], put(c[0], c[1]).Refused(422, c[2], "remove that ending").Field, "baseUrl")
	}
	put(wire.OpenAI, "/v1").OK()
	put(wire.Anthropic, "/v1/gateway/anthropic").OK()
}
