package api

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/schema"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// Decoding is strict: a name that we don't know is refused, so a typo can't switch a safeguard off.

var queries = func() *schema.Decoder {
	d := schema.NewDecoder()
	d.SetAliasTag("query")
	return d
}()

// mayBeEmpty lists the parameters that only page. Any other is a filter or a switch, and an empty one
// is most likely a variable that was not set: ?userId= must not list every user's calls.
var mayBeEmpty = []string{"after", "limit", "order", "wait"}

func decodeQuery[Query any](r *http.Request, into *Query) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return oncue.Malformed.Errorf("The query is not URL-encoded: %v.", err)
	}
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if len(values[name]) > 1 { // The decoder would take the last, and a filter would lose the rest.
			return oncue.Invalid.Fieldf(oncue.Clip(name, 100), "is given more than once; make a request for each value")
		}
	}
	if values.Get("limit") == "0" { // Once decoded, it would pass for a limit that was left out.
		return oncue.Invalid.Fieldf("limit", "must be 1 or more")
	}
	if faults, ok := errors.AsType[schema.MultiError](queries.Decode(into, values)); ok {
		name := slices.Min(slices.Collect(maps.Keys(faults)))
		if wrong, ok := errors.AsType[schema.ConversionError](faults[name]); ok {
			return oncue.Invalid.Fieldf(name, "must be %s", describe(wrong.Type))
		}
		return unknownParameter(name)
	}
	for _, name := range names {
		if values.Get(name) == "" && !slices.Contains(mayBeEmpty, name) {
			return oncue.Invalid.Fieldf(oncue.Clip(name, 100), "is empty; give it a value, or leave it out if it is optional")
		}
	}
	return nil
}

func unknownParameter(name string) error {
	return oncue.Invalid.Fieldf(oncue.Clip(name, 100), "is not a parameter of this route; check its spelling, or remove it")
}

func decodeBody[Body any](w http.ResponseWriter, r *http.Request, into *Body) error {
	most := int64(oncue.MaxRequestBytes)
	if _, whole := any(into).(*wire.Bundle); whole {
		most = wire.MaxBundleBytes
	}
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), 16*oncue.KB)) + bytes.MinRead)
	_, err := io.Copy(&body, http.MaxBytesReader(w, r.Body, most))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return oncue.TooLarge.Errorf("A request's body has at most %d KB; send less.", most/oncue.KB)
	} else if err != nil {
		return oncue.Malformed.Errorf("The request's body did not arrive whole; send it again.")
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")))
	if _, optional := any(into).(*none); optional && len(text) == 0 {
		return nil
	}
	err = json.Unmarshal(text, into, json.RejectUnknownMembers(true))
	if err == nil && text[0] == '{' {
		return nil
	}

	var whole jsontext.Value
	if broken := json.Unmarshal(text, &whole); broken != nil {
		return oncue.Malformed.Errorf("The body must be one JSON object in UTF-8, with each name once: %s.", oncue.SyntaxFault(broken, 300))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.JSONPointer == "" {
		return oncue.Invalid.Errorf("The body must be a JSON object.")
	}
	field := oncue.Clip(strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), "."), 200)
	if errors.Is(err, json.ErrUnknownName) {
		return oncue.Invalid.Fieldf(field, "is not a field here; check its spelling and letter case, or remove it")
	}
	return oncue.Invalid.Fieldf(field, "must be %s", describe(wrong.GoType))
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "a time in RFC 3339, such as 2027-01-31T09:00:00Z"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int:
		return "a whole number"
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return "an object"
}
