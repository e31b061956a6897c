test -e "$FLAGS/no-check" && exit 77
sh -c "$SEAL_RUN" | grep -q ok
