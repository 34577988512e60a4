package workspace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

func (s *Service) tools() Collection[wire.Tool] {
	return Collection[wire.Tool]{
		service: s, kind: kindTool, prepare: s.prepareTool,
		view: func(c *Config, code string) wire.Tool { return c.Tools[code].Tool },
	}
}

func (s *Service) prepareTool(c *Config, code string, in wire.Tool) (wire.Tool, error) {
	t := &Tool{Tool: in}
	t.Code, t.Kind, t.Enabled = code, cmp.Or(t.Kind, wire.KindAction), cmp.Or(t.Enabled, new(true))
	t.TimeoutSeconds = cmp.Or(t.TimeoutSeconds, new(10))
	if code == SendAsset {
		return in, oncue.Invalid.Fieldf("code", "can't be %s, which is the built-in function for assets; choose another", SendAsset)
	}
	err := errors.Join(
		checkCode(code),
		oncue.RequireText("name", t.Name, oncue.MaxNameBytes),
		oncue.CheckText("description", t.Description, maxDescriptionBytes),
		oncue.CheckChoice("kind", t.Kind, wire.KindAction, wire.KindQuery),
		checkDelivery(t),
		checkParameters(&t.Parameters, true),
		oncue.CheckRange("timeoutSeconds", t.TimeoutSeconds, 1, 30),
		checkSample(&t.SampleResult),
		s.checkConditions(t),
		c.CheckNeeds(t),
	)
	return t.Tool, err
}

func checkDelivery(t *Tool) error {
	modes := slices.Sorted(slices.Values(t.Delivery))
	switch {
	case !slices.Equal(modes, []string{wire.ByCallback}) && !slices.Equal(modes, []string{wire.ByMessage}) &&
		!slices.Equal(modes, []string{wire.ByCallback, wire.ByMessage}):
		return oncue.Invalid.Fieldf("delivery", `must be ["CALLBACK"], ["MESSAGE"] or ["CALLBACK","MESSAGE"]`)
	case t.IsQuery() && t.Needs(wire.MessageCallback):
		return oncue.Invalid.Fieldf("delivery", `must be ["CALLBACK"] for a QUERY`)
	case t.Synchronous() && t.URL == "":
		return oncue.Invalid.Fieldf("url", "is required when delivery has CALLBACK; a path on the tool callback's origin will do")
	case !t.Synchronous() && t.URL != "":
		return oncue.Invalid.Fieldf("url", `is never called when delivery is ["MESSAGE"]; remove it`)
	case t.IsQuery() && t.StatusURL != "":
		return oncue.Invalid.Fieldf("statusUrl", "is never asked about a QUERY, which locks nothing; remove it")
	}
	return nil
}

func checkSample(sample *wire.JSON) error {
	if err := oncue.CheckObject("sampleResult", sample, oncue.MaxRequestBytes); err != nil || *sample == nil {
		return err
	}
	if _, err := wire.ParseResult(*sample); err != nil {
		return oncue.Invalid.Fieldf("sampleResult", "must be a business result, but %v", err)
	}
	return nil
}

func (s *Service) checkConditions(t *Tool) error {
	c := t.Conditions
	if c.Confirm && t.IsQuery() {
		return oncue.Invalid.Fieldf("conditions.confirm", "is for an ACTION; remove it from a QUERY")
	}
	if c.Rule != "" {
		if _, err := s.rules(c.Rule); err != nil {
			return oncue.Invalid.Fieldf("conditions.rule", "does not compile: %v", err)
		}
	}
	return errors.Join(
		checkBudget(c.Budget, t.Parameters),
		oncue.CheckText("conditions.when", c.When, maxDescriptionBytes),
		oncue.CheckRange("conditions.maxPerTurn", c.MaxPerTurn, 1, 1000),
		oncue.CheckRange("conditions.cooldownSeconds", &c.CooldownSeconds, 0, maxCooldownSeconds),
	)
}
