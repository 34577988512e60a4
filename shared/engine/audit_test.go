package engine_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/wire"
)

func callID(c wire.Call) string { return c.CallID }

func TestEveryMixOfTheAuditsFiltersListsExactlyItsCalls(t *testing.T) {
	scenario(t, func(w *world) {
		w.put("/v1/tools/regift", w.tool())
		w.put("/v1/tools/look", w.tool(`"kind":"QUERY"`))
		w.put("/v1/personas/mia", `{"name":"Mia","model":"first","tools":["gift","regift","look"]}`)
		users, codes, statuses := []string{"ann", "bob & co/é?#"}, []string{"gift", "regift"}, []wire.CallStatus{wire.Succeeded, wire.Failed}
		var made []wire.Call
		for i := range 24 {
			w.shop.on(wire.EventToolExecute, stating(statuses[i%2]))
			turn := w.lastTurn(w.say(users[i/2%2], "call look {}\ncall nothing {}\ncall "+codes[i/4%2]+" {}"))
			made = append(made, w.call(turn.Calls[2].CallID))
			w.wait(time.Minute)
		}

		filters := map[string]func(wire.Call) bool{
			"userId=" + url.QueryEscape(users[1]): func(c wire.Call) bool { return c.UserID == users[1] },
			"code=gift":                           func(c wire.Call) bool { return c.Code == "gift" },
			"status=FAILED":                       func(c wire.Call) bool { return c.Status == wire.Failed },
			"from=2000-01-01T01:03:00%2B01:00":    func(c wire.Call) bool { return !c.CreatedAt.Before(made[3].CreatedAt) },
			"to=" + stamp(made[19].CreatedAt):     func(c wire.Call) bool { return c.CreatedAt.Before(made[19].CreatedAt) },
		}
		mixes := map[string][]wire.Call{"limit=3": made}
		for filter, keep := range filters {
			for query, calls := range maps.Clone(mixes) {
				mixes[query+"&"+filter] = slices.DeleteFunc(slices.Clone(calls), func(c wire.Call) bool { return !keep(c) })
			}
		}
		for query, calls := range mixes {
			want := each(calls, callID)
			equal(w, query, each(list[wire.Call](w, "/v1/calls?"+query), callID), want)
			equal(w, query+" as CSV", each(w.csv(query)[1:], func(row []string) string { return row[0] }), want)
			slices.Reverse(want)
			equal(w, query+", newest first", each(list[wire.Call](w, "/v1/calls?order=newest&"+query), callID), want)
		}
	})
}

func (w *world) csv(query string) [][]string {
	rows, err := csv.NewReader(w.expect(200, "GET /v1/calls.csv?"+query, "").Body).ReadAll()
	if err != nil {
		w.Fatal(err)
	}
	return rows
}

func TestTheAuditRefusesWhatItCannotRead(t *testing.T) {
	scenario(t, func(w *world) {
		for field, value := range map[string]string{"from": "yesterday", "to": "2000-01-01", "status": "DONE", "user": "ann"} {
			w.refused(field, "GET /v1/calls?"+field+"="+value, "")
			w.refused(field, "GET /v1/calls.csv?"+field+"="+value, "")
		}
		w.refused("status", "GET /v1/calls?status=UNKNOWN&status=FAILED", "")
		w.asChat().expect(403, "GET /v1/calls.csv", "")
	})
}

func TestALongCSVComesInPartsThatJoinUp(t *testing.T) {
	scenario(t, func(w *world) {
		const calls = 300
		for i := range calls {
			w.say(fmt.Sprint("=user", i), order(`"`+strings.Repeat("x", 12_000)+`"`))
		}
		first := w.expect(200, "GET /v1/calls.csv", "")
		second := w.expect(200, "GET /v1/calls.csv?after="+first.Header().Get("OC-Next"), "")
		equal(w, "the second part's cursor", second.Header().Get("OC-Next"), "")
		whole := first.Body.String() + second.Body.String()
		equal(w, "lines", strings.Count(whole, "\n"), 1+calls)
		equal(w, "users, as text", strings.Count(whole, ",'=user"), calls)
	})
}
