# The build of quality N fails while there is a file fail-N, and once if there is a file once-N.
read -r quality _ < work
! test -e "$FLAGS/fail-$quality" && ! rm "$FLAGS/once-$quality" 2> /dev/null
