function amount(x) { return x }
