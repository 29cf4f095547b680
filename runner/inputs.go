package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"tfstage/internal/model/cmdline"
)

// fileFlags name files that the engine would read again at every call.
var fileFlags = []string{"var-file", "target-file", "exclude-file"}

// maxInputFile keeps an endless stream from filling the disk or the memory.
const maxInputFile = 64 << 20

// markEnvironment returns flags with those from a TF_CLI_ARGS variable in env marked.
func markEnvironment(flags Flags, env []string) Flags {
	flags = slices.Clone(flags)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "TF_CLI_ARGS") {
			continue
		}
		words, _ := shellwords.Parse(value) // one that does not parse has given no flag
		for _, given := range ParseFlags(words, nil) {
			if i := slices.IndexFunc(flags, func(flag Flag) bool {
				return !flag.FromEnvironment && slices.Equal(flag.Words, given.Words)
			}); i >= 0 {
				flags[i].FromEnvironment = true
			}
		}
	}
	// The engine reads the marked ones first, and variable flags have to keep their order.
	last := -1
	for i, flag := range flags {
		if flag.FromEnvironment && slices.Contains(cmdline.Variables, flag.Name) {
			last = i
		}
	}
	for i, flag := range flags[:last+1] {
		flags[i].FromEnvironment = flag.FromEnvironment || slices.Contains(cmdline.Variables, flag.Name)
	}
	return flags
}

// copyInputFiles reads each file that a flag names once, and points the flag at a private copy.
func (e *Engine) copyInputFiles() error {
	var names []string
	for i, flag := range e.Flags {
		if !slices.Contains(fileFlags, flag.Name) {
			continue
		}
		content, err := readInput(e.Interrupt, e.Resolve(flag.Value))
		if err != nil {
			return fmt.Errorf("cannot read the file of -%s: %w; check its path", flag.Name, err)
		}
		private := e.scratch.file("input")
		if strings.HasSuffix(flag.Value, ".json") {
			private += ".json" // the engine goes by it
		}
		if err := os.WriteFile(private, content, 0o600); err != nil {
			return scratchError(err)
		}
		e.Flags[i] = NewFlag(flag.Name, private)
		e.Flags[i].FromEnvironment = flag.FromEnvironment
		names = append(names, e.asPrinted(private), e.asPrinted(flag.Value))
	}
	e.originalNames = strings.NewReplacer(names...)
	return nil
}

// asPrinted returns a path as it stands in what the user is shown.
func (e *Engine) asPrinted(path string) string {
	if !e.Flags.Bool("json", false) {
		return path
	}
	quoted, _ := json.Marshal(path) // a string always can be
	return string(quoted[1 : len(quoted)-1])
}

// readInput gives up when interrupt is closed, since a pipe may never end.
func readInput(interrupt <-chan struct{}, path string) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		file, err := os.Open(path)
		if err == nil {
			defer file.Close()
			content, err = io.ReadAll(io.LimitReader(file, maxInputFile+1))
		}
		if len(content) > maxInputFile {
			err = fmt.Errorf("%s is larger than %d MiB, which is tfstage's limit", path, maxInputFile>>20)
		}
		done <- err
	}()
	select {
	case <-interrupt:
		return nil, context.Canceled
	case err := <-done:
		return content, err
	}
}
