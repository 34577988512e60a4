package workspace

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// checkBudget refuses a budget under which the gate could only refuse every call.
func checkBudget(b *wire.Budget, parameters wire.JSON) error {
	switch {
	case b == nil:
		return nil
	case Amount(b.PerUserPerDay) == nil:
		return oncue.Invalid.Fieldf("conditions.budget.perUserPerDay", "must be a number, 0 or more")
	case b.Argument == "":
		return nil
	}
	// Parameters that don't compile have a refusal of their own.
	if schema, err := compileSchema(parameters, true); err == nil {
		if argument := schema.Properties[b.Argument]; argument == nil {
			return oncue.Invalid.Fieldf("conditions.budget.argument", "must name one of the properties in parameters")
		} else if excludesAmounts(argument) {
			return oncue.Invalid.Fieldf("conditions.budget.argument",
				"is summed, but parameters never lets %q be a number of 0 or more; name an argument that is one, or leave argument out to count calls",
				oncue.Clip(b.Argument, 64))
		}
	}
	return nil
}

// excludesAmounts reports whether a schema plainly allows nothing that Amount reads. In doubt it is
// false. compileSchema has ruled out cycles.
func excludesAmounts(s *jsonschema.Schema) bool {
	isNumber := func(name string) bool { return name == "number" || name == "integer" }
	isAmount := func(value any) bool {
		number, ok := value.(fmt.Stringer) // Of the validator's values, only a json.Number is one.
		return ok && Amount(wire.JSON(number.String())) != nil
	}
	allExclude := func(choices []*jsonschema.Schema) bool {
		return len(choices) > 0 && !slices.ContainsFunc(choices, func(choice *jsonschema.Schema) bool { return !excludesAmounts(choice) })
	}
	return (s.Bool != nil && !*s.Bool) ||
		(s.Types != nil && !slices.ContainsFunc(s.Types.ToStrings(), isNumber)) ||
		(s.Enum != nil && !slices.ContainsFunc(s.Enum.Values, isAmount)) ||
		(s.Const != nil && !isAmount(*s.Const)) ||
		(s.Maximum != nil && s.Maximum.Sign() < 0) ||
		(s.ExclusiveMaximum != nil && s.ExclusiveMaximum.Sign() <= 0) ||
		(s.Ref != nil && excludesAmounts(s.Ref)) ||
		slices.ContainsFunc(s.AllOf, excludesAmounts) || allExclude(s.AnyOf) || allExclude(s.OneOf)
}
