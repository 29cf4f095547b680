package safety

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/plan"
)

func TestAnOldObjectThatAStageDeletesIsNotAlsoSaidToGoLater(t *testing.T) {
	image := addr.Addr{Name: "terraform_data.image"}
	old := &plan.Change{Addr: image, Deposed: true, Actions: tfjson.Actions{tfjson.ActionDelete}}
	stage := plan.New([]*plan.Change{{Addr: image, Actions: tfjson.Actions{tfjson.ActionNoop}}, old}, nil)
	if later := LaterDestroys([]*plan.Change{old}, nil, stage, nil); len(later) != 0 {
		t.Errorf("got %+v, want nothing", later)
	}
	if later := LaterDestroys([]*plan.Change{old}, []addr.Addr{image}, stage, nil); len(later) != 1 || later[0].Action != "replace" {
		t.Errorf("got %+v, want the replacement that is owed", later)
	}
}
