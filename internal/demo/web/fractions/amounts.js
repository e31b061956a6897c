// To the nearest quarter, as a measuring cup is marked.
function amount(x) {
  const quarters = Math.max(Math.round(x * 4), 1)
  return (Math.floor(quarters / 4) || "") + ["", "¼", "½", "¾"][quarters % 4]
}
