package workspace

import (
	"cmp"
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// SendAsset is the built-in function with which a model attaches an asset. No tool may take its name.
const SendAsset = "send_asset"

// A Tool is a tool's definition, with its defaults filled in. What must be compiled is, on first use.
type Tool struct {
	wire.Tool
	schema func() (*jsonschema.Schema, error)
	rule   func() (oncue.Rule, error)
}

func (s *Service) newTool(t wire.Tool) *Tool {
	return &Tool{
		Tool:   t,
		schema: sync.OnceValues(func() (*jsonschema.Schema, error) { return compileSchema(t.Parameters, true) }),
		rule:   sync.OnceValues(func() (oncue.Rule, error) { return s.rules(t.Conditions.Rule) }),
	}
}

// IsQuery reports whether the tool only reads.
func (t *Tool) IsQuery() bool { return t.Kind == wire.KindQuery }

// Synchronous reports whether the tool's URL is called within the turn.
func (t *Tool) Synchronous() bool { return slices.Contains(t.Delivery, wire.ByCallback) }

// Timeout is how long the tool's URL may take.
func (t *Tool) Timeout() time.Duration { return Seconds(*t.TimeoutSeconds) }

// Needs reports whether the tool works only with a callback verified.
func (t *Tool) Needs(kind wire.CallbackKind) bool {
	return (kind == wire.ToolCallback && (t.Synchronous() || t.StatusURL != "")) ||
		(kind == wire.MessageCallback && slices.Contains(t.Delivery, wire.ByMessage))
}

// Function is the tool as a model sees it.
func (t *Tool) Function() oncue.Function {
	f := oncue.Function{Name: t.Code, Description: cmp.Or(t.Description, t.Name), Parameters: t.Parameters}
	if f.Parameters == nil {
		f.Parameters = noParameters
	}
	if t.Conditions.When != "" {
		f.Description += "\nUse it only when: " + t.Conditions.When
	}
	return f
}

// CheckArguments checks an object that has passed oncue.CheckObject against the tool's parameters.
func (t *Tool) CheckArguments(arguments wire.JSON) error { return validate(t.schema, arguments) }

// Allows evaluates the tool's rule, which it must have.
func (t *Tool) Allows(facts oncue.Facts) (bool, error) {
	rule, err := t.rule()
	if err != nil {
		return false, err
	}
	return rule(facts)
}

// Amount reads a JSON number exactly. It is nil for anything else, and for a negative one.
func Amount(number wire.JSON) *big.Rat {
	if number.Kind() != '0' || oncue.CheckJSON(number) != nil {
		return nil
	}
	if amount, ok := new(big.Rat).SetString(string(number)); ok && amount.Sign() >= 0 {
		return amount
	}
	return nil
}

// CheckNeeds says what a tool's delivery lacks. It is asked on save and again on use.
func (c *Config) CheckNeeds(t *Tool) error {
	for _, kind := range wire.CallbackKinds {
		if t.Needs(kind) && !c.Verified(kind) {
			field := "delivery"
			if kind == wire.ToolCallback && !t.Synchronous() {
				field = "statusUrl"
			}
			return oncue.Invalid.Fieldf(field, "needs a verified %s callback; set and verify /v1/callbacks/%[1]s first", kind)
		}
	}
	toolURL, err := c.toolURL("url", t.URL)
	if err != nil {
		return err
	}
	statusURL, err := c.toolURL("statusUrl", t.StatusURL)
	if statusURL != nil && toolURL != nil && sameResource(statusURL, toolURL) {
		// A receiver that does not know status checks could take one for a call.
		return oncue.Invalid.Fieldf("statusUrl", "must differ from url")
	}
	return err
}
