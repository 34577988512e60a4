package engine_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

// notice returns the one notice of a type.
func (w *world) notice(eventType string) (n wire.Notice) {
	w.Helper()
	got := only(w, eventType, w.shop.got(eventType))
	if err := json.Unmarshal(got.Body, &n); err != nil || got.URL != "https://shop.test/notice" || n.Type != eventType {
		w.Fatalf("%s got %s: %v", got.URL, got.Body, err)
	}
	return n
}

func TestNoticesNameWhatNeedsAttention(t *testing.T) {
	inEachDelivery(t, func(w *world) {
		w.callback(wire.NoticeCallback)
		w.ask("bob", 1, wire.Succeeded)
		w.giftEnding(wire.Unknown)
		call := w.call(w.ask("ann", 1, wire.Unknown).CallID)
		unknown := w.notice(wire.EventCallUnknown)
		equal(w, "call.unknown", unknown.ConversationID+" "+unknown.CallID, call.ConversationID+" "+call.CallID)

		w.shop.on(wire.EventChatMessage, answering(410))
		message := only(w, "message", w.messages(w.say("cat", "hello")))
		dead := w.notice(wire.EventMessageDead)
		equal(w, "message.dead", dead.ConversationID+" "+dead.MessageID, message.ConversationID+" "+message.MessageID)

		w.model.follow(down)
		turn := w.lastTurn(w.say("dan", "hello"))
		w.wait(time.Hour)
		failed := w.notice(wire.EventTurnFailed)
		equal(w, "turn.failed", failed.ConversationID+" "+failed.TurnID, turn.ConversationID+" "+turn.ID)
	})
}

func TestANoticeIsRetriedOnTheScheduleAndHoldsNothingUp(t *testing.T) {
	scenario(t, func(w *world) {
		w.callback(wire.NoticeCallback)
		w.put("/v1/settings", `{"retrySchedule":[10,3600]}`)
		w.giftEnding(wire.Unknown)
		w.shop.on(wire.EventCallUnknown, hanging)
		ann := w.say("ann", order(1))
		w.say("ann", "hello")
		equal(w, "messages", each(w.messages(ann), messageStatus), []wire.MessageStatus{wire.Delivered, wire.Delivered})

		w.wait(day)
		tries := w.shop.got(wire.EventCallUnknown)
		equal(w, "tries", len(tries), 3)
		const silence = 15 * time.Second
		within(w, "the first wait", tries[1].At.Sub(tries[0].At)-silence, 10*time.Second, 12*time.Second)
		within(w, "the second", tries[2].At.Sub(tries[1].At)-silence, time.Hour, 72*time.Minute)
		equal(w, "the last try", tries[2].Request, tries[0].Request)
		equal(w, "work left", w.table.due(time.Now().Add(day)), 0)
	})
}

func TestNoticesWaitOutTheirPause(t *testing.T) {
	scenario(t, func(w *world) {
		w.callback(wire.NoticeCallback)
		w.put("/v1/settings", `{"retrySchedule":[1]}`)
		w.post("/v1/callbacks/notice/pause")
		w.giftEnding(wire.Unknown)
		call := w.ask("ann", 1, wire.Unknown)
		w.wait(time.Hour)
		equal(w, "notices", len(w.shop.got(wire.EventCallUnknown)), 0)
		w.post("/v1/callbacks/notice/resume")
		w.wait(30 * time.Second)
		equal(w, "the notice", w.notice(wire.EventCallUnknown).CallID, call.CallID)
	})
}

func TestNoNoticeGoesToAnUnverifiedURL(t *testing.T) {
	scenario(t, func(w *world) {
		w.put("/v1/callbacks/notice", `{"url":"https://shop.test/notice"}`)
		w.giftEnding(wire.Unknown)
		w.ask("ann", 1, wire.Unknown)
		w.wait(time.Hour)
		equal(w, "notices", len(w.shop.got(wire.EventCallUnknown)), 0)
	})
}

func TestAHangingBackendDelaysNoScheduledInput(t *testing.T) {
	scenario(t, func(w *world) {
		w.callback(wire.NoticeCallback)
		w.giftEnding(wire.Unknown, `"statusUrl":"/status"`)
		w.shop.on(wire.EventCallUnknown, hanging)
		w.shop.on(wire.EventToolStatus, hanging)
		const users = 100 // more than a lane runs at once
		for i := range users {
			w.say(strconv.Itoa(i), order(1))
		}
		ann := w.say("ann", "later", in(3*time.Second))
		w.wait(3 * time.Second)
		equal(w, "notices and status checks under way", len(w.shop.got(wire.EventCallUnknown))+len(w.shop.got(wire.EventToolStatus)), 2*64)
		equal(w, "replies", len(w.messages(ann)), 1)
	})
}
