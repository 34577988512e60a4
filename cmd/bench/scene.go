package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"
)

// A scene is a filled stage on which paths are timed.
type scene struct {
	*stage
	ctx     context.Context
	standIn *standIn
	usual   subject // what a wildcard means unless a preparation says otherwise
}

// A step is a request with its body, or a command with its standard input.
type step struct {
	line, input string
	until       string // if set, the step is repeated until its answer holds this
}

// A subject gives each wildcard of a step its value.
type subject map[string]string

func (s subject) fill(text string) string {
	for wildcard, value := range s {
		text = strings.ReplaceAll(text, wildcard, value)
	}
	return text
}

// learn takes the ids from an answer, or from the first item of a list.
func (s subject) learn(answer []byte) {
	type ids struct{ ID, ConversationID, CallID, InputID, MessageID, Kind string }
	var a struct {
		ids
		Items []ids
	}
	if json.Unmarshal(answer, &a) != nil {
		s["{output}"] = string(answer)
	} else if len(a.Items) > 0 {
		a.ids = a.Items[0]
	}
	learned := subject{"{id}": cmp.Or(a.ConversationID, a.ID), "{callId}": a.CallID, "{inputId}": a.InputID, "{messageId}": a.MessageID, "{kind}": a.Kind}
	for wildcard, id := range learned {
		if id != "" {
			s[wildcard] = id
		}
	}
}

// newScene hands a stage's callbacks to the stand-in, and gives every path something to find.
func newScene(ctx context.Context, st *stage, parties *standIn) (sc *scene, err error) {
	sc = &scene{st, ctx, parties, subject{
		"{code}": "sample", "{uid}": "sample", "{kind}": "message",
		"{standIn}": parties.URL, "{secret}": parties.secret.String(), "{tomorrow}": time.Now().Add(24 * time.Hour).Format(time.RFC3339),
	}}
	if _, err := sc.play(furniture); err != nil {
		return nil, err
	}
	sc.usual, err = sc.play(oldestGift)
	return sc, cmp.Or(err, inParallel(pageSize, func(int) error {
		_, err := sc.play(then(unknownCall, refusal...))
		return err
	}))
}

// play takes the steps in order, and returns what they made. {new} is a name that nothing has yet.
func (sc *scene) play(steps []step) (subject, error) {
	s := maps.Clone(sc.usual)
	s["{new}"] = rand.Text()
	for _, step := range steps {
		var answer []byte
		for began := time.Now(); ; sleep(sc.ctx, time.Millisecond) {
			if err := cmp.Or(sc.do(s.fill(step.line), s.fill(step.input), &answer), sc.ctx.Err()); err != nil {
				return s, err
			} else if strings.Contains(string(answer), step.until) {
				break
			} else if time.Since(began) > turnLimit {
				return s, fmt.Errorf("%s: no %s in %s", step.line, step.until, answer)
			}
		}
		s.learn(answer)
	}
	return s, nil
}

// do fails unless a request gets a 2xx, or a command exits with 0. The answer may be nil.
func (sc *scene) do(line, input string, answer *[]byte) error {
	method, route, _ := strings.Cut(line, " ")
	if method == "oncue" {
		return sc.command(route, input, answer)
	}
	key := sc.adminKey
	if strings.HasPrefix(route, "/v1/workspaces") {
		key = sc.rootKey
	}
	if answer == nil {
		return sc.call(method, route, key, input, nil)
	}
	return sc.call(method, route, key, input, (*json.RawMessage)(answer))
}
