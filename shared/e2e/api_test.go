package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/wire"
)

func TestHealthNeedsNoKey(t *testing.T) {
	t.Parallel()
	shared.Root(t).With("").Get("/healthz").Want(http.StatusOK)
}

func TestRootMakesWorkspacesAndTheirAdminKeys(t *testing.T) {
	t.Parallel()
	root, w := shared.Root(t), Bare(t)
	root.Post("/v1/workspaces", `{}`).Refused(422, "name")
	root.Post("/v1/workspaces/absent/keys", `{"name":"spare"}`).Refused(404)

	spare := As[wire.Key](root.Post("/v1/workspaces/"+w.ID+"/keys", `{"name":"spare"}`).Want(http.StatusCreated))

	w.With(spare.Key).Get("/v1/personas/" + PersonaUID).OK()
	all := List[wire.Workspace](root, "/v1/workspaces?limit=200")
	listed := all[slices.IndexFunc(all, func(l wire.Workspace) bool { return l.ID == w.ID })]
	Equal(t, "name and key", []string{listed.Name, listed.AdminKey}, []string{"Gift shop", ""})
}

func TestAKeyIsShownOnceAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	w.Post("/v1/keys", `{"name":"k","role":"root"}`).Refused(422, "role")
	w.Post("/v1/keys", `{"name":"k"}`).Refused(422, "role")
	key := As[wire.Key](w.Post("/v1/keys", `{"name":"backend","role":"chat"}`).Want(http.StatusCreated))
	hello := w.Chat(UserID).Text("Hi")
	w.With(key.Key).Post("/v1/chat", hello).Want(http.StatusAccepted)
	listed := string(w.Get("/v1/keys").OK().Body)
	Contains(t, listed, key.ID, "backend")
	Lacks(t, listed, key.Key, w.Key, "hash")

	w.Delete("/v1/keys/" + key.ID).Want(http.StatusNoContent)

	w.With(key.Key).Post("/v1/chat", hello).Refused(401, "Authorization")
}

func TestAChatKeyReadsRealConversationsAndNeverTestOnes(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	backend := w.NewKey(wire.RoleChat)
	actual, test := w.Chat(UserID), w.Chat(UserID)
	test.Base.Test = true
	test.Ask("A rehearsal")
	actual.Ask("Hi")
	Listed[wire.Conversation](w.Caller, "/v1/conversations", 2)

	backend.Post("/v1/chat", test.Text("Hi")).Refused(403, "test")
	for _, path := range []string{"/v1/conversations", "/v1/conversations?userId=" + UserID, "/v1/conversations?personaUid=" + PersonaUID} {
		Equal(t, path, Listed[wire.Conversation](backend, path, 1)[0].ID, actual.ID)
	}
	for _, suffix := range []string{"", "/messages"} {
		backend.Get(actual.Path(suffix)).OK()
		backend.Get(test.Path(suffix)).Refused(404)
	}
}

func TestABodyThatIsNotOneJSONObjectIsRefused(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	for _, body := range []string{"", "name=Bob", `{"description":"a"`, `{} {}`, `{"enabled":true,"enabled":false}`, "{\"description\":\"\xff\"}"} {
		w.Put("/v1/events/e", body).Refused(400, "JSON")
	}
	for _, body := range []string{"null", "[]", `"text"`} {
		w.Put("/v1/events/e", body).Refused(422, "object")
	}
	w.Do(http.MethodPut, "/v1/events/e", "\uFEFF{\r\n}\r\n", "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusCreated)
}

func TestAnUnknownRouteMethodOrParameterIsAProblem(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	w.Get("/v1/gifts").Refused(404)
	w.Get("/v1/v1/tools").Refused(404, `Remove "/v1" from your client's base URL`)
	w.Get("/api/v1/tools").Refused(404, `Remove "/api" from`)
	wrong := w.Post("/v1/tools/wave", `{}`)
	wrong.Refused(405)
	Equal(t, "Allow", wrong.Header.Get("Allow"), "GET, PUT, DELETE")
	w.Get("/v1/conversations?user=u-1").Refused(422, "user")
}

func TestAnExportTakesNoOrder(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	w.Get("/v1/users/export?userId=u-1&order=newest").Refused(422, "order", "remove it")
	w.Get("/v1/users/export?userId=u-1&Order=newest").Refused(422, "Order", "remove it")
	w.Get("/v1/users/export?userId=u-1&limit=1").OK()
}

func TestAnEmptyFilterIsRefusedAndAnEmptyCursorIsTheStart(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	description, err := shared.describe()
	must(t, err)
	filters := 0
	for _, op := range description.operations {
		for _, p := range op.Parameters {
			if p.In == "query" && !slices.Contains([]string{"after", "limit", "order", "wait"}, p.Name) {
				filters++
				Equal(t, op.Path, w.Do(op.Method, op.Path+"?"+p.Name+"=", nil).Refused(422).Field, p.Name)
			}
		}
	}
	Equal(t, "there are filters", filters > 10, true)
	w.Get("/v1/calls?userId").Refused(422, "userId is empty")
	w.Get("/v1/calls?user=").Refused(422, "user is not a parameter")
	w.Chat(UserID).Ask("Hi")
	Listed[wire.Conversation](w.Caller, "/v1/conversations", 1)
	SameJSON(t, w.Get("/v1/conversations?after=&limit=&order=").OK().Body, string(w.Get("/v1/conversations").Body))
}

func TestEveryListPagesToItsEnd(t *testing.T) {
	t.Parallel()
	w := New(t)
	w.Give(Gift(Callback), giftNamed("b", Callback), giftNamed("c", Callback))
	w.Receiver.Messages.Always(Status(http.StatusGone))
	chat := w.Chat(UserID)
	for range 3 {
		askForRose(w, chat)
	}
	chat.Idle()
	for _, user := range []string{"u-2", "u-3"} {
		other := w.Chat(user)
		other.Base.Test = true
		other.Ask("Hi")
	}

	for _, path := range []string{"/v1/tools", "/v1/conversations", chat.Path("/messages"), chat.Path("/turns"), "/v1/calls", "/v1/messages?status=DEAD"} {
		all := Listed[wire.JSON](w.Caller, path, 3)
		Equal(t, path+" by one", List[wire.JSON](w.Caller, WithQuery(path, "limit", "1")), all)
		Equal(t, path+" by more than a page holds", List[wire.JSON](w.Caller, WithQuery(path, "limit", "1000")), all)
		Lacks(t, string(w.Get(WithQuery(path, "limit", "3")).OK().Body), `"next"`)
		slices.Reverse(all)
		Equal(t, path+" backwards", List[wire.JSON](w.Caller, WithQuery(WithQuery(path, "limit", "2"), "order", "newest")), all)
		for _, bad := range [][2]string{{"limit", "0"}, {"limit", "-1"}, {"limit", "ten"}, {"after", "no cursor!"}} {
			w.Get(WithQuery(path, bad[0], bad[1])).Refused(422, bad[0])
		}
	}
	SameJSON(t, w.Get("/v1/events").Body, `{"items":[]}`)
}

func TestALongPollEndsWithTheNextMessageOrEmpty(t *testing.T) {
	t.Parallel()
	w := Bare(t)
	chat := w.Chat(UserID)
	chat.Ask("One")
	poll := func(after, wait int) Response {
		return w.Get(chat.Path("/messages?after=" + strconv.Itoa(after) + "&wait=" + strconv.Itoa(wait)))
	}
	poll(1, 21).Refused(422, "wait")
	poll(1, -1).Refused(422, "wait")
	SameJSON(t, poll(99, 0).Body, `{"items":[]}`)

	asked := time.Now()
	SameJSON(t, poll(1, 1).Body, `{"items":[]}`)
	Equal(t, "it waited", time.Since(asked) >= time.Second, true)

	w.Model.Then(Fail(500), Say("Later")) // The second attempt comes a second later.
	chat.Send("Two")
	got := As[wire.Page[wire.MessageRecord]](poll(1, 20)).Items
	Equal(t, "texts", Each(got, func(m wire.MessageRecord) string { return strconv.Itoa(m.Sequence) + " " + m.Text }), []string{"2 Later"})
}
