# An agent for every role. The work is one line, such as "50 ok": a higher number is better, and the
# sealed check wants the "ok". A builder writes $TMPDIR/build, or else adds one.
#
# A test steers it with scripts in $TMPDIR: before-ROLE and after-ROLE run around its first packet,
# record-ROLE before each record, and last-ROLE at its end.
role=${RATCHET_TICKET%-*}
steer() { ! test -e "$TMPDIR/$1-$role" || . "$TMPDIR/$1-$role"; }
number() { cut -d ' ' -f 1 "$1/output.txt" | grep -m 1 '^[0-9]' || echo 0; }
example() { printf '%s\n' "$packet" | sed -n '/^ratchet record/,/^EOF/p' | sed '1d;$d;s/[<>]//g'; }

answer() {
	case $packet in
	*'# You are a builder'*)
		read -r quality _ < tree/work
		cat "$TMPDIR/build" > tree/work 2> /dev/null || echo $((quality + 1)) ok > tree/work
		cp "$TMPDIR/run.json" tree 2> /dev/null
		git -C tree add -A && git -C tree commit -qm "$RATCHET_TICKET" && cp tree/work capture.txt
		example
		;;
	*'write the capture script'*)
		echo 'test ! -e "$FLAGS/no-capture" || exit 77; sh -c "$SEAL_RUN" #' "$RATCHET_TICKET" > capture.sh
		example
		;;
	*'make the calibration packs'*)
		for copy in pack/? alternate/?; do
			case $copy in */[123]) echo "defect in $copy" ;; *) echo "$copy" ;; esac >> "$copy/output.txt"
		done
		example
		;;
	*'1 of 3, calibration'*)
		for i in 1 2 3 4 5 6 7 8 9 10; do
			grep -q defect "calibration/$i/output.txt" && echo '"worse"' || echo '"equal"'
		done | paste -sd , - | sed 's/.*/{"ratings": [&]}/'
		;;
	*'3 of 3, the ballot'*)
		test "$(number slate/A)" -gt "$(number slate/B)" && pick=A || pick=B
		example | sed "s/TIE/$pick/"
		;;
	*) example | sed "s/what is wrong/$RATCHET_TICKET/" ;;
	esac
}

steer before
packet=$(ratchet packet "$RATCHET_TICKET") || exit
steer after
while [ -n "$(example)" ]; do
	record=$(answer)
	steer record
	packet=$(printf '%s\n' "$record" | ratchet record "$RATCHET_TICKET") || exit
done
steer last
