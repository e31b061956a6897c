# A scripted builder. Each call runs the next line of $TMPDIR/moves in its worktree.
set -e
ratchet packet "$RATCHET_TICKET" > packet
n=1
until mkdir "$TMPDIR/call-$n" 2> /dev/null; do n=$((n + 1)); done
cp packet "$TMPDIR/packet-$n"
cd tree
reads() { echo "echo METRIC ms=$1 # $n" > program; }
eval "$(sed -n "${n}p" "$TMPDIR/moves")"
git add -A && git commit -q --allow-empty -m "move $n"
echo "{\"commit\": \"HEAD\", \"direction\": \"move $n\"}" | ratchet record "$RATCHET_TICKET"
