package demo

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/oncue-chat/oncue/shared/terminal"
)

// Who speaks to whom, in a line of the transcript.
const (
	toOnCue = "shop → OnCue"
	toShop  = "OnCue → shop"
	inOnCue = "in OnCue"
)

// textWidth keeps a line within 100 columns.
const textWidth = 66

// A transcript is what the demo prints. Any goroutine may write to it.
type transcript struct {
	mu  sync.Mutex
	out io.Writer
}

func (t *transcript) printf(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(t.out, format, args...)
}

// line prints one event, wrapping its text under itself.
func (t *transcript) line(who, what, text string) {
	head := fmt.Sprintf("   %-12s  %-16s ", who, what)
	var b strings.Builder
	b.WriteString(head)
	width := 0
	for word := range strings.FieldsSeq(text) {
		word = terminal.Line(word)
		n := 1 + utf8.RuneCountInString(word)
		if width > 0 && width+n > textWidth {
			b.WriteString("\n" + strings.Repeat(" ", utf8.RuneCountInString(head)))
			width = 0
		}
		b.WriteString(" " + word)
		width += n
	}
	t.printf("%s\n", &b)
}
