package workspace

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/wire"
)

// The kinds of resource, as they are stored and as errors name them.
const (
	kindSettings = "settings"
	kindKey      = "key"
	kindModel    = "model"
	kindCallback = "callback"
	kindEvent    = "event"
	kindTool     = "tool"
	kindAsset    = "asset"
	kindPersona  = "persona"
)

// A Config is all of a workspace's configuration at one moment. It is shared, so nobody changes it.
type Config struct {
	ID       string
	Settings wire.Settings // with its defaults filled in
	Events   map[string]*Event
	Tools    map[string]*Tool
	Assets   map[string]*wire.Asset
	Personas map[string]*wire.Persona
	Breakers map[string]*oncue.Breaker // by tool; a healthy one has none
	Policy   store.Policy

	models    map[string]*wire.Model // their APIKey is sealed
	callbacks map[wire.CallbackKind]*callback
	keys      map[string]*key // by hash

	service  *Service
	revision store.Revision
	readAt   time.Time
	entries  map[name]entry
	counts   map[string]int // of the entries, by kind
	pruned   map[name]bool  // what a draft has dropped
}

type name struct{ kind, code string }

// An entry is a decoded resource. The next Config takes it over, compiled schemas and all, if its
// version is still the same.
type entry struct {
	version string
	value   any
}

func (s *Service) assemble(workspace string, resources []store.Resource, old *Config) (*Config, error) {
	c := &Config{
		ID: workspace, Settings: withDefaults(wire.Settings{}), service: s, entries: make(map[name]entry, len(resources)), counts: map[string]int{},
		Events: map[string]*Event{}, Tools: map[string]*Tool{}, Assets: map[string]*wire.Asset{}, Personas: map[string]*wire.Persona{},
		models: map[string]*wire.Model{}, callbacks: map[wire.CallbackKind]*callback{}, keys: map[string]*key{},
	}
	for _, r := range resources {
		var e entry
		if old != nil {
			e = old.entries[name{r.Kind, r.Code}]
		}
		if e.value == nil || e.version != r.Version {
			value, err := s.decode(r)
			if err != nil {
				return nil, fmt.Errorf("workspace %s: %s %s is damaged: %w", workspace, r.Kind, r.Code, err)
			}
			e = entry{r.Version, value}
		}
		c.add(name{r.Kind, r.Code}, e)
	}

	c.Policy = store.Policy{Delivers: c.Verified(wire.MessageCallback), Notices: c.Verified(wire.NoticeCallback), StatusChecks: map[string]bool{}}
	if days := c.Settings.RetentionDays; days != nil {
		c.Policy.Retention = time.Duration(*days) * 24 * time.Hour
	}
	for code, tool := range c.Tools {
		c.Policy.StatusChecks[code] = tool.StatusURL != ""
	}
	return c, nil
}

func (s *Service) decode(r store.Resource) (any, error) {
	switch r.Kind {
	case kindSettings:
		return decodeAs[wire.Settings](r)
	case kindKey:
		return decodeAs[key](r)
	case kindModel:
		return decodeAs[wire.Model](r)
	case kindCallback:
		return decodeAs[callback](r)
	case kindAsset:
		return decodeAs[wire.Asset](r)
	case kindPersona:
		return decodeAs[wire.Persona](r)
	case kindEvent:
		e, err := decodeAs[wire.Event](r)
		return newEvent(*e), err
	case kindTool:
		t, err := decodeAs[wire.Tool](r)
		return s.newTool(*t), err
	}
	return nil, errors.New("no such kind")
}

func decodeAs[T any](r store.Resource) (*T, error) {
	value := new(T)
	return value, json.Unmarshal(r.Doc, value)
}

func (c *Config) add(n name, e entry) {
	if !c.has(n.kind, n.code) {
		c.counts[n.kind]++
	}
	c.entries[n] = e
	switch v := e.value.(type) {
	case *wire.Settings:
		c.Settings = *v
	case *key:
		c.keys[v.Hash] = v
	case *wire.Model:
		c.models[n.code] = v
	case *callback:
		c.callbacks[wire.CallbackKind(n.code)] = v
	case *wire.Asset:
		c.Assets[n.code] = v
	case *wire.Persona:
		c.Personas[n.code] = v
	case *Event:
		c.Events[n.code] = v
	case *Tool:
		c.Tools[n.code] = v
	}
}

func (c *Config) has(kind, code string) bool { return c.entries[name{kind, code}].value != nil }

// codes lists the resources of a kind, in no order.
func (c *Config) codes(kind string) (codes []string) {
	for n := range c.entries {
		if n.kind == kind {
			codes = append(codes, n.code)
		}
	}
	return codes
}

// Seconds is a duration that the API gives in seconds.
func Seconds(n int) time.Duration { return time.Duration(n) * time.Second }
