package plan

import (
	"fmt"
	"testing"
)

func TestActionsOfEveryRelease(t *testing.T) {
	for actions, want := range map[string]string{
		`["delete", "create"]`: "replace destroys=true removes=false",
		`["create", "forget"]`: "replace destroys=false removes=false",
		`["forget", "create"]`: "replace destroys=false removes=false",
		`["forget"]`:           "forget destroys=false removes=true",
	} {
		p, err := Decode([]byte(`{"resource_changes": [
			{"mode": "ephemeral", "type": "e", "name": "f", "change": {"actions": ["open"]}},
			{"mode": "managed", "type": "a", "name": "b", "change": {"actions": ` + actions + `}}]}`))
		if err != nil || len(p.Pending()) != 1 {
			t.Fatalf("%s: %v, %v", actions, p.Pending(), err)
		}
		c := p.Pending()[0]
		if got := fmt.Sprintf("%s destroys=%t removes=%t", c.Action(), c.Destroys(), c.Removes()); got != want {
			t.Errorf("%s: %s, want %s", actions, got, want)
		}
	}
}
