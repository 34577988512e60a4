package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/oncue-chat/oncue/shared/oncue"
)

// YAML takes some of what a person types as text for its own syntax, and drops it without a word:
// "! user.banned" loses its !, and "Our #1 gift" is cut to "Our". The parser's nodes no longer show
// that, so it is looked for in the source.

// A source is a file's characters, with the start of each line, both counted as the parser counts them.
type source struct {
	text  []rune
	lines []int
}

func newSource(text []byte) source {
	s := source{text: bytes.Runes(bytes.TrimPrefix(text, []byte("\uFEFF"))), lines: []int{0}}
	for i, r := range s.text {
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) || (r == '\r' && !startsWith(s.text[i+1:], '\n')) {
			s.lines = append(s.lines, i+1)
		}
	}
	return s
}

// from returns the source from where a scalar begins, past any anchor and the comments after that.
func (s source) from(n *yaml.Node) []rune {
	if n.Line > len(s.lines) {
		return nil
	}
	rest := s.text[min(s.lines[n.Line-1]+n.Column-1, len(s.text)):]
	if n.Anchor != "" && startsWith(rest, '&') {
		rest = skip(rest[min(1+len([]rune(n.Anchor)), len(rest)):], unicode.IsSpace)
		for startsWith(rest, '#') {
			rest = skip(skip(rest, func(r rune) bool { return r != '\n' && r != '\r' }), unicode.IsSpace)
		}
	}
	return rest
}

// findDropped says, for each scalar whose text may have lost a part, what it lost and how to keep it.
// It also gives back the tag to those that have a bare !, which the parser alone of all tags forgets.
func findDropped(text []byte, document *yaml.Node) map[*yaml.Node]string {
	s, dropped, aliased := newSource(text), map[*yaml.Node]string{}, map[*yaml.Node]bool{}
	walk(document, func(n *yaml.Node) { aliased[n.Alias] = true })
	walk(document, func(n *yaml.Node) {
		if n.Kind != yaml.ScalarNode || n.Style&yaml.TaggedStyle != 0 {
			return
		}
		switch rest := s.from(n); {
		case startsWith(rest, '!'):
			n.Tag, n.Style = "!", n.Style|yaml.TaggedStyle
		case n.Style != 0: // Quotes and blocks show where the text begins and ends.
		case n.Anchor != "" && !aliased[n]:
			dropped[n] = fmt.Sprintf("starts with &%s, which YAML drops as an anchor, and no alias uses it; put the whole text in quotes, or remove the anchor",
				oncue.Clip(n.Anchor, 64))
		case hashFollows(rest, n.Value):
			dropped[n] = "is cut short at a #, which YAML reads as a comment; put the whole text in quotes, or a space after the # of a comment"
		}
	})
	return dropped
}

// hashFollows reports whether the unquoted value that rest begins with is followed on its line by a #
// that touches a word, as in #1 or #fff. With a space after it, a # is plainly a comment.
func hashFollows(rest []rune, value string) bool {
	for word := range strings.FieldsSeq(value) { // Folding changes only the space between them.
		rest = skip(rest, unicode.IsSpace)
		rest = rest[min(len([]rune(word)), len(rest)):]
	}
	rest = skip(rest, func(r rune) bool { return r == ' ' || r == '\t' })
	return startsWith(rest, '#') && len(rest) > 1 && !unicode.IsSpace(rest[1]) && rest[1] != '#'
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

func startsWith(text []rune, r rune) bool { return len(text) > 0 && text[0] == r }

func skip(text []rune, skipped func(rune) bool) []rune {
	if i := slices.IndexFunc(text, func(r rune) bool { return !skipped(r) }); i >= 0 {
		return text[i:]
	}
	return nil
}
