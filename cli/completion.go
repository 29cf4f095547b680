package cli

import (
	"errors"
	"fmt"
	"strings"

	"tfstage/cli/ui"
)

const (
	engineCommands = "console fmt force-unlock get graph import init login logout output providers refresh show state taint test untaint validate workspace"
	engineFlags    = "-auto-approve -destroy -detailed-exitcode -input=false -json -lock-timeout= -no-color -out= -parallelism= -refresh=false -refresh-only -replace= -target= -var -var-file="
)

// bashScript takes the commands and the flags. zsh runs it too, through bashcompinit.
const bashScript = `_tfstage() {
  local word=${COMP_WORDS[COMP_CWORD]} command= earlier
  for earlier in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    case " %[1]s " in *" $earlier "*) command=$earlier ;; esac
  done
  case $command:$word in
    :-*) COMPREPLY=($(compgen -W "-chdir= -engine= -help -version" -- "$word")) ;;
    :*) COMPREPLY=($(compgen -W "%[1]s" -- "$word")) ;;
    apply:-* | destroy:-* | plan:-* | explain:-*) COMPREPLY=($(compgen -W "%[2]s" -- "$word")) ;;
    completion:*) COMPREPLY=($(compgen -W "bash zsh fish" -- "$word")) ;;
    *) COMPREPLY=() ;;
  esac
  [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _tfstage tfstage
`

func runCompletion(inv Invocation, streams ui.Streams) (err error) {
	var commands, flags []string
	for _, command := range manual().Commands {
		commands = append(commands, command.Name)
	}
	for _, name := range ownFlags {
		if takesValue[name] {
			name += "="
		}
		flags = append(flags, "-"+name)
	}
	script := fmt.Sprintf(bashScript, strings.Join(commands, " ")+" "+engineCommands, strings.Join(flags, " ")+" "+engineFlags)
	switch inv.Flags.Value("") {
	case "bash":
	case "zsh":
		script = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + script
	case "fish":
		script, err = manual().ToFishCompletion()
	default:
		err = errors.New("name a shell: tfstage completion bash, zsh or fish")
	}
	if err == nil {
		_, err = fmt.Fprint(streams.Out, script)
	}
	return err
}
