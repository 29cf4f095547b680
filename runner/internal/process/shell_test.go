package process

import "testing"

func TestCmdGetsALineWithItsQuotesAsTyped(t *testing.T) {
	const line = `"C:\Program Files\check.exe" --name "a b" && echo \"done`
	if got, want := CmdLine(line), `cmd /S /C ""C:\Program Files\check.exe" --name "a b" && echo \"done"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
