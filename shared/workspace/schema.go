package workspace

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

const maxSchemaBytes = 32 * oncue.KB

// noParameters stands for an absent schema.
var noParameters = wire.JSON(`{"type":"object","properties":{},"additionalProperties":false}`)

// A schemaObject is a part of a JSON Schema, in the untyped form that the validator takes.
type schemaObject = map[string]any

// compileSchema compiles a tool's or an event's parameters. If closed, names that the root does not
// declare are refused unless it says otherwise.
func compileSchema(source wire.JSON, closed bool) (*jsonschema.Schema, error) {
	if source == nil {
		source = noParameters
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	root, _ := doc.(schemaObject)
	if err != nil || root["type"] != "object" {
		return nil, errors.New(`must be a JSON Schema with "type":"object" at its root`)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "$ref"} {
		if _, found := root[keyword]; found && closed {
			return nil, fmt.Errorf("has %s at its root, which model providers refuse; move it into a property", keyword)
		}
	}
	if err := (&expansion{root: root}).walk(root, 0); err != nil {
		return nil, err
	}
	if _, said := root["additionalProperties"]; closed && !said {
		root["additionalProperties"] = false
	}

	const location = "oncue:///parameters"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default one reads files.
	if err := compiler.AddResource(location, root); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = faults(invalid.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("is not a valid JSON Schema: %s", oncue.Clip(err.Error(), oncue.KB))
	}
	return schema, nil
}

// withRootType adds the type that providers insist on to a compact schema that plainly describes an
// object. Any other without a type, such as {"count":"integer"}, is more likely no schema at all.
func withRootType(schema wire.JSON) wire.JSON {
	var root map[string]wire.JSON
	switch {
	case json.Unmarshal(schema, &root) != nil:
	case len(root) == 0:
		return wire.JSON(`{"type":"object"}`)
	case root["type"] == nil && root["properties"] != nil:
		return append(wire.JSON(`{"type":"object",`), schema[1:]...)
	}
	return schema
}

func checkParameters(parameters *wire.JSON, closed bool) error {
	if err := oncue.CheckObject("parameters", parameters, maxSchemaBytes); err != nil {
		return err
	}
	*parameters = withRootType(*parameters)
	if err := oncue.CheckText("parameters", string(*parameters), maxSchemaBytes); err != nil {
		return err
	}
	if _, err := compileSchema(*parameters, closed); err != nil {
		return oncue.Invalid.Fieldf("parameters", "%v", err)
	}
	return nil
}
