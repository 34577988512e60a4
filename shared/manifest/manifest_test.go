package manifest

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

func parse(text string) *File {
	return Parse("f", []byte(text), func(name string) string { return map[string]string{"KEY": " sk-1\n", "HOST": "shop.example"}[name] })
}

func TestWhatAFileMeans(t *testing.T) {
	t.Parallel()
	for tool, want := range map[string]string{
		`{name: no, description: 1.10, kind: 2027-01-31}`:                    `{"name":"no","description":"1.10","kind":"2027-01-31"}`,
		`{name: , enabled: False, timeoutSeconds: "5"}`:                      `{"enabled":false,"timeoutSeconds":5}`,
		`{parameters: {z: 9007199254740993, a: 0.10, m: 1e3, k: 1e999}}`:     `{"parameters":{"z":9007199254740993,"a":0.10,"m":1e3,"k":1e999}}`,
		`{parameters: {on: [no, 2027-01-31, 12:30, 1.2.3, ~, True], 1: ""}}`: `{"parameters":{"on":["no","2027-01-31","12:30","1.2.3",null,true],"1":""}}`,
		`{parameters: {a: !!str 10, b: "null", c: '010', d: !!str null}}`:    `{"parameters":{"a":"10","b":"null","c":"010","d":"null"}}`,
		`{url: "https://${HOST}/$${x}$y", name: "${HOST}"}`:                  `{"url":"https://shop.example/${x}$y","name":"${HOST}"}`,
		`{parameters: {url: "${HOST}", secret: "${KEY}"}}`:                   `{"parameters":{"url":"${HOST}","secret":"${KEY}"}}`,
		`{parameters: {a: &a {x: 1, y: 2}, b: {<<: [*a, {x: 3}], y: 4}}}`:    `{"parameters":{"a":{"x":1,"y":2},"b":{"x":1,"y":4}}}`,
	} {
		f := parse("tools:\n  t: " + tool)
		if want = `{"tools":{"t":` + want + `}}`; f.Err() != nil || string(f.bundle) != want {
			t.Errorf("%s\n got %s\nwant %s\n%v", tool, f.bundle, want, f.Err())
		}
	}
	if f := parse("---\nmodels:\n  m:\n    apiKey: ${KEY}\n---\n"); string(f.bundle) != `{"models":{"m":{"apiKey":"sk-1"}}}` {
		t.Errorf("got %s: %v", f.bundle, f.Err())
	}
}

func TestWhatAFileIsRefusedFor(t *testing.T) {
	t.Parallel()
	bomb := func(level string) string {
		lines := []string{"tools:\n  t:\n    parameters:\n      a0: &a0 {a: 1}"}
		for i := 1; i < 30; i++ {
			lines = append(lines, fmt.Sprintf("      a%d: &a%[1]d ", i)+strings.ReplaceAll(level, "*", fmt.Sprint("*a", i-1)))
		}
		return strings.Join(lines, "\n")
	}
	const tool = "tools:\n  t:\n    name: T\n    "
	for text, want := range map[string]string{
		"":                                       "f: the file is empty",
		"- a":                                    "f:1: the file must be a mapping",
		"tools: {}\n---\nmodels: {}":             "f:3: the file has a second YAML document",
		"Tools: {}":                              "f:1: Tools is not a field here; write tools",
		"tools:\n  - name: T":                    "f:2: tools must be a mapping",
		tool + "code: t":                         "f:4: tools.t.code is not a field here; the fields are name,",
		tool + "name: U":                         `f:4: tools.t has "name" twice, first on line 3`,
		tool + "parameters: {1: a, '1': b}":      `f:4: tools.t.parameters has "1" twice`,
		tool + "enabled: off":                    "f:4: tools.t.enabled must be true or false",
		tool + "timeoutSeconds: 010":             "f:4: tools.t.timeoutSeconds must be a whole number",
		tool + "timeoutSeconds: 1e1":             "f:4: tools.t.timeoutSeconds must be a whole number",
		tool + "delivery: CALLBACK":              "f:4: tools.t.delivery must be a list",
		tool + "description: {a: b}":             "f:4: tools.t.description must be text",
		tool + "description: !!binary YQ==":      "f:4: tools.t.description has the tag !!binary",
		tool + "parameters: {enum: [a, 010]}":    "f:4: tools.t.parameters.enum.1 is 010, which could be",
		tool + "parameters: {max: .inf}":         "f:4: tools.t.parameters.max is .inf",
		tool + "parameters: {[a]: b}":            "f:4: tools.t.parameters has a key that is not text",
		tool + "<<: text":                        "f:4: tools.t merges something",
		tool + "url: ${NOPE}/a":                  "f:4: tools.t.url needs the environment variable NOPE",
		tool + "url: ${HOST:-x}":                 "f:4: tools.t.url has a ${ that starts no",
		"models: {m: {apiKey: 'sk-${KEY}'}}":     "f:1: models.m.apiKey is a secret",
		"callbacks: {tool: {secret: whsec_abc}}": "f:1: callbacks.tool.secret is a secret",
		tool + "url: /a\n   kind: QUERY\n\n\n":   "f:5: this is not YAML",
		tool + "url: /a\n\tkind: QUERY\n\n\n":    "f:5: this is not YAML",
		tool + "url:\u00a0/a\n    kind: QUERY":   "no-break space",
		tool + "url: *nope\n\n\n":                "f:4: this is not YAML in UTF-8: unknown anchor",
		tool + "url: caf\xe9s\n\n\n":             "f:4: this is not YAML in UTF-8",
		tool + "parameters: &a [*a, *a]":         "has no end",
		tool + "parameters: &a {<<: *a}":         "has no end",
		bomb("[*, *, *]"):                        "over 2 MB",
		bomb("{<<: [*, *, *]}"):                  "over 2 MB",
	} {
		if err := parse(text).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestYAMLDropsNoPartOfATextUnnoticed(t *testing.T) {
	t.Parallel()
	const bang, hash = "put the whole text in single quotes, with its !", "is cut short at a #"
	for fields, want := range map[string]string{
		"conditions:\n      rule: ! user.banned":            "f:5: tools.t.conditions.rule has the tag !, since YAML reads a leading ! as one; " + bang,
		"conditions:\n      rule: !user.banned":             bang,
		"conditions:\n      rule: ! 'user.banned'":          bang,
		"conditions:\n      rule:\n        ! (a || b)":      bang,
		"conditions:\n      rule: &r ! a\n      when: *r":   "tools.t.conditions.when has the tag !,",
		"name: &r # a note\n      ! a\n    description: *r": bang,
		"conditions: {when: 🌹é, rule: ! user.banned}":       "tools.t.conditions.rule has the tag !,",
		"description: !":                                         bang,
		"parameters: {enum: [a, ! b]}":                           "tools.t.parameters.enum.1 has the tag !,",
		"description: &more to come":                             "f:4: tools.t.description starts with &more",
		"description: Our #1 gift":                               "f:4: tools.t.description " + hash,
		"description: #1 gift":                                   hash,
		"description: Of all\n      🌹  gifts,\n\n      our #1":   hash,
		"conditions:\n      rule: args.room == \"a #b\"":         hash,
		"parameters:\n      default: #fff":                       "tools.t.parameters.default " + hash,
		"parameters: {description: A gift, such as a rose}":      `f:4: tools.t.parameters has "such as a rose" with no value`,
		"conditions:\n      rule: '! a && b == \" #c\"' #quoted": `{"conditions":{"rule":"! a && b == \" #c\""}}`,
		"conditions:\n      rule: >-\n        ! a #b":            `{"conditions":{"rule":"! a #b"}}`,
		"conditions:\n      rule: a && ! b # a comment":          `{"conditions":{"rule":"a && ! b"}}`,
		"name: &n Hi! ## a comment\n    description: *n":         `{"name":"Hi!","description":"Hi!"}`,
		"name: C#1\n    #url: /a\n    enabled: true #comment":    `{"name":"C#1","enabled":true}`,
		"name:\n    #url: /a\n    parameters: {default: null}":   `{"parameters":{"default":null}}`,
	} {
		for _, saved := range [][2]string{{"", "\n"}, {"\uFEFF", "\r\n"}, {"", "\r"}} {
			f := parse(saved[0] + strings.ReplaceAll("# é\ntools:\n  t:\n    "+fields+"\n", "\n", saved[1]))
			got := string(f.bundle)
			if f.Err() != nil {
				got = f.Err().Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("%q saved with %q\n got %s\nwant %s", fields, saved, got, want)
			}
		}
	}
	if err := parse("\uFEFFtools: {t: {conditions: {rule: ! a}}}").Err(); err == nil {
		t.Error("a byte-order mark hid a ! on its line")
	}
}

func TestASafeguardWithNoValueIsRefused(t *testing.T) {
	t.Parallel()
	for _, path := range []string{
		"tools.t.conditions", "tools.t.conditions.when", "tools.t.conditions.maxPerTurn", "tools.t.conditions.rule", "tools.t.conditions.cooldownSeconds",
		"tools.t.conditions.confirm", "tools.t.conditions.budget", "tools.t.conditions.budget.argument",
		"settings.retentionDays", "settings.inputsPerUserPerMinute", "settings.tokensPerUserPerDay",
	} {
		lines := strings.Split(path, ".")
		for depth, key := range lines {
			lines[depth] = strings.Repeat("  ", depth) + key + ":"
		}
		keys := strings.Join(lines, "\n")
		want := fmt.Sprintf("f:%d: %s has no value, which would switch it off; give it one, or remove it", len(lines), path)
		for _, nothing := range []string{"", " # later", " null", " ~", ` ""`, " |"} {
			if err := parse(keys + nothing + "\n").Err(); err == nil || !strings.HasSuffix(err.Error(), want) {
				t.Errorf("%q\n got %v\nwant %s", keys+nothing, err, want)
			}
		}
	}
	if err := parse("tools: {a: {conditions: {}}, b: {conditions: {confirm: false, cooldownSeconds: 0}}}").Err(); err != nil {
		t.Errorf("switching one off in so many words: %v", err)
	}
}

// roundTrip fails unless a bundle, written as a file, reads back byte for byte.
func roundTrip(t *testing.T, b wire.Bundle) {
	t.Helper()
	want, err := json.Marshal(b, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	text := format(want)
	f := parse(text)
	var back wire.Bundle
	if f.Err() != nil || json.Unmarshal(f.bundle, &back) != nil {
		t.Fatalf("%v in\n%s", f.Err(), text)
	}
	if got, _ := json.Marshal(back, json.Deterministic(true)); !bytes.Equal(got, want) {
		t.Fatalf(" got %s\nwant %s\nfrom\n%s", got, want, text)
	}
}

func FuzzAnyTextIsWrittenAsItReads(f *testing.F) {
	for _, text := range []string{
		"", "no", "Null", "~", "1e3", "010", "2027-01-31", "<<", "a: b", "a:", "a #b", "a?b", "a, b]", "\n", "a:b", "- a", " a", "a ", "a\n", "a\nb", "a\n\n  b\n", "a\nb\n\n",
		"\na", "a\r\nb", "a\tb\nc", "a\n# b\n---\nc", "${A}$${B}$$${", "🌹👩‍👩‍👧\nx", "a\u2028b\nc", "\u0085\uFEFF\x00\x1b", "a\u00a0", strings.Repeat("long ", 300) + "key",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		schema := fmt.Sprintf(`{%s:[%[1]s,[%[1]s,0.10],{%[1]s:%[1]s},[],{},null]}`, quote(text))
		roundTrip(t, wire.Bundle{Tools: map[string]wire.Tool{text: {Name: text, URL: text, Delivery: []string{text, text}, Parameters: wire.JSON(schema)}}})
	})
}

func FuzzAFileIsRefusedOrUnderstood(f *testing.F) {
	f.Add(Starter)
	f.Add("tools:\n  a: &a {name: no, parameters: {x: [0.10, ~, 1e3]}, url: '$${x}'}\n  b: {<<: *a, conditions: {budget: {perUserPerDay: 1}}}\nsettings: {retrySchedule: [1]}")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse("f", []byte(text), func(string) string { return "value" })
		if file.bundle == nil {
			if file.Err() == nil {
				t.Fatal("no bundle, and no reason")
			}
			return
		}
		// Even beside problems, the rest goes to the server, which must be able to decode it.
		var b wire.Bundle
		if err := json.Unmarshal(file.bundle, &b, json.RejectUnknownMembers(true)); err != nil {
			t.Fatalf("%v in %s", err, file.bundle)
		}
		if b.Models, b.Callbacks = nil, nil; b.Tools != nil { // Secrets are never written.
			roundTrip(t, b)
		}
	})
}
