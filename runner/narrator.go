package runner

import (
	"fmt"
	"strings"

	"tfstage/internal/diag"
)

// narrator puts an apply's events in the words that the engine has for people.
// Applies run with -json, because ids and provisioners can write any line of the other form.
type narrator struct {
	quiet   bool            // -concise
	created map[string]bool // by address
}

const bold, green, reset = "\x1b[1m", "\x1b[32m", "\x1b[0m"

func (n *narrator) progress(event machineEvent) string {
	address := event.Hook.Resource.Addr
	message := event.Message
	switch event.Type {
	case "apply_errored", "provision_complete", "provision_errored":
		return "" // a failure has its diagnostic
	case "provision_progress":
		return fmt.Sprintf("%s%s (%s):%s %s\n", bold, address, event.Hook.Provisioner, reset, event.Hook.Output)
	case "log", "action_progress":
		return strings.TrimRight(message, "\n") + "\n"
	case "apply_complete":
		if n.created == nil {
			n.created = map[string]bool{}
		}
		n.created[address] = n.created[address] || event.Hook.verb() == "create"
	case "apply_start":
		// Otherwise it reads as if the object just created were destroyed.
		if n.created[address] && event.Hook.verb() == "delete" {
			message = address + " (deposed object)" + strings.TrimPrefix(message, address)
		}
	}
	if n.quiet && address != "" || message == "" {
		return ""
	}
	return bold + message + reset + "\n"
}

// consolidated keeps one of the warnings that differ only in their place, as the engine does for people.
func consolidated(all []diag.Diagnostic) []diag.Diagnostic {
	var kept []diag.Diagnostic
	first, others := map[string]int{}, map[int]int{}
	for _, d := range all {
		if !d.Warning || d.File == "" {
			kept = append(kept, d)
		} else if i, seen := first[d.Summary]; seen {
			others[i]++
		} else {
			first[d.Summary] = len(kept)
			kept = append(kept, d)
		}
	}
	for i, count := range others {
		top, bottom, _ := strings.Cut(kept[i].Raw, "╵")
		kept[i].Raw = fmt.Sprintf("%s│ \n│ (and %d more like it elsewhere)\n╵%s", top, count, bottom)
	}
	return kept
}
