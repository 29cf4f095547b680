package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tfstage/internal/model/addr"
)

func TestAStateFileHasTheAddressesAndValuesOfShow(t *testing.T) {
	file, err := ReadStateFile(strings.NewReader(`{"version": 4, "serial": 3, "outputs": {"o": {"value": 1}}, "resources": [
		{"module": "module.m[\"a\"]", "mode": "managed", "type": "x", "name": "y", "instances": [
			{"index_key": 0, "status": "tainted", "attributes": {"input": {"value": ["a"], "type": ["tuple", ["string"]]}}},
			{"index_key": 0, "deposed": "00000001", "attributes": {"id": "old"}}]},
		{"mode": "data", "type": "x", "name": "y", "instances": [{"index_key": "k", "attributes": {"id": "1"}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	state := file.Only(func(addr.Addr) bool { return true })
	var got []string
	for _, o := range append(state.Objects, state.Deposed...) {
		got = append(got, fmt.Sprintf("%s %t %s", o.Addr, o.Tainted, o.Values))
	}
	want := []string{
		`module.m["a"].x.y[0] true {"input":["a"]}`, `data.x.y["k"] false {"id":"1"}`, `module.m["a"].x.y[0] false {"id":"old"}`,
	}
	if diff := cmp.Diff(want, got); diff != "" || !state.HasOutputs || len(state.Deposed) != 1 {
		t.Errorf("outputs %t, %d deposed, objects (-want +got):\n%s", state.HasOutputs, len(state.Deposed), diff)
	}
}
