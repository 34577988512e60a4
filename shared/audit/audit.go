// Package audit writes calls as CSV, for the API, the console and the command line alike.
package audit

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	// ContentType is the media type of what WriteCSV writes.
	ContentType = "text/csv; charset=utf-8"
	// ResponseBytes keeps one HTTP answer, with the page that passes this mark, within Lambda's 6 MB.
	ResponseBytes = 2 << 20
	// ResponsePages keeps it within API Gateway's 30 seconds, even if a filter passes too little to fill it.
	ResponsePages = 5
)

var header = []string{"callId", "createdAt", "code", "status", "userId", "personaUid", "conversationId", "test", "arguments", "result", "changedAt", "changedBy"}

// WriteCSV writes the calls that list gives for a filter, under a header row unless the filter goes
// on from a cursor. If most is positive, it stops after the page that passes so many bytes, or
// after ResponsePages, and returns the cursor to go on from.
func WriteCSV(w io.Writer, f wire.CallFilter, most int, list func(wire.CallFilter) (wire.Page[wire.Call], error)) (next string, err error) {
	var rows [][]string
	if f.After == "" {
		rows = append(rows, header)
	}
	f.Limit = wire.MaxLimit // The pages are joined, so smaller ones would only take longer.
	for size, pages := 0, 1; ; rows, pages = nil, pages+1 {
		page, err := list(f)
		if err != nil {
			return "", err
		}
		for _, c := range page.Items {
			last := c.History[len(c.History)-1]
			row := []string{
				c.CallID, c.CreatedAt.Format(time.RFC3339Nano), c.Code, string(c.Status), c.UserID, c.PersonaUID, c.ConversationID,
				strconv.FormatBool(c.Test), string(c.Arguments), string(c.Result), last.At.Format(time.RFC3339Nano), last.Actor,
			}
			for i, cell := range row {
				row[i], size = inert(cell), size+len(cell)+1
			}
			rows = append(rows, row)
		}
		if err := csv.NewWriter(w).WriteAll(rows); err != nil {
			return "", err
		}
		f.After = page.Next
		if f.After == "" || (most > 0 && (size > most || pages == ResponsePages)) {
			return f.After, nil
		}
	}
}

// inert puts an apostrophe wherever a spreadsheet could see a formula begin: at the start of a
// cell, and after what some locales take for the end of a cell or a row.
func inert(cell string) string {
	var out strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || (atStart && (unicode.IsSpace(r) || unicode.IsControl(r) || r == '"'))
	}
	return out.String()
}
