package engine_test

import (
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/oncue-chat/oncue/shared/wire"
)

// FuzzCursors gives every list a cursor that it did not make. It is refused by name, or else the
// list shows nothing that it would not show without one.
func FuzzCursors(f *testing.F) {
	for _, seed := range []string{"", "0", "1", "-1", "99999999999", "~", "fn5-", "MDAw", "aGVhZA", "Y2FsbCM", "..", ".0.", "c.6.1", "c.99.", "c.-1.x", "\x00", "é|#"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, cursor string, newest bool) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, mode{delivery: byBoth})
			w.shop.on(wire.EventChatMessage, answering(410))
			w.say("bob", order(2))
			ann := w.say("ann", order(1))
			w.say("ann", "later", in(day))
			for _, path := range []string{
				ann + "/messages?", ann + "/turns?", ann + "/inputs?", ann + "/events?", ann + "/scheduled?",
				"/v1/conversations?", "/v1/conversations?userId=ann&", "/v1/calls?", "/v1/calls?userId=ann&", "/v1/messages?",
				"/v1/turns/failed?", "/v1/usage?", "/v1/users/export?userId=ann&", "/v1/tools?", "/v1/keys?",
			} {
				all := w.expect(200, "GET "+path, "").Body.String()
				request := "GET " + path + "limit=2&after=" + url.QueryEscape(cursor)
				if !strings.Contains(path, "/export") { // It has one order.
					request += "&order=" + map[bool]string{false: "oldest", true: "newest"}[newest]
				}
				if answer := w.send(request, ""); answer.Code != 200 {
					w.refused("after", request, "")
				} else {
					for _, item := range decode[wire.Page[wire.JSON]](w, answer).Items {
						holds(w, all, string(item))
					}
				}
			}
		})
	})
}

func TestALimitPastTheLargestPageGetsThatPage(t *testing.T) {
	scenario(t, func(w *world) {
		var ann string
		for range 201 {
			ann = w.say("ann", "later", in(day))
		}
		equal(w, "the first page", len(get[wire.Page[wire.Input]](w, ann+"/scheduled?limit=1000").Items), 200)
		equal(w, "all pages", len(list[wire.Input](w, ann+"/scheduled?limit=1000")), 201)
	})
}
