#!/bin/sh
# Hands one hook event to the ratchet on PATH. The argument is the event's name.
export RATCHET_PLUGIN="${0%/hooks/*}"
if command -v ratchet-hook > /dev/null; then
	exec ratchet-hook
elif command -v ratchet > /dev/null; then
	exec ratchet guard
fi

cat > /dev/null
advice='The ratchet plugin cannot find the ratchet program on PATH. To install it, run `CGO_ENABLED=0 go install ./cmd/...` in a clone of ratchet, see that the bin folder of Go is on PATH, and start Claude Code again.'
case $1 in
SessionStart) printf '{"systemMessage": "%s"}\n' "$advice" ;;
PreToolUse)
	# Only a project that has asked to be guarded is stopped. Other tools use the name .ratchet too.
	for dir in "${CLAUDE_PROJECT_DIR-}" "$PWD"; do
		while [ -n "$dir" ]; do
			if tr -d ' \t\r\n' 2> /dev/null < "$dir/.ratchet/config.json" | grep -qi '"tool":"ratchet"'; then
				printf '%s Until then every call in this project is denied. Tell the user.\n' "$advice" >&2
				exit 2
			fi
			[ "$dir" != "${dir%/*}" ] || break
			dir=${dir%/*}
		done
	done
	;;
esac
exit 0
