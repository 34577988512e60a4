package workspace

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// maxFaults is how many of a value's faults an error lists.
const maxFaults = 5

// validate checks an object that has passed oncue.CheckObject.
func validate(compiled func() (*jsonschema.Schema, error), value wire.JSON) error {
	schema, err := compiled()
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value)) // It keeps numbers exact.
	if err != nil {
		return err
	} else if !affordable(schema, instance) {
		return errTooMuchEffort
	}
	return faults(schema.Validate(instance))
}

// faults puts the validator's tree of errors on one line, in a stable order.
func faults(err error) error {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var lines []string
	var gather func(*jsonschema.ValidationError)
	gather = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(lines) < 10*maxFaults {
			lines = append(lines, oncue.Clip(strings.TrimPrefix(e.Error(), "at '': "), 200))
		}
		for _, cause := range e.Causes {
			gather(cause)
		}
	}
	gather(invalid)
	slices.Sort(lines)
	return errors.New(strings.Join(lines[:min(len(lines), maxFaults)], "; "))
}
