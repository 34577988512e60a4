package workspace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	maxInstructionBytes = 64 * oncue.KB
	maxPersonaResources = 500
)

func (s *Service) personas() Collection[wire.Persona] {
	return Collection[wire.Persona]{
		service: s, kind: kindPersona, prepare: preparePersona,
		view: func(c *Config, uid string) wire.Persona { return *c.Personas[uid] },
	}
}

func preparePersona(c *Config, uid string, p wire.Persona) (wire.Persona, error) {
	if !oncue.ValidID(uid) {
		return p, oncue.Invalid.Fieldf("uid", "must be 1 to 128 letters, digits, _ or -")
	}
	p.UID, p.ID = uid, oncue.PersonaID(c.ID, uid)
	p.Tools, p.Assets = append([]string{}, p.Tools...), append([]string{}, p.Assets...)
	// A tool or an asset may be deleted while a persona lists it. Such a persona can still be saved.
	old := cmp.Or(c.Personas[uid], &wire.Persona{})
	err := errors.Join(
		oncue.RequireText("name", p.Name, oncue.MaxNameBytes),
		oncue.CheckText("instructions", p.Instructions, maxInstructionBytes),
		oncue.RequireText("model", p.Model, oncue.MaxNameBytes),
		c.checkNames("model", kindModel, []string{p.Model}, nil),
		c.checkNames("fallbackModel", kindModel, []string{p.FallbackModel}, []string{""}),
		c.checkNames("tools", kindTool, p.Tools, old.Tools),
		c.checkNames("assets", kindAsset, p.Assets, old.Assets),
		oncue.CheckText("fallbackText", p.FallbackText, oncue.MaxTextBytes),
		oncue.CheckRange("quietSeconds", &p.QuietSeconds, 0, 30),
	)
	return p, err
}

func (c *Config) checkNames(field, kind string, codes, tolerated []string) error {
	if len(codes) > maxPersonaResources {
		return oncue.Invalid.Fieldf(field, "has %d entries; keep %d at most", len(codes), maxPersonaResources)
	}
	for i, code := range codes {
		if c.pruned[name{kind, code}] || (!c.has(kind, code) && !slices.Contains(tolerated, code)) {
			return oncue.Invalid.Fieldf(field, "names the %s %q, which does not exist; create it first", kind, oncue.Clip(code, 64))
		} else if slices.Contains(codes[:i], code) {
			return oncue.Invalid.Fieldf(field, "names %s twice; keep one", code)
		}
	}
	return nil
}
