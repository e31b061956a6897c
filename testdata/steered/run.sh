# While there is a file offline-N, the work of quality N prints only an error, and still exits 0.
read -r quality _ < work
test -e "$FLAGS/offline-$quality" && echo ETIMEDOUT || cat work
