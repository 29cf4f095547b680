package process

import (
	"slices"
	"testing"
)

type writes []string

func (w *writes) Write(data []byte) (int, error) {
	*w = append(*w, string(data))
	return len(data), nil
}

func TestOutputIsPassedOnInWholeLines(t *testing.T) {
	var got writes
	output, drain, err := ByLines(&got)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"wait", "ing\ndo", "ne"} {
		if _, err := output.WriteString(part); err != nil {
			t.Fatal(err)
		}
	}
	drain()
	if !slices.Equal(got, writes{"waiting\n", "done"}) {
		t.Errorf("got %q", got)
	}
}
