package manifest

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	// MaxBytes bounds a file, and its size with every alias written out, which a few lines can make astronomical.
	MaxBytes = 4 * wire.MaxBundleBytes
	// nodeBytes is what a node counts for beside its text, so that a great many empty ones are refused quickly too.
	nodeBytes = 16
	// maxDepth is well past what the server takes, and ends an alias that holds itself.
	maxDepth = 4 * oncue.MaxDepth
	// maxProblems is as many as anyone reads.
	maxProblems = 200
)

// A reader turns YAML's nodes into JSON. YAML's own guesses at types are never used: they would
// round numbers, and take a name such as "no" or "1e3" for something else.
type reader struct {
	*File
	getenv      func(string) string
	dropped     map[*yaml.Node]string
	work, depth int
}

// Parse reads a workspace file in UTF-8. What is wrong with it is told by Err, and by Plan.
func Parse(name string, text []byte, getenv func(string) string) *File {
	r := &reader{File: &File{name: name, lines: map[string]int{}}, getenv: getenv}
	tooLarge := &File{name: name, problems: []problem{{text: fmt.Sprintf(
		"with its aliases written out, the file is over %d MB or has no end; split it, or use fewer aliases", wire.MaxBundleBytes>>20)}}}
	if len(text) > MaxBytes {
		return tooLarge
	}
	documents, err := load(text)
	switch {
	case err != nil:
		r.problems = []problem{syntaxProblem(text, err)}
	case len(documents) == 0:
		r.problems = []problem{{text: "the file is empty; oncue init or oncue export writes one"}}
	case len(documents) > 1:
		r.complain(documents[1], "", "has a second YAML document; keep all of the workspace in one")
	default:
		r.dropped = findDropped(text, documents[0])
		r.bundle = r.value(documents[0], typed(bundleType), "")
	}
	if r.work > MaxBytes || len(r.bundle) > wire.MaxBundleBytes {
		return tooLarge
	}
	return r.File
}

func (r *reader) complain(n *yaml.Node, path, format string, args ...any) {
	if len(r.problems) < maxProblems {
		subject := "the file"
		if path != "" {
			subject = oncue.Clip(path, 200)
		}
		r.problems = append(r.problems, problem{n.Line, path, subject + " " + fmt.Sprintf(format, args...)})
	}
}

// enter follows an alias and counts the work. It is nil once that is too much. Leave by r.depth--.
func (r *reader) enter(n *yaml.Node, path string) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	r.work += nodeBytes + len(n.Value) + len(path)/64
	r.depth++
	if r.depth > maxDepth {
		r.work = MaxBytes + 1
	}
	if r.work > MaxBytes {
		return nil
	}
	return n
}

// value is nil for what is to be left out.
func (r *reader) value(n *yaml.Node, f field, path string) wire.JSON {
	n = r.enter(n, path)
	defer func() { r.depth-- }()
	t := f.elem()
	switch {
	case n == nil:
		return nil
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str":
		r.complain(n, path, "has the tag %s, since YAML reads a leading ! as one; put the whole text in single quotes, with its !", oncue.Clip(n.Tag, 64))
		return nil
	case r.dropped[n] != "" && (t == jsonType || t.Kind() == reflect.String):
		r.complain(n, path, "%s", r.dropped[n])
		return nil
	case isNull(n) && t == jsonType:
		return wire.JSON("null")
	case f.safeguard && (isNull(n) || (n.Kind == yaml.ScalarNode && n.Value == "")):
		r.complain(n, path, "has no value, which would switch it off; give it one, or remove it")
		return nil
	case isNull(n) && f.name != "":
		return nil // A field with no value is one left out.
	case t.Kind() == reflect.Struct && isNull(n):
		return wire.JSON("{}")
	case n.Kind == yaml.MappingNode && (t == jsonType || t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return r.object(n, f, path)
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		item, _ := f.child("")
		var items [][]byte
		for i, node := range n.Content {
			if value := r.value(node, item, fmt.Sprint(path, ".", i)); value != nil {
				items = append(items, value)
			}
		}
		return enclose("[", items, "]")
	}
	value, err := r.scalar(n, f)
	if err != nil {
		r.complain(n, path, "%v", err)
		return nil
	}
	return value
}

func (r *reader) object(n *yaml.Node, f field, path string) wire.JSON {
	var members [][]byte
	for _, p := range r.pairs(n, path) {
		name := p.key.Value
		place := strings.TrimPrefix(path+"."+name, ".")
		child, known := f.child(name)
		if !known {
			r.complain(p.key, place, "is not a field here; %s", advise(f.elem(), name))
			continue
		}
		if f.Type != jsonType {
			r.lines[place] = p.key.Line
		} else if n.Style&yaml.FlowStyle != 0 && isNull(p.value) && p.value.Value == "" {
			// {description: A gift, such as a rose} has a second key, which a schema would let pass.
			r.complain(p.key, path, "has %q with no value, since a comma ends text within { }; put the whole text in quotes, or write null", oncue.Clip(name, 64))
		}
		value := r.value(p.value, child, place)
		if value == nil && f.elem().Kind() == reflect.Map {
			value = wire.JSON("{}") // It is still there for others to name.
		}
		if value != nil {
			members = append(members, slices.Concat(quote(name), []byte(":"), value))
		}
	}
	return enclose("{", members, "}")
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries in order. Those that << brings in give way to its own.
func (r *reader) pairs(n *yaml.Node, path string) (pairs []pair) {
	first := map[string]*yaml.Node{}
	for entry := range slices.Chunk(n.Content, 2) {
		key := r.enter(entry[0], path)
		switch r.depth--; {
		case key == nil:
			return nil
		case key.Kind != yaml.ScalarNode:
			r.complain(entry[0], path, "has a key that is not text; quote it")
		case first[key.Value] != nil:
			r.complain(entry[0], path, "has %q twice, first on line %d; keep one", oncue.Clip(key.Value, 64), first[key.Value].Line)
		default:
			first[key.Value] = entry[0]
			pairs = append(pairs, pair{key, entry[1]})
		}
	}
	at := slices.IndexFunc(pairs, func(p pair) bool { return p.key.Tag == "!!merge" })
	if at < 0 {
		return pairs
	}
	sources := []*yaml.Node{pairs[at].value}
	if sources[0].Kind == yaml.SequenceNode {
		sources = sources[0].Content
	}
	var merged []pair
	for _, source := range sources {
		if mapping := r.enter(source, path); mapping != nil && mapping.Kind != yaml.MappingNode {
			r.complain(source, path, "merges something that is not a mapping; give << an alias of one")
		} else if mapping != nil {
			for _, p := range r.pairs(mapping, path) {
				if first[p.key.Value] == nil {
					first[p.key.Value], merged = p.key, append(merged, p)
				}
			}
		}
		r.depth--
	}
	return slices.Replace(pairs, at, at+1, merged...)
}

func advise(t reflect.Type, unknown string) string {
	var names []string
	for _, f := range fieldsOf(t) {
		if strings.EqualFold(f.name, strings.NewReplacer("_", "", "-", "", " ", "").Replace(unknown)) {
			return "write " + f.name
		}
		names = append(names, f.name)
	}
	return "the fields are " + strings.Join(names, ", ")
}

func enclose(opening string, parts [][]byte, closing string) wire.JSON {
	return slices.Concat([]byte(opening), bytes.Join(parts, []byte(",")), []byte(closing))
}

func quote(text string) wire.JSON {
	quoted, _ := jsontext.AppendQuote(nil, text) // What is not UTF-8 becomes U+FFFD.
	return quoted
}
