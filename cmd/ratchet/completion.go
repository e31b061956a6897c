package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// A shellScript is one shell's completion script: a frame, and a case arm for each command. Both
// name a command by its path, such as "ratchet task start".
//
// The scripts hold every name and never call ratchet, so that pressing Tab
// cannot run a command.
type shellScript struct {
	frame string // has a %s for the arms
	arm   string // takes a command's path, its subcommands and its flags
}

const (
	shArm   = "\t'%s') names='%s' flags='%s' ;;\n"
	fishArm = "\tcase '%s'\n\t\tstring split -n ' ' -- '%s %s'\n"
)

var shellScripts = map[string]shellScript{
	"bash": {arm: shArm, frame: `_ratchet_names() {
	case $1 in
%s	esac
}

_ratchet() {
	local at=ratchet names flags word
	_ratchet_names "$at"
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -n $word && " $names " == *" $word "* ]] && at+=" $word" && _ratchet_names "$at"
	done
	word=${COMP_WORDS[COMP_CWORD]}
	[[ $word == -* ]] && names=$flags
	COMPREPLY=($(compgen -W "$names" -- "$word"))
}

complete -o default -F _ratchet ratchet
`},
	"zsh": {arm: shArm, frame: `#compdef ratchet

_ratchet_names() {
	case $1 in
%s	esac
}

_ratchet() {
	local at=ratchet names flags word
	_ratchet_names "$at"
	for word in "${(@)words[2,CURRENT-1]}"; do
		[[ -n $word && " $names " == *" $word "* ]] && at+=" $word" && _ratchet_names "$at"
	done
	[[ $PREFIX == -* ]] && names=$flags
	compadd -- ${=names} || _files
}

if [[ $funcstack[1] == _ratchet ]]; then _ratchet "$@"; else compdef _ratchet ratchet; fi
`},
	"fish": {arm: fishArm, frame: `function __ratchet_names
	switch "$argv"
%s	end
end

function __ratchet_offers
	set -l at ratchet
	for word in (commandline -opc)[2..]
		contains -- $word (__ratchet_names $at | string match -v -- '-*'); and set -a at $word
	end
	if string match -q -- '-*' (commandline -ct)
		__ratchet_names $at
	else
		__ratchet_names $at | string match -v -- '-*'
	end
end

complete -c ratchet -n '__ratchet_offers >/dev/null' -f -a '(__ratchet_offers)'
`},
}

func completion(c *cli.Context) error {
	script, known := shellScripts[c.Args().First()]
	if !known || c.NArg() != 1 {
		return usage(c, "name one shell: bash, zsh or fish")
	}
	arms := script.arms(c.App.Name, c.App.VisibleCommands(), c.App.VisibleFlags())
	_, err := fmt.Printf(script.frame, arms)
	return err
}

// arms returns the arm of the command at path, and those of all below it.
func (s shellScript) arms(path string, commands []*cli.Command, flags []cli.Flag) string {
	var names []string
	var below strings.Builder
	for _, cmd := range commands {
		names = append(names, cmd.Name)
		below.WriteString(s.arms(path+" "+cmd.Name, cmd.VisibleCommands(), cmd.VisibleFlags()))
	}
	options := []string{"--help"}
	for _, flag := range flags {
		if flag != cli.HelpFlag {
			options = append(options, "--"+flag.Names()[0])
		}
	}
	return fmt.Sprintf(s.arm, path, strings.Join(names, " "), strings.Join(options, " ")) +
		below.String()
}
