package state

import "testing"

func TestOnlyAPlanIsTakenForOne(t *testing.T) {
	for content, want := range map[string]bool{
		`{"remote_plan_format": 1, "run_id": "run-1"}`:        true,
		`{"encrypted_data": "x", "encryption_version": "v0"}`: true,
		"tfplan\x02gob": true,
		`{"serial": 1, "lineage": "l", "encrypted_data": "x"}`: false,
		`{"version": 4, "lineage": "l"}`:                       false,
		`tfplan = "a variable"`:                                false,
		"PK\x05\x06" + string(make([]byte, 18)):                false,
		"":                                                     false,
	} {
		if got := isPlan([]byte(content)); got != want {
			t.Errorf("%q is a plan: %t, want %t", content, got, want)
		}
	}
}
