package eval

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/deps"
	"tfstage/internal/dev/lab"
	"tfstage/internal/model/plan"
)

// notEvaluated are the built-ins that have no value at plan time, or that stay opaque.
var notEvaluated = map[string]bool{
	"timestamp": true, "plantimestamp": true, "uuid": true, "bcrypt": true, "issensitive": true,
}

// typeWords look like calls in the type that convert is given.
var typeWords = map[string]bool{"list": true, "set": true, "map": true, "tuple": true, "object": true, "optional": true}

func fixtures(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	secret, err := rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("hidden")) //nolint:staticcheck // rsadecrypt takes this form
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"main.tf": `locals { template = "<$${x}>" }`, "a.txt": "héllo\n", "t.tftpl": "%{ for n in names ~}\n${upper(n)}\n%{ endfor ~}",
		"key.pem":    string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"secret.b64": base64.StdEncoding.EncodeToString(secret),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func askEngine(t *testing.T, dir, input string, args ...string) []byte {
	t.Helper()
	engine, err := lab.Engine()
	if err != nil {
		t.Fatal(err)
	}
	var complaint strings.Builder
	cmd := exec.Command(engine, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &complaint
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaint)
	}
	return printed
}

var called = regexp.MustCompile(`\b([a-z][a-z0-9]+)\(`)

func enginesFunctions(t *testing.T, dir string) map[string]json.RawMessage {
	t.Helper()
	var metadata struct {
		Functions map[string]json.RawMessage `json:"function_signatures"`
	}
	if err := json.Unmarshal(askEngine(t, dir, "", "metadata", "functions", "-json"), &metadata); err != nil {
		t.Fatal(err)
	}
	return metadata.Functions
}

func TestEveryFunctionAgreesWithTheEnginesConsole(t *testing.T) {
	dir := fixtures(t)
	inEngine := enginesFunctions(t, dir)
	source, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	var exprs []string
	checked := map[string]bool{}
	for line := range strings.Lines(string(source)) {
		inThisEngine := true
		for _, call := range called.FindAllStringSubmatch(line, -1) {
			checked[call[1]], inThisEngine = true, inThisEngine && (inEngine[call[1]] != nil || typeWords[call[1]])
		}
		if inThisEngine {
			exprs = append(exprs, fmt.Sprintf(`try(jsonencode(%s), "error")`, strings.TrimSpace(line)))
		}
	}
	printed := askEngine(t, dir, "base64encode(jsonencode(["+strings.Join(exprs, ",")+"]))\n", "console")
	var want []string
	if decoded, err := base64.StdEncoding.DecodeString(strings.Trim(string(printed), "\"\n")); err != nil || json.Unmarshal(decoded, &want) != nil {
		t.Fatalf("the console printed %s", printed)
	}
	ev := New(deps.New(config.NewLoader(dir, dir, config.Syntax{})), Inputs{Values: plan.New(nil, nil)})
	for i, text := range exprs {
		expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if got, known := (&env{scope: ev.root}).eval(expr).Cty(); !known || got.AsString() != want[i] {
			t.Errorf("%s = %#v, the engine says %s", text, got, want[i])
		}
	}
	for name := range ev.functions {
		if !checked[name] {
			t.Errorf("%s is not checked", name)
		}
	}
	for name := range inEngine {
		if !checked[name] && !notEvaluated[name] && !strings.Contains(name, "::") {
			t.Logf("this engine has %s, which stays opaque", name)
		}
	}
}
