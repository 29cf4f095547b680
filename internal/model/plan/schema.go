package plan

import (
	"encoding/json"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// Schemas is the resource types of a configuration's providers. Plan JSON writes a set
// as it does a list, and only these tell them apart.
type Schemas struct {
	Providers map[string]struct {
		Resources map[string]json.RawMessage `json:"resource_schemas"`
	} `json:"provider_schemas"`
}

// DecodeSchemas reads what "providers schema -json" prints.
func DecodeSchemas(data []byte) (*Schemas, error) {
	var schemas Schemas
	if err := json.Unmarshal(data, &schemas); err != nil {
		return nil, fmt.Errorf("reading the providers' schemas: %w", err)
	}
	return &schemas, nil
}

// TypeAt returns the type of a part of a resource.
// It is cty.DynamicPseudoType inside an attribute that takes any value.
func (s *Schemas) TypeAt(resourceType string, path []string) (cty.Type, error) {
	schema, err := s.of(resourceType)
	if err != nil {
		return cty.NilType, err
	}
	ty := objectType(schema.Block.Attributes, schema.Block.NestedBlocks)
	for _, step := range path {
		switch {
		case ty.IsObjectType() && ty.HasAttribute(step):
			ty = ty.AttributeType(step)
		case ty.IsCollectionType():
			ty = ty.ElementType()
		default:
			return cty.DynamicPseudoType, nil
		}
	}
	return ty, nil
}

// IsLegacy reports whether a type is written with the older plugin SDK, which gives every type an optional id.
// The engine lets only such a type store other values than it planned.
func (s *Schemas) IsLegacy(resourceType string) (bool, error) {
	schema, err := s.of(resourceType)
	if err != nil {
		return false, err
	}
	id := schema.Block.Attributes["id"]
	return id != nil && id.Optional, nil
}

func (s *Schemas) of(resourceType string) (schema tfjson.Schema, err error) {
	var found []json.RawMessage
	for _, provider := range s.Providers {
		if raw := provider.Resources[resourceType]; raw != nil {
			found = append(found, raw)
		}
	}
	if len(found) != 1 {
		return schema, fmt.Errorf("%d providers have the type %s", len(found), resourceType)
	}
	if err := json.Unmarshal(found[0], &schema); err != nil {
		return schema, fmt.Errorf("reading the schema of %s: %w", resourceType, err)
	}
	return schema, nil
}

func objectType(attributes map[string]*tfjson.SchemaAttribute, blocks map[string]*tfjson.SchemaBlockType) cty.Type {
	members := map[string]cty.Type{}
	for name, attribute := range attributes {
		members[name] = attribute.AttributeType
		if nested := attribute.AttributeNestedType; nested != nil {
			members[name] = nestedType(nested.NestingMode, objectType(nested.Attributes, nil))
		}
	}
	for name, nested := range blocks {
		members[name] = nestedType(nested.NestingMode, objectType(nested.Block.Attributes, nested.Block.NestedBlocks))
	}
	return cty.Object(members)
}

func nestedType(mode tfjson.SchemaNestingMode, element cty.Type) cty.Type {
	switch mode {
	case tfjson.SchemaNestingModeSet:
		return cty.Set(element)
	case tfjson.SchemaNestingModeList:
		return cty.List(element)
	case tfjson.SchemaNestingModeMap:
		return cty.Map(element)
	}
	return element
}
