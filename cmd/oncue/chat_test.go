package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/oncue-chat/oncue/shared/client"
	"github.com/oncue-chat/oncue/shared/e2e"
	"github.com/oncue-chat/oncue/shared/wire"
)

func TestChatIsATestUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Give(e2e.Gift(e2e.Both))
	sh := shellFor(t, w)
	w.Model.Then(e2e.Say("Hello"), e2e.Use("send_gift", e2e.Rose), e2e.Say("Thank you!"))
	e2e.Equal(t, "transcript", sh.given("\uFEFFHi\r\n\r\nA rose\n/quit\nunsent\n").ok("chat", e2e.PersonaUID), "anchor-001: Hello\n"+
		"  [call send_gift "+e2e.Rose+": SUCCEEDED]\nanchor-001: Thank you!\n  [NOTIFY send_gift "+e2e.Rose+"]\n")
	w.Receiver.Tools.Exactly(0)
	w.Receiver.Messages.Exactly(0)

	// A later session goes on with the conversation, and repeats none of it.
	e2e.Equal(t, "transcript", sh.given("//shrug").ok("chat", e2e.PersonaUID, "--attributes", `{"nick":"Zed"}`), "anchor-001: OK.\n")
	e2e.Contains(t, string(w.Model.Last().Body), "A rose", "/shrug", "Zed")

	w.Model.Then(e2e.Use("send_gift", e2e.Rose))
	messages := objects[wire.MessageRecord](t, sh.given("A rose").ok("chat", e2e.PersonaUID, "--real", "--json"))
	e2e.Equal(t, "messages", e2e.Kinds(messages), []string{"text", "NOTIFY"})
	w.Receiver.Tools.Exactly(1)
}

func TestChatFiresEventsAndAnswersConfirmations(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	gift := e2e.Gift(e2e.Callback)
	gift.Conditions.Confirm = true
	w.Give(gift)
	w.Put("/v1/events/seen", wire.Event{Behavior: wire.Record}).OK()
	w.Put("/v1/events/level_up", `{"parameters":{"type":"object"}}`).OK()
	sh := shellFor(t, w)

	e2e.Equal(t, "transcript", sh.given("/event seen\n/event level_up {\"level\": 9007199254740993}").ok("chat", e2e.PersonaUID), "anchor-001: OK.\n")
	e2e.Contains(t, string(w.Model.Exactly(1)[0].Body), "9007199254740993", "seen")

	w.Model.Then(e2e.Use("send_gift", e2e.Rose), e2e.Say("Sure?"), e2e.Use("send_gift", e2e.Rose), e2e.Say("Sure?"), e2e.Say("Sent"))
	e2e.Contains(t, sh.given("A rose\n/decline\nA rose\n/approve").ok("chat", e2e.PersonaUID, "--real"), "/approve or /decline", "SUCCEEDED]\nanchor-001: Sent\n")
	w.Receiver.Tools.Exactly(1)
}

func TestAnApprovalThatWasTurnedAwayIsTriedOnTheSameCall(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	gift := e2e.Gift(e2e.Callback)
	gift.Conditions.Confirm = true
	w.Give(gift)
	api := &client.Client{URL: w.Deployment.URL, Key: w.Key}
	session, err := api.Join(t.Context(), wire.Chat{PersonaUID: e2e.PersonaUID, UserID: "u-1"})
	check(t, err)
	var asked []wire.MessageRecord
	for range 2 {
		w.Model.Then(e2e.Use("send_gift", e2e.Rose), e2e.Say("Sure?"))
		check(t, session.Say(t.Context(), "A rose"))
		news, err := session.Await(t.Context(), func(string) {})
		check(t, err)
		asked = append(asked, news.Messages[len(news.Messages)-1])
	}

	conversation := "/v1/conversations/" + asked[0].ConversationID
	w.Post(conversation+"/takeover", "{}").OK()
	e2e.Contains(t, fmt.Sprint(session.Confirm(t.Context(), true)), "taken the conversation over")
	w.Post(conversation+"/release", "{}").OK()
	check(t, session.Confirm(t.Context(), true))

	older, err := api.Call(t.Context(), asked[0].Confirmation.CallID)
	check(t, err)
	e2e.Equal(t, "the older call", older.Status, wire.Held)

	// One that was answered elsewhere is not waited on for ever.
	_, err = api.Confirm(t.Context(), older.CallID, false)
	check(t, err)
	e2e.Contains(t, fmt.Sprint(session.Confirm(t.Context(), true)), "no longer HELD")
	e2e.Contains(t, fmt.Sprint(session.Confirm(t.Context(), true)), "no confirmation")
}

func TestChatShowsWhatCameBeforeAFailure(t *testing.T) {
	t.Parallel()
	var replied atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case replied.Load():
			w.WriteHeader(http.StatusBadGateway)
		case strings.HasSuffix(r.URL.Path, "/messages"):
			replied.Store(true)
			fmt.Fprint(w, `{"items":[{"sequence":1,"type":"text","text":"Hello"}]}`)
		default:
			fmt.Fprint(w, `{"conversationId":"c","waitingInputs":1}`)
		}
	}))
	defer server.Close()
	sh := &shell{t: t, env: map[string]string{"ONCUE_URL": server.URL, "ONCUE_KEY": "oc_key"}, stdin: "Hi"}
	got := sh.exits(1, "chat", "mia")
	e2e.Equal(t, "transcript", got.out, "mia: Hello\n")
	e2e.Contains(t, got.err, "502")
}

func TestChatStopsAtAnErrorUnlessAPersonIsTyping(t *testing.T) {
	t.Parallel()
	w := e2e.Bare(t)
	sh := shellFor(t, w)
	for line, reason := range map[string]string{"/aprove": "no such command", "/approve": "no confirmation", "/event x": "names no event", "/event x {": "JSON"} {
		e2e.Contains(t, sh.given("\n"+line+"\nHi").exits(1, "chat", e2e.PersonaUID).err, "line 2", reason)
	}
	e2e.Contains(t, sh.given("Hi").exits(1, "chat", "nobody").err, "names no persona")
	e2e.Contains(t, sh.given(strings.Repeat("x", 300_000)).exits(1, "chat", e2e.PersonaUID).err, "line 1", "shorten it")
	w.Model.Exactly(0)

	typed := sh.given("/aprove\nHi\n")
	typed.tty = true
	got := typed.exits(0, "chat", e2e.PersonaUID)
	e2e.Contains(t, got.err, "A test conversation", "> there is no such command")
	e2e.Equal(t, "transcript", got.out, "anchor-001: OK.\n")

	w.Put("/v1/settings", `{"turnDeadlineSeconds":1}`).OK()
	w.Model.Always(e2e.Fail(http.StatusUnauthorized))
	e2e.Contains(t, sh.given("Hi").exits(1, "chat", e2e.PersonaUID).err, "the turn failed", "401")
}
