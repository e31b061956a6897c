#!/bin/sh
# Drives a run to its cap: asks `ratchet next`, does all that it says, and asks again.
#
#   sh gauntlet/drive.sh ['AGENT COMMAND']
#   sh gauntlet/drive.sh --prompt 'HARNESS COMMAND'
#
# Children are started by their models' commands in the brief, or else by the
# command given here. Kill this at any moment; run it again, and the run resumes.
# It waits out a provider's limits, and exits 1 if the run has to pause for you.
#
# With --prompt, a headless harness drives instead. It finds its prompt in
# $RATCHET_PROMPT, and is prompted again for as long as the run is running.
set -u
ledger=$(dirname "$0")/log.jsonl

# Start again as the same process, holding a lock that keeps a second driver out.
[ "${RATCHET_DRIVER-}" = "$0" ] || exec env RATCHET_DRIVER="$0" ratchet loop sole -- sh "$0" "$@"
unset RATCHET_DRIVER

# stop CODE MESSAGE
stop() {
	printf 'drive.sh: %s\n' "$2" >&2
	exit "$1"
}

# Counts the ledger lines that show work done, or an outage that explains why none was.
# Issuing a ticket again does not count.
work_done() {
	grep -cE '"kind":"(open|record|death|checks|slate|sample|verdict|run-off|merge|close|outage)"' "$ledger"
}

# A pause shows in `next` only once its round is over, and the prompt would end it.
paused() {
	grep -E '"kind":"(pause|resume)"' "$ledger" | tail -n 1 | grep -q '"kind":"pause"'
}

# Returns if the run is running, and otherwise exits with the run's outcome.
end_unless_running() {
	answer=$(ratchet next --json)
	case $answer in
	*'"status": "faulted"'*)
		ratchet next
		stop 3 'the run has an integrity fault; `ratchet land` delivers the last champion that is intact'
		;;
	*'"status": "unguarded"'*)
		ratchet next
		stop 1 'the hook does not guard this run; fix what `ratchet doctor` finds, run `ratchet loop resume`, and run this again'
		;;
	*'"halted": '*)
		ratchet next
		stop 1 'the run has paused; deal with the cause above, and run this again'
		;;
	*'"status": "capped"'*)
		case $answer in *'"do": "land"'*) ratchet land || exit ;; esac
		ratchet report
		exit
		;;
	'') exit 2 ;;
	esac
	! paused || stop 0 'the run is paused; to go on, run `ratchet loop resume`, and then this again'
}

# Runs a command in the background, so that a signal ends it at once.
attend() {
	trap 'kill $! 2>/dev/null; wait; exit 130' INT TERM HUP
	"$@" </dev/null &
	wait $!
	trap - INT TERM HUP
}

prompt() {
	# End a wait, or a pause that the run made by itself.
	case $(ratchet next --json) in
	*'"halted": '* | *'"waiting": '*) paused || ratchet loop resume || exit ;;
	esac
	RATCHET_PROMPT='Run `ratchet loop resume`, once. Then run `ratchet next` and do what it says, again and again, until it says that the run is no longer running.'
	export RATCHET_PROMPT
	idle=0
	while :; do
		end_unless_running
		# No prompt is spent on a run whose only step is to wait out an outage.
		if [ "$(printf '%s\n' "$answer" | sed -n 's/^ *"command": "\(.*\)".*/\1/p')" = 'ratchet wait --retry' ]; then
			attend ratchet wait --retry
			continue
		fi
		before=$(work_done)
		attend ratchet cost --run "$1"
		end_unless_running
		if [ "$(work_done)" = "$before" ]; then idle=$((idle + 1)); else idle=0; fi
		[ "$idle" -lt 3 ] || stop 2 'three prompts in a row did not advance the run; see what the harness printed above, fix its command, and run this again'
		[ "$idle" -eq 0 ] || attend sleep $((idle * 2))
	done
}

case $#:${1-} in
2:--prompt) ;;
*:-*) stop 2 "give 'AGENT COMMAND' or --prompt 'HARNESS COMMAND', in single quotes" ;;
esac

# However it ends, other than by a signal, its last lines say how the run stands.
sum_up() {
	[ "$1" -ne 2 ] || ratchet loop give-up
	[ "$1" -eq 130 ] || { echo && ratchet report --summary; }
	exit "$1"
}
trap 'sum_up $?' EXIT
[ "${1-}" != --prompt ] || prompt "$2"
[ $# -eq 0 ] || export RATCHET_AGENT="$1"

ratchet loop resume || exit
refused=0
while :; do
	steps=$(ratchet next)
	status=$?
	case $status:$steps in
	0:*'
ratchet report') ratchet report; exit ;;
	0:*'
ratchet loop resume')
		case $(ratchet next --json) in *'"halted": '*) end_unless_running ;; esac
		printf '%s\n' "$steps" && exit
		;;
	0:*) ;;
	*) printf '%s\n' "$steps" && exit "$status" ;;
	esac

	# The steps of one answer can run at once. Each is a line of plain words.
	pids=
	while read -r program words; do
		[ "$program" = ratchet ] || continue
		# An outage is waited out only when there is nothing else to do.
		case $words:$pids:$steps in 'wait --retry: '* | 'wait --retry:'*'#   as a subagent'*) continue ;; esac
		# shellcheck disable=SC2086
		ratchet $words </dev/null &
		pids="$pids $!"
	done <<-EOF
		$steps
	EOF
	if [ -z "$pids" ]; then
		printf '%s\n' "$steps"
		stop 2 "only a harness can start these subagents; run this with --prompt 'HARNESS COMMAND', or give it an agent command"
	fi
	# shellcheck disable=SC2064
	trap "kill $pids 2>/dev/null; wait; exit 130" INT TERM HUP

	# Exit code 1 is a dead child, a failed check or an outage, which the loop deals with.
	progress=
	for pid in $pids; do
		wait "$pid"
		[ $? -gt 1 ] || progress=yes
	done
	trap - INT TERM HUP
	if [ "$progress" ]; then refused=0; else refused=$((refused + 1)); fi
	[ "$refused" -lt 2 ] || stop 2 'nothing drives the run now; fix the error above, and run this again'
done
