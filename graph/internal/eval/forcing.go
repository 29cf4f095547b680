package eval

import (
	"slices"
	"strings"

	"tfstage/graph/internal/config"
)

// documentedTriggers is the argument that forces a replacement, by the provider and the resource type.
// A provider alone stands for all of its types. Where the argument is empty, its triggers only update.
var documentedTriggers = map[string]string{
	"null": "triggers", "time": "triggers", "random": "keepers",
	"aws aws_api_gateway_deployment":  "triggers",
	"aws aws_apigatewayv2_deployment": "triggers",
	"aws aws_ecs_service":             "",
}

// conventionalTriggers often force a replacement in other types. Until an object exists, no plan tells whether they do.
var conventionalTriggers = []string{"triggers_replace", "triggers", "keepers"}

// replacingArgument returns the argument of b that is documented to force a replacement, if any, and whether its type is known.
func (s *Scope) replacingArgument(b *config.Block) (argument string, known bool) {
	if isBuiltin(b) {
		return "triggers_replace", true
	}
	resourceType, _, _ := strings.Cut(b.Name, ".")
	localName, _, _ := strings.Cut(resourceType, "_")
	if chosen := b.Meta["provider"]; chosen != nil {
		localName, _, _ = strings.Cut(strings.ReplaceAll(config.Dotted(chosen.Syntax), "[", "."), ".")
	}
	namespace, provider, _ := strings.Cut(s.module.ProviderSource(localName), "/")
	if !slices.Contains([]string{"hashicorp", "opentofu"}, namespace) {
		return "", false
	}
	if argument, known = documentedTriggers[provider]; known {
		return argument, true
	}
	argument, known = documentedTriggers[provider+" "+resourceType]
	return argument, known
}
