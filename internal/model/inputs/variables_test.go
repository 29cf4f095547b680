package inputs

import (
	"strings"
	"testing"
)

func TestAnAnswerIsTextOrAValueAndIsNeverRepeated(t *testing.T) {
	for asText, want := range map[bool]string{true: `"[\"a\"]"`, false: `["a"]`} {
		if got, err := Answer("v", `["a"]`, asText); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
	if _, err := Answer("v", "{ db = hunter2 }", false); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an answer that is no value gives the error %v", err)
	}
}
