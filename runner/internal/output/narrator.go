package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"tfstage/internal/model/addr"
	"tfstage/internal/model/cmdline"
	"tfstage/internal/model/diag"
	"tfstage/internal/model/plan"
)

// Narrator puts an apply's events in the words that the engine has for people.
// Applies run with -json, because ids and provisioners can write any line of the other form.
type Narrator struct {
	flags       cmdline.Flags
	quiet       bool // -concise
	padsElapsed bool

	// The engine tells these to people, but in no event.
	imports     string
	deposedKeys map[object]string

	// These are by address.
	created map[string]bool
	running map[string]operation
}

// operation is what the engine repeats in later lines about one object, and leaves out of later events.
type operation struct {
	subject   string // the address, and which of its objects
	idKey, id string
}

// object is an instance with the id that the engine prints for it.
type object struct{ address, id string }

const bold, green, reset = "\x1b[1m", "\x1b[32m", "\x1b[0m"

// NewNarrator follows the user's flags. padsElapsed says that the engine writes 00m10s for 10s.
func NewNarrator(flags cmdline.Flags, padsElapsed bool) *Narrator {
	return &Narrator{
		flags: flags, quiet: flags.Bool("concise", false), padsElapsed: padsElapsed,
		deposedKeys: map[object]string{}, created: map[string]bool{}, running: map[string]operation{},
	}
}

// Learn takes from a plan what its apply has no event for.
func (n *Narrator) Learn(planned *plan.Plan) {
	for _, c := range planned.Changes {
		if c.Importing {
			id := idIn([]byte(c.Import))
			if id != "" {
				id = " [id=" + id + "]"
			}
			n.imports += n.about(c.Addr.String(), "Importing..."+id) + n.about(c.Addr.String(), "Import complete"+id)
		}
		if c.Deposed {
			n.deposedKeys[object{c.Addr.String(), idIn(c.Before)}] = c.DeposedKey
		}
	}
}

// idIn returns an object's id, or else its name. Only a string counts.
func idIn(values json.RawMessage) string {
	var found struct{ ID, Name string }
	_ = json.Unmarshal(values, &found) // a member of another type stays empty, and the other is still read
	return cmp.Or(found.ID, found.Name)
}

// Imports returns, once, the lines of the plan's imports. The engine prints them before any other work.
func (n *Narrator) Imports() (lines string) {
	lines, n.imports = n.imports, ""
	return lines
}

func (n *Narrator) progress(event machineEvent, took time.Duration) string {
	hook, address := event.Hook, event.Hook.Resource.Addr
	if a, err := addr.Parse(address); err == nil && a.IsHelper() {
		return "" // it is no object of the user's
	}
	words, addressed := strings.CutPrefix(event.Message, address+": ")
	if hook.action() == "read" {
		words = asReading(words)
	}
	switch event.Type {
	case "apply_errored", "provision_complete", "provision_errored", "ephemeral_op_errored":
		return "" // a failure has its diagnostic
	case "provision_progress":
		if n.quiet {
			return ""
		}
		return fmt.Sprintf("%s%s (%s):%s %s\n", bold, address, hook.Provisioner, reset, hook.Output)
	case "log", "action_progress":
		return strings.TrimRight(event.Message, "\n") + "\n"
	case "apply_progress", "ephemeral_op_progress":
		return n.still(hook, words)
	case "apply_complete":
		n.created[address] = n.created[address] || hook.action() == plan.Create
	case "ephemeral_action_complete":
		words += " after " + took.Round(time.Second).String()
	}
	switch {
	case slices.Contains(startEvents, event.Type):
		n.running[address] = operation{n.subject(hook), hook.IDKey, hook.IDValue}
		return n.about(n.running[address].subject, words)
	case address != "" && addressed:
		return n.about(address, words)
	case event.Message == "" || n.quiet && address != "":
		return ""
	}
	return bold + event.Message + reset + "\n"
}

func (n *Narrator) about(subject, words string) string {
	if n.quiet {
		return ""
	}
	return bold + subject + ": " + words + reset + "\n"
}

// subject tells an old object from the one that has taken its place, which would otherwise seem to be destroyed.
func (n *Narrator) subject(hook machineSubject) string {
	address := hook.Resource.Addr
	switch key := n.deposedKeys[object{address, hook.IDValue}]; {
	case hook.action() != plan.Delete:
	case key != "":
		return address + " (deposed object " + key + ")"
	case n.created[address]:
		return address + " (deposed object)" // its key is made in this apply, and is in no event
	}
	return address
}

// asReading changes only the first words, since an id follows them.
func asReading(words string) string {
	for event, text := range map[string]string{"Refreshing": "Reading", "Still refreshing": "Still reading", "Refresh complete": "Read complete"} {
		if rest, found := strings.CutPrefix(words, event); found {
			return text + rest
		}
	}
	return words
}

// still returns the line about an operation that takes long.
func (n *Narrator) still(hook machineSubject, words string) string {
	running := n.running[hook.Resource.Addr]
	seconds := int(hook.Elapsed)
	note := (time.Duration(seconds) * time.Second).String()
	if n.padsElapsed {
		note = fmt.Sprintf("%02dm%02ds", seconds/60, seconds%60)
	}
	if running.idKey != "" && running.id != "" {
		note = running.idKey + "=" + shortened(running.id) + ", " + note
	}
	doing, _, _ := strings.Cut(words, " [")
	return n.about(cmp.Or(running.subject, hook.Resource.Addr), doing+" ["+note+" elapsed]")
}

// shortened leaves out the middle of a long id.
func shortened(id string) string {
	const head, gap, tail = 39, "...", 38
	letters := []rune(id)
	if len(letters) <= head+len(gap)+tail {
		return id
	}
	return string(letters[:head]) + gap + string(letters[len(letters)-tail:])
}

// arranged returns an apply's diagnostics as the engine lists them for people.
func (n *Narrator) arranged(all []diag.Diagnostic) []diag.Diagnostic {
	if !n.flags.Bool("consolidate-warnings", true) {
		return diag.Sorted(all)
	}
	return diag.Consolidated(diag.Sorted(all))
}
