// Package manifest keeps a whole workspace as one YAML file. The file is a wire.Bundle: it is read
// and written by that type's tags, and judged by the server, so a new field needs nothing here.
package manifest

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oncue-chat/oncue/shared/wire"
)

// Starter is a commented file to begin with.
//
//go:embed starter.yaml
var Starter string

// A File is a workspace file that has been read.
type File struct {
	name     string
	bundle   wire.JSON      // without the parts that have problems
	lines    map[string]int // by dotted path, as far down as the fields of resources
	problems []problem
}

type problem struct {
	line       int
	path, text string
}

// Err lists all that is known to be wrong with the file, a line for each, as compilers do.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(f.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var list strings.Builder
	for _, p := range f.problems {
		place := f.name
		if p.line > 0 {
			place += fmt.Sprint(":", p.line)
		}
		fmt.Fprintf(&list, "\n%s: %s", place, p.text)
	}
	return fmt.Errorf("%s can't be applied, and nothing was changed:%s", f.name, &list)
}

// lineOf finds a path, or else the nearest thing that would hold it.
func (f *File) lineOf(path string) int {
	for f.lines[path] == 0 && path != "" {
		path = path[:max(0, strings.LastIndex(path, "."))]
	}
	return f.lines[path]
}

// A field is one of a struct's, under its name in JSON.
type field struct {
	name      string
	safeguard bool // leaving it out lifts a limit, so it may not be left empty by a slip
	reflect.StructField
}

var (
	bundleType = reflect.TypeFor[wire.Bundle]()
	jsonType   = reflect.TypeFor[wire.JSON]()
)

// fieldsOf lists what a file may set in a struct.
func fieldsOf(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.Tag.Get("readOnly") == "" {
			fields = append(fields, field{name, f.Tag.Get("safeguard") != "", f})
		}
	}
	return fields
}

// child describes what stands under a name in f. It is false if a file can have no such thing.
func (f field) child(name string) (field, bool) {
	switch t := f.elem(); {
	case t == jsonType:
		return typed(jsonType), true
	case t.Kind() == reflect.Struct:
		fields := fieldsOf(t)
		if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
			fields[i].safeguard = fields[i].safeguard || f.safeguard
			return fields[i], true
		}
		return field{}, false
	default:
		return typed(t.Elem()), true
	}
}

// typed describes a value that is no struct's field.
func typed(t reflect.Type) field { return field{StructField: reflect.StructField{Type: t}} }

func (f field) elem() reflect.Type {
	if f.Type.Kind() == reflect.Pointer {
		return f.Type.Elem()
	}
	return f.Type
}

func (f field) secret() bool { return f.name == "secret" || f.Tag.Get("writeOnly") != "" }

// expands reports whether ${NAME} means a variable in this field. In any other it is only text, so
// a persona's instructions can't be made to carry a secret.
func (f field) expands() bool { return f.secret() || strings.HasSuffix(strings.ToLower(f.name), "url") }
