package api

import (
	stdjson "encoding/json" // huma's types are written for it.
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/wire"
)

// openAPI describes the routes in OpenAPI 3.1.
func openAPI(routes []route) ([]byte, error) {
	registry := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[wire.JSON](), reflect.TypeFor[stdjson.RawMessage]())
	doc := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "OnCue", Version: "1", License: &huma.License{Name: "Apache-2.0", Identifier: "Apache-2.0"}},
		Components: &huma.Components{
			Schemas:         registry,
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, rt := range routes {
		doc.AddOperation(rt.operation(registry))
	}
	for name, schema := range registry.Map() {
		refine(name, schema)
	}
	return stdjson.MarshalIndent(doc, "", "  ")
}

// rawTypes lists the fields of raw JSON that are not objects. An empty type allows any value.
var rawTypes = map[string]string{"Budget.perUserPerDay": huma.TypeNumber, "Result.data": "", "TurnCall.arguments": ""}

// refine says of a schema what its Go type does not.
func refine(name string, schema *huma.Schema) {
	schema.AdditionalProperties = nil // Answers gain fields, which a generated client must tolerate.
	schema.Required = slices.DeleteFunc(schema.Required, func(field string) bool { return schema.Properties[field].ReadOnly })
	for field, property := range schema.Properties {
		property.Nullable = false // What has no value is left out.
		if rawType, listed := rawTypes[name+"."+field]; listed {
			property.Type = rawType
		} else if property.Type == "" && property.Ref == "" {
			property.Type, property.AdditionalProperties = huma.TypeObject, true
		}
	}
}

func (rt route) operation(registry huma.Registry) *huma.Operation {
	content := func(contentType string, t reflect.Type) map[string]*huma.MediaType {
		switch t {
		case reflect.TypeFor[none]():
			return nil
		case reflect.TypeFor[document]():
			contentType, t = audit.ContentType, reflect.TypeFor[string]()
		}
		return map[string]*huma.MediaType{contentType: {Schema: registry.Schema(t, true, "")}}
	}
	method, path, _ := strings.Cut(rt.pattern, " ")
	words := regexp.MustCompile(`\w+`).FindAllString(strings.TrimPrefix(path, "/v1"), -1)
	op := &huma.Operation{
		Method: method, Path: path, OperationID: strings.ToLower(method) + "-" + strings.Join(words, "-"), Tags: words[:1],
		Summary: rt.summary, Description: "Needs a key whose role is " + roles(rt.role) + ".",
		Security: []map[string][]string{{"key": {string(rt.role)}}},
		Responses: map[string]*huma.Response{
			strconv.Itoa(rt.status): {Description: http.StatusText(rt.status), Content: content("application/json", rt.answer)},
			"default":               {Description: "A problem", Content: content("application/problem+json", reflect.TypeFor[wire.Problem]())},
		},
	}
	if rt.creates {
		op.Responses["201"] = &huma.Response{Description: "Created", Content: content("application/json", rt.answer)}
	}
	if body := content("application/json", rt.body); body != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: body}
	}

	text := &huma.Schema{Type: huma.TypeString}
	for _, wildcard := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: wildcard[1], In: "path", Required: true, Schema: text})
	}
	for _, field := range reflect.VisibleFields(rt.query) {
		if name := field.Tag.Get("query"); name != "" && name != rt.lacks {
			schema := huma.SchemaFromField(registry, field, "")
			op.Parameters = append(op.Parameters, &huma.Param{
				Name: name, In: "query", Description: schema.Description, Required: field.Tag.Get("required") == "true", Schema: schema,
			})
		}
	}
	if rt.pattern == chatPattern {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: wire.HeaderIdempotencyKey, In: "header", Schema: text,
			Description: "The same request again under this key gives the same answer and no second input.",
		})
	}
	return op
}
