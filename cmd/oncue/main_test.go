package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/e2e"
	"github.com/oncue-chat/oncue/shared/wire"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// A shell runs commands in this process, with an environment of its own.
type shell struct {
	t     *testing.T
	env   map[string]string
	stdin string
	tty   bool
}

type result struct{ out, err string }

func shellFor(t *testing.T, w *e2e.Workspace) *shell {
	return &shell{t: t, env: map[string]string{"ONCUE_URL": w.Deployment.URL, "ONCUE_KEY": w.Key, "ONCUE_ROOT_KEY": w.Deployment.RootKey}}
}

func (s shell) given(stdin string) *shell {
	s.stdin = stdin
	return &s
}

func (s *shell) exits(want int, args ...string) result {
	s.t.Helper()
	var out, err strings.Builder
	getenv := func(name string) string { return s.env[name] }
	if code := run(s.t.Context(), args, streams{strings.NewReader(s.stdin), &out, &err, getenv, s.tty}); code != want {
		s.t.Fatalf("oncue %q exited %d, want %d:\n%.3000s%.3000s", args, code, want, &out, &err)
	}
	return result{out.String(), err.String()}
}

func (s *shell) ok(args ...string) string { s.t.Helper(); return s.exits(0, args...).out }

func objects[T any](t *testing.T, lines string) (all []T) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var one T
		check(t, json.Unmarshal([]byte(line), &one))
		all = append(all, one)
	}
	return all
}

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHelpVersionAndWrongUse(t *testing.T) {
	t.Parallel()
	sh := shellFor(t, e2e.Bare(t))
	e2e.Contains(t, sh.ok(), "reconcile", "ONCUE_KEY")
	e2e.Contains(t, sh.ok("chat", "--help"), "--real")
	e2e.Equal(t, "version", sh.ok("--version"), version()+"\n")
	for _, args := range [][]string{
		{"nonsense"}, {"calls", "--csv", "--json"}, {"calls", "c1", "--status", "UNKNOWN"}, {"calls", "--from", "yesterday"},
		{"redeliver"}, {"redeliver", "m1", "--since", "2h"}, {"pause", "shop"}, {"reconcile", "c1", "FAILED", "--data", "{"},
		{"user", "erase", "u-1"}, {"backup", "-"},
	} {
		e2e.Equal(t, "output", sh.exits(2, args...).out, "")
	}
}

func TestABadEnvironmentIsNamed(t *testing.T) {
	t.Parallel()
	sh := shellFor(t, e2e.Bare(t))
	deployment := sh.env["ONCUE_URL"]
	sh.env["ONCUE_KEY"] = "oc_wrong"
	e2e.Contains(t, sh.exits(1, "calls").err, "ONCUE_KEY")
	sh.env["ONCUE_KEY"] = ""
	e2e.Contains(t, sh.exits(2, "calls").err, "set ONCUE_KEY")
	sh.env["ONCUE_URL"] = "oncue.example"
	e2e.Contains(t, sh.exits(2, "workspace", "list").err, "ONCUE_URL must be")
	for _, ending := range []string{"/v1", "/v1/"} {
		sh.env["ONCUE_URL"] = deployment + ending
		e2e.Contains(t, sh.exits(2, "workspace", "list").err, "ONCUE_URL ends in /v1", "remove")
	}
	sh.env["ONCUE_URL"] = deployment + "/api"
	e2e.Contains(t, sh.exits(1, "workspace", "list").err, `Remove "/api"`, "ONCUE_URL")
}

func TestABadFlagIsToldItsCure(t *testing.T) {
	t.Parallel()
	sh := shellFor(t, e2e.Bare(t))
	for line, cure := range map[string]string{
		"serve --allow-net 127.0.0.1":        "--allow-net: must be a range; for that one address, write 127.0.0.1/32",
		"serve --allow-net 127.0.0.1/32,::1": "write ::1/128",
		"demo --allow-net localhost":         "such as 127.0.0.1/32",
		"serve --allow-net 127.0.0.1/33":     "such as 127.0.0.1/32",
		"serve --log-level loud":             "--log-level: must be debug, info, warn or error",
	} {
		e2e.Contains(t, sh.exits(2, strings.Fields(line)...).err, cure)
	}
	for _, line := range []string{
		"calls", "calls --user", "calls --code", "calls --status", "conversations --user", "conversations --persona",
		"messages", "messages --status", "messages --conversation", "usage --from", "usage --to",
	} {
		e2e.Contains(t, sh.exits(2, append(strings.Fields(line), "")...).err, "is empty; give it a value")
	}
}

func TestAnAnswerThatIsNotOnCuesIsNoSuccess(t *testing.T) {
	t.Parallel()
	for status, cure := range map[int]string{
		http.StatusOK: "check the URL", http.StatusNotFound: "check the URL",
		http.StatusTooManyRequests: "busy or down", http.StatusBadGateway: "busy or down",
	} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte("<!doctype html>"))
		}))
		defer other.Close()
		sh := &shell{t: t, env: map[string]string{"ONCUE_URL": other.URL, "ONCUE_KEY": "oc_key"}}
		e2e.Contains(t, sh.exits(1, "calls").err, "not as OnCue would", cure)
		e2e.Contains(t, sh.exits(1, "user", "erase", "u-1", "--yes").err, "not as OnCue would", cure)
	}
}

func TestWorkspacesAndKeysNeedNoCurl(t *testing.T) {
	t.Parallel()
	sh := shellFor(t, e2e.Bare(t))
	made := objects[wire.Workspace](t, sh.ok("workspace", "create", "Tea shop", "--json"))[0]
	e2e.Contains(t, sh.ok("workspace", "list"), made.ID, "Tea shop")

	sh.env["ONCUE_KEY"] = sh.ok("workspace", "key", made.ID, "Second")
	key := objects[wire.Key](t, sh.ok("key", "create", "backend", "--json"))[0]
	e2e.Equal(t, "role", key.Role, wire.RoleChat)
	e2e.Contains(t, sh.ok("key", "list"), key.ID, "Second")
	sh.ok("key", "revoke", key.ID)
	e2e.Lacks(t, sh.ok("key", "list"), key.ID)
}
