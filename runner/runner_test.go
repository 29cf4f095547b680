package runner

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tfstage/internal/model/cmdline"
)

func TestFlagsKeepTheirWordsAndHideVariables(t *testing.T) {
	words := []string{"-var", "a= 1,2", "--var=b=x", "-lock", "-check", "sh -c x", "-future", "value", "-target", `a.b["it's"]`, "plan file"}
	flags := cmdline.Parse(words, map[string]bool{"check": true})
	if got := strings.Join(flags.Words(), "|"); got != strings.Join(words, "|") || flags.Value("future") != "value" || flags.Value("") != "plan file" || !flags.Bool("lock", false) {
		t.Errorf("parsed as %+v", flags)
	}
	want := `-var 'a=<value>' -var 'b=<value>' -lock -check 'sh -c x' -future value -target 'a.b["it'\''s"]' 'plan file'`
	if got := flags.String(); got != want {
		t.Errorf("printed as %s, want %s", got, want)
	}
}

func TestFindPrefersTheLinkNameAndThenTheLockFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are not .exe files")
	}
	bin, locked := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	for path, content := range map[string]string{
		filepath.Join(bin, "terraform"): "", filepath.Join(bin, "tofu"): "",
		filepath.Join(locked, ".terraform.lock.hcl"): `provider "registry.opentofu.org/hashicorp/null" {}`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct{ asked, calledAs, dir, want string }{
		{"", "tfstage", bin, "terraform"}, {"", "tfstage", locked, "tofu"},
		{"", "/links/terraform", locked, "terraform"}, {"tofu", "terraform", bin, "tofu"},
	} {
		if got, err := Find(tc.asked, tc.calledAs, tc.dir); err != nil || filepath.Base(got) != tc.want {
			t.Errorf("%+v: found %s, %v", tc, got, err)
		}
	}
}
