package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/wire"
)

func TestAUserWithManyThreadsIsExportedAndErasedInProportion(t *testing.T) {
	scenario(t, func(w *world) {
		const threads, export = 300, "/v1/users/export?userId=ann"
		for i := range threads {
			w.say("ann", "hello", fmt.Sprintf(`"thread":"%d"`, i))
		}
		w.table.spent()
		w.expect(200, "GET "+export+"&limit=1", "")
		within(w, "items read for one page", w.table.spent().ItemsRead, 1, 50)
		// Each has a profile, an input, a turn and a message.
		equal(w, "exported", len(list[wire.Exported](w, export+"&limit=7")), 4*threads)

		w.giftEnding(wire.Unknown)
		call := only(w, "call", w.lastTurn(w.say("ann", order(1))).Calls)
		holds(w, w.erase(409, "ann"), call.CallID)
		equal(w, "conversations after the refusal", len(list[wire.JSON](w, "/v1/conversations")), threads+1)
		w.expect(200, "POST /v1/calls/"+call.CallID+"/reconcile", `{"status":"FAILED"}`)
		w.erase(202, "ann")
		equal(w, "exported after the erasure", len(list[wire.Exported](w, export)), 0)
	})
}

func TestAPageOfTurnsStaysSmallWhateverTheirInputsCarry(t *testing.T) {
	scenario(t, func(w *world) {
		const turns = 40
		w.persona(`"quietSeconds":1`)
		w.model.follow(down)
		var conversation string
		for range turns {
			for range 20 {
				conversation = w.say("ann", "hi", `"metadata":{"a":"`+strings.Repeat("x", 4000)+`"}`)
			}
			w.wait(5 * time.Minute)
		}
		for _, path := range []string{conversation + "/turns", "/v1/turns/failed"} {
			within(w, "the bytes of "+path, w.expect(200, "GET "+path, "").Body.Len(), 1, 2<<20)
			equal(w, path, len(list[wire.Turn](w, path)), turns)
		}
	})
}
