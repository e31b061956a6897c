echo "$PWD $(head -n 1 program)" >> "$FLAGS/readings"
if test -e "$FLAGS/before"; then . "$FLAGS/before"; fi
. ./program
