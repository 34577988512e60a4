package engine_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/oncue-chat/oncue/shared/wire"
)

// many is a bundle's member that holds n copies of a resource.
func many(collection string, n int, resource string) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf(`"r%d":%s`, i, resource)
	}
	return fmt.Sprintf("%q:%s", collection, object(members...))
}

func (w *world) problems(query string, members ...string) []string {
	w.Helper()
	plan := decode[wire.Plan](w, w.expect(200, "POST /v1/check"+query, object(members...)))
	return each(plan.Problems, func(f wire.Flaw) string { return fmt.Sprint(f.Path(), f.Field) })
}

func TestABundleOfTooManyHasThatOneProblem(t *testing.T) {
	scenario(t, func(w *world) {
		const persona = `"personas":{"mia":{"name":"Mia","model":"first","assets":["r5000"]}}`
		equal(w, "problems", w.problems("", many("assets", 5001, "{}"), persona), []string{"[assets]"})
	})
}

func TestACheckNamesEveryBadSetting(t *testing.T) {
	scenario(t, func(w *world) {
		equal(w, "problems", w.problems("", `"settings":{"retentionDays":0,"retrySchedule":[1,0]}`),
			[]string{"[settings]retrySchedule.1", "[settings]retentionDays"})
	})
}

func TestAPersonaMayKeepWhatIsGoneButNotWhatIsPruned(t *testing.T) {
	scenario(t, func(w *world) {
		const rest = `"models":{"first":{"provider":"openai","model":"first"}},"personas":{"mia":{"name":"Mia","model":"first","tools":["gift"]}}`
		equal(w, "problems", w.problems("?prune=true", rest), []string{"[personas mia]tools"})
		w.expect(204, "DELETE /v1/tools/gift", "")
		equal(w, "problems", w.problems("?prune=true", rest), nil)
	})
}

// It is not parallel, since it counts all that the process allocates.
func TestACheckWorksInProportionToItsResources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, mode{delivery: byCallback})
		allocated := func(query string, members ...string) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			w.problems(query, members...)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		creating := func(n int) uint64 {
			return allocated("", many("assets", n, `{"kind":"file","url":"https://cdn.test/a"}`))
		}
		pruning := func(n int) uint64 {
			for i := range n {
				w.put(fmt.Sprint("/v1/personas/r", i), `{"name":"R","model":"first"}`)
			}
			return allocated("?prune=true")
		}
		few := creating(1000)
		within(w, "bytes to create four times as many", creating(4000), 0, 8*few)
		few = pruning(50)
		within(w, "bytes to prune four times as many", pruning(200), 0, 8*few)
	})
}
