package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A path is one thing that a user does, other than a turn.
type path struct {
	name    string
	repeats int
	// prepare makes a fresh subject, if the path needs one, and returns the work to time.
	prepare func() (timed func() error, err error)
}

func (p path) time() (time.Duration, error) {
	timed, err := p.prepare()
	if err != nil {
		return 0, fmt.Errorf("preparing it: %w", err)
	}
	began := time.Now()
	err = timed()
	return time.Since(began), err
}

// repeatable is a path that needs no preparation.
func repeatable(name string, repeats int, do func() error) path {
	return path{name, repeats, func() (func() error, error) { return do, nil }}
}

// A row is a path as a table gives it: a step's line and input, and the steps that prepare it.
type row struct {
	line, input string
	given       []step
}

func (sc *scene) table(repeats int, rows ...row) (paths []path) {
	for _, r := range rows {
		paths = append(paths, path{r.line, repeats, func() (func() error, error) {
			s, err := sc.play(r.given)
			line, input := s.fill(r.line), s.fill(r.input)
			return func() error { return sc.do(line, input, nil) }, err
		}})
	}
	return paths
}

// paths lists every route, console page and command. Those that read come first, and find the store
// as it was filled.
func (sc *scene) paths() ([]path, error) {
	operations, err1 := sc.operations()
	pages, err2 := sc.consolePages()
	commandNames, err3 := sc.commandNames("oncue")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	paths := slices.Concat(
		sc.table(41, reads(operations)...), pages, sc.table(7, commands...), sc.table(41, writes...), sc.wholeStore(),
	)
	if missing := untimed(slices.Concat(operations, commandNames), paths); missing != nil {
		return nil, fmt.Errorf("no path times %s: add a row for each to routes.go or commands.go", strings.Join(missing, ", "))
	}
	return paths, nil
}

// untimed returns the operations and commands that no path names, with or without a query or arguments.
func untimed(wanted []string, paths []path) (missing []string) {
	for _, name := range wanted {
		if !slices.ContainsFunc(paths, func(p path) bool {
			return strings.HasPrefix(p.name+" ", name+" ") || strings.HasPrefix(p.name, name+"?")
		}) {
			missing = append(missing, name)
		}
	}
	return missing
}
