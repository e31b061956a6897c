! test -e wrong
