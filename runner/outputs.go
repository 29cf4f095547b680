package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// stateScript is the engine, with -state for the outputs of one root module.
// TF_CLI_ARGS_output would do so for every root module that a command reads.
const stateScript = `#!/bin/sh
engine=%s root=%s state=%s
case $1 in
-chdir=*)
  if [ "$2" = output ] && [ "${1#-chdir=}" -ef "$root" ]; then
    shift 2
    exec "$engine" -chdir="$root" output -state="$state" "$@"
  fi ;;
output)
  if [ . -ef "$root" ]; then
    shift
    exec "$engine" output -state="$state" "$@"
  fi ;;
esac
exec "$engine" "$@"
`

// ForCommand returns the variables with which a command of the user's reads the outputs as they are now.
// remove is for when that command has ended.
func (e *Engine) ForCommand() (variables []string, remove func() error, err error) {
	program, err := filepath.Abs(e.Path)
	if err != nil {
		return nil, nil, err
	}
	root, err := filepath.Abs(e.Dir())
	if err != nil {
		return nil, nil, err
	}
	remove = func() error { return nil }
	state := e.Flags.Value("state") // since the first apply, that of -state-out
	if state != "" {
		state = Resolve(root, state)
	}
	if state != "" && runtime.GOOS != "windows" {
		script := fmt.Sprintf(stateScript, shellWord(program), shellWord(root), shellWord(state))
		if program, err = writeProgram(DataDir(root), filepath.Base(program), script); err != nil {
			return nil, nil, fmt.Errorf("cannot give the command its state: %w", err)
		}
		remove = func() error { return os.RemoveAll(filepath.Dir(program)) }
	}
	return []string{"TFSTAGE_ENGINE=" + program, "TFSTAGE_ROOT=" + root, "TFSTAGE_STATE=" + state}, remove, nil
}

// writeProgram makes a folder for it beside the providers, since the temporary folder may be mounted noexec.
func writeProgram(dataDir, name, script string) (string, error) {
	if err := os.MkdirAll(dataDir, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(dataDir, "tfstage-engine-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return path, nil
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
