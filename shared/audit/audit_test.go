package audit_test

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/wire"
)

func callBy(userID string) wire.Call {
	at := time.Date(2027, 1, 31, 9, 0, 0, 0, time.UTC)
	return wire.Call{
		CallID: "c_1", Code: "gift", Status: wire.Succeeded, UserID: userID, PersonaUID: "mia", ConversationID: "c", CreatedAt: at,
		Arguments: wire.JSON(`{"price":-0.10}`), Result: wire.JSON(`{"status":"SUCCEEDED"}`),
		History: []wire.Change{{At: at, Actor: "model"}, {At: at.Add(time.Second), Actor: "receiver"}},
	}
}

// pagesOf lists one call to a page.
func pagesOf(calls ...wire.Call) func(wire.CallFilter) (wire.Page[wire.Call], error) {
	return func(f wire.CallFilter) (page wire.Page[wire.Call], _ error) {
		i, _ := strconv.Atoi(f.After)
		if page.Items = calls[i : i+1]; i+1 < len(calls) {
			page.Next = strconv.Itoa(i + 1)
		}
		return page, nil
	}
}

func write(t *testing.T, after string, most int, calls ...wire.Call) (text, next string) {
	t.Helper()
	var out strings.Builder
	next, err := audit.WriteCSV(&out, wire.CallFilter{Paging: wire.Paging{After: after}}, most, pagesOf(calls...))
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), next
}

func TestACallIsOneRow(t *testing.T) {
	t.Parallel()
	want := `callId,createdAt,code,status,userId,personaUid,conversationId,test,arguments,result,changedAt,changedBy
c_1,2027-01-31T09:00:00Z,gift,SUCCEEDED,ann-1@example.com,mia,c,false,"{""price"":-0.10}","{""status"":""SUCCEEDED""}",2027-01-31T09:00:01Z,receiver
`
	if got, _ := write(t, "", 0, callBy("ann-1@example.com")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPartsJoinUpToTheWhole(t *testing.T) {
	t.Parallel()
	calls := []wire.Call{callBy("ann"), callBy("bob"), callBy("cat")}
	whole, _ := write(t, "", 0, calls...)
	first, next := write(t, "", 200, calls...)
	second, end := write(t, next, 200, calls...)
	if first+second != whole || next != "2" || end != "" {
		t.Errorf("got %q until %q, and %q until %q", first, next, second, end)
	}
}

func TestAPartEndsEvenIfItsFilterPassesNothing(t *testing.T) {
	t.Parallel()
	pages := 0
	next, err := audit.WriteCSV(io.Discard, wire.CallFilter{}, audit.ResponseBytes, func(wire.CallFilter) (page wire.Page[wire.Call], _ error) {
		if pages++; pages < 1000 {
			page.Next = strconv.Itoa(pages)
		}
		return page, nil
	})
	if err != nil || pages != 5 || next != "5" {
		t.Errorf("read %d pages, until %q: %v", pages, next, err)
	}
}

func TestAFailedListIsReported(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	broken := errors.New("broken")
	_, err := audit.WriteCSV(&out, wire.CallFilter{}, 0, func(wire.CallFilter) (page wire.Page[wire.Call], _ error) { return page, broken })
	if !errors.Is(err, broken) || out.Len() > 0 {
		t.Errorf("got %v, after %q", err, out.String())
	}
}

// FuzzNoCellIsAFormula reads the file as spreadsheets do whose separator is a comma, a semicolon or a tab.
func FuzzNoCellIsAFormula(f *testing.F) {
	for _, seed := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "＝1", " =1", "\t=1", "\r=1", "\x00=1", `"=1"`, "a,=1", "a;=1", `a";"=1`, "a\n=1", "a\t@1", "a;\u00a0-1"} {
		f.Add(seed)
	}
	formula := regexp.MustCompile(`^[\pZ\p{Cc}"]*[-=+@＝＋－＠]`)
	f.Fuzz(func(t *testing.T, text string) {
		call := callBy(text)
		call.PersonaUID, call.Arguments, call.Result = text, wire.JSON(text), wire.JSON(text)
		file, _ := write(t, "", 0, call)
		rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%d rows in %q: %v", len(rows), file, err)
		}
		cells := strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) })
		for _, cell := range append(cells, rows[1]...) {
			if formula.MatchString(cell) {
				t.Errorf("%q can act as a formula", cell)
			}
		}
	})
}
