package workspace

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/oncue-chat/oncue/shared/oncue"
)

const (
	// Validation takes time in proportion to a schema with its $refs written out, which a few lines
	// can make astronomical. So that size is bounded, and so are the alternatives to try.
	maxSchemaParts        = 5000
	maxSchemaAlternatives = 200
	// maxPatternSize bounds the memory that a schema's compiled patterns take, at a few MB.
	maxPatternSize = 100_000
)

// An expansion measures a schema with its $refs written out.
type expansion struct {
	root                          schemaObject
	parts, alternatives, patterns int
}

func (e *expansion) walk(node any, depth int) error {
	var children []any
	switch n := node.(type) {
	case []any:
		children = n
	case schemaObject:
		e.parts++
		for _, keyword := range slices.Sorted(maps.Keys(n)) {
			child := n[keyword]
			text, isText := child.(string)
			list, _ := child.([]any)
			switch {
			case keyword == "anyOf" || keyword == "oneOf" || keyword == "allOf":
				e.alternatives += len(list)
			case isText && keyword == "pattern":
				e.patterns += patternSize(text)
			case keyword == "patternProperties":
				byPattern, _ := child.(schemaObject)
				for pattern := range byPattern {
					e.patterns += patternSize(pattern)
				}
			case isText && keyword == "$ref":
				child = e.follow(text)
				if child == nil {
					return fmt.Errorf(`has the $ref %q; only one such as "#/$defs/name", to a part of itself, is followed`, oncue.Clip(text, 100))
				}
			case isText && (keyword == "$dynamicRef" || keyword == "$recursiveRef" || (keyword == "$id" && depth > 0)):
				return fmt.Errorf(`uses %s; use a plain $ref such as "#/$defs/name"`, keyword)
			}
			children = append(children, child)
		}
	}
	switch {
	case depth > 4*oncue.MaxDepth:
		return errors.New("refers to itself without end; write out as many levels as you need")
	case e.parts > maxSchemaParts || e.alternatives > maxSchemaAlternatives:
		return fmt.Errorf("has over %d parts or %d alternatives once its $refs are written out; simplify it", maxSchemaParts, maxSchemaAlternatives)
	case e.patterns > maxPatternSize:
		return errors.New("has patterns that repeat too much; use maxLength in place of counts such as {0,1000}")
	}
	for _, child := range children {
		if err := e.walk(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e *expansion) follow(ref string) (node any) {
	fragment, local := strings.CutPrefix(ref, "#")
	fragment, err := url.PathUnescape(fragment)
	if pointer := jsontext.Pointer(fragment); local && err == nil && pointer.IsValid() {
		node = e.root
		for token := range pointer.Tokens() {
			object, _ := node.(schemaObject)
			list, _ := node.([]any)
			node = object[token]
			if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(list) {
				node = list[i]
			}
		}
	}
	return node
}
