package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

const (
	// unwelcome is the text of a message that the stand-in turns down for good, the first time.
	unwelcome = "Turn this down."

	callChoice = `"finish_reason":"tool_calls","message":{"role":"assistant","content":null,"tool_calls":[` +
		`{"id":"call_1","type":"function","function":{"name":%q,"arguments":"{}"}}]}`
)

// A standIn replaces the model and the receiver once a store is filled. It does what the rig's own
// parties never may: it leaves every call UNKNOWN, and lets messages die.
type standIn struct {
	*httptest.Server
	secret  secret
	refused sync.Map // of messageIds
}

func newStandIn() *standIn {
	s := &standIn{secret: secret(rand.Text())}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /chat/completions", callTheTool)
	mux.HandleFunc("POST /callback", s.receive)
	s.Server = httptest.NewServer(mux)
	return s
}

// callTheTool is a model that calls its one tool at the start of a conversation, and from then on talks.
func callTheTool(w http.ResponseWriter, r *http.Request) {
	type message struct{ Role string }
	var prompt struct {
		Messages []message
		Tools    []struct{ Function struct{ Name string } }
	}
	choice := fmt.Sprintf(textChoice, "")
	if json.NewDecoder(r.Body).Decode(&prompt) == nil && len(prompt.Tools) > 0 && !slices.Contains(prompt.Messages, message{"assistant"}) {
		choice = fmt.Sprintf(callChoice, prompt.Tools[0].Function.Name)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, completion, choice)
}

func (s *standIn) receive(w http.ResponseWriter, r *http.Request) {
	var c struct{ Challenge, MessageID, Text string }
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil || !s.secret.signed(r.Header, body) || json.Unmarshal(body, &c) != nil:
		w.WriteHeader(http.StatusUnauthorized)
	case c.Challenge != "":
		fmt.Fprintf(w, `{"challenge":%q}`, c.Challenge)
	case c.Text == unwelcome:
		if _, again := s.refused.LoadOrStore(c.MessageID, true); !again {
			w.WriteHeader(http.StatusGone)
		}
	default:
		fmt.Fprint(w, `{"status":"UNKNOWN"}`)
	}
}
