package linked

import (
	"path/filepath"
	"testing"
)

func TestAPathOfAnySystemFitsInAMirrorAndComesBack(t *testing.T) {
	const top = "/tmp/1.tfstage-copy"
	for path, want := range map[string]string{
		`/work/main.tf`:   top + `/work/main.tf`,
		`C:\work\main.tf`: top + `/C.drive\work\main.tf`,
		`d:/work/main.tf`: top + `/d.drive/work/main.tf`,
	} {
		inside := Inside(top, path)
		if inside != filepath.FromSlash(want) {
			t.Errorf("%s is at %s, want %s", path, inside, want)
		}
		if got := Original(`no file at "` + inside + `"`); got != `no file at "`+path+`"` {
			t.Errorf("%s comes back as: %s", path, got)
		}
	}
	if got := Original(`C:\Temp\1.tfstage-copy\D.drive\work`); got != `D:\work` {
		t.Errorf("a mirror on another drive gives %s", got)
	}
}
