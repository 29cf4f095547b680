package cli

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tfstage/internal/model/record"
)

var stageSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "targets", Required: true}, {Name: "after"}}}

// declaredStages reads the stage blocks. What only the configuration can tell of them, the loop checks.
func (f settingsFile) declaredStages(blocks hcl.Blocks) (stages []record.DeclaredStage, err error) {
	for _, block := range blocks {
		name := block.Labels[0]
		if strings.TrimSpace(name) == "" {
			return nil, errorAt(block.DefRange, "this stage has no name; give it one")
		}
		if i := slices.IndexFunc(stages, func(s record.DeclaredStage) bool { return s.Name == name }); i >= 0 {
			return nil, errorAt(block.DefRange, "stage %q is already declared on line %d; rename one, or join their targets", name, stages[i].Line)
		}
		stage, err := f.declaredStage(block)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage)
	}
	return stages, nil
}

func (f settingsFile) declaredStage(block *hcl.Block) (stage record.DeclaredStage, err error) {
	stage.Declaration = record.Declaration{Name: block.Labels[0], Place: placeOf(block.DefRange)}
	content, diags := block.Body.Content(stageSchema)
	if diags.HasErrors() {
		return stage, errorOf(diags, "A stage takes targets and after.")
	}
	targets := content.Attributes["targets"]
	exprs, notList := hcl.ExprList(targets.Expr)
	if notList.HasErrors() || len(exprs) == 0 {
		return stage, errorAt(targets.Range, "targets has to be a list of one or more addresses, such as [module.network]")
	}
	for _, e := range exprs {
		a, err := f.addressOf(e)
		if err != nil {
			return stage, err
		}
		stage.Targets = append(stage.Targets, record.DeclaredTarget{Addr: a, Place: placeOf(e.Range())})
	}
	if after := content.Attributes["after"]; after != nil {
		stage.After, err = f.textOf(after.Name, after.Expr, anyText)
	}
	stage.After = strings.TrimSpace(stage.After)
	return stage, err
}
