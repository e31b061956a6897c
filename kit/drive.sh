#!/bin/sh
# Drives a run to its cap: asks `ratchet next`, does all that it says, and asks again.
#
#   sh gauntlet/drive.sh ['AGENT COMMAND']
#
# Children are started by their models' commands in the brief, or else by the
# command given here. Kill this at any moment; run it again, and the run resumes.
set -u
[ $# -eq 0 ] || export RATCHET_AGENT="$1"

ratchet loop resume || exit
refused=0
while :; do
	steps=$(ratchet next)
	status=$?
	case $status:$steps in
	0:*'
ratchet report') exec ratchet report ;;
	0:*'
ratchet loop resume') printf '%s\n' "$steps" && exit ;;
	0:*) ;;
	*) printf '%s\n' "$steps" && exit "$status" ;;
	esac

	# The steps of one answer can run at once. Each is a line of plain words.
	pids=
	while read -r program words; do
		[ "$program" = ratchet ] || continue
		# shellcheck disable=SC2086
		ratchet $words </dev/null &
		pids="$pids $!"
	done <<-EOF
		$steps
	EOF
	# shellcheck disable=SC2064
	trap "kill $pids 2>/dev/null; wait; exit 130" INT TERM HUP

	# Exit code 1 is a dead child or a failed check, which the loop deals with.
	progress=
	for pid in $pids; do
		wait "$pid"
		[ $? -gt 1 ] || progress=yes
	done
	trap - INT TERM HUP
	if [ "$progress" ]; then refused=0; else refused=$((refused + 1)); fi
	[ "$refused" -lt 2 ] || exit 2
done
