package main

// version is this release's number. .ci/package reads it from here, and sets
// it at link time when it is given another.
var version = "0.2.0"
