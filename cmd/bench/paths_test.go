package main

import (
	"slices"
	"testing"
)

func TestAPathStandsForItsOwnOperationAlone(t *testing.T) {
	t.Parallel()
	paths := []path{
		{name: "GET /v1/calls/{callId}"}, {name: "GET /v1/calls.csv"}, {name: "DELETE /v1/users?userId={new}"}, {name: "oncue key create backend"},
	}
	timed := []string{"GET /v1/calls/{callId}", "DELETE /v1/users", "oncue key create"}
	others := []string{"GET /v1/calls", "POST /v1/calls/{callId}", "DELETE /v1/user", "oncue key list"}
	if got := untimed(slices.Concat(timed, others), paths); !slices.Equal(got, others) {
		t.Errorf("untimed: %q, want %q", got, others)
	}
}
