const forFour = [
  ["Flour", 1.5, "cups"], ["Buttermilk", 1.25, "cups"], ["Eggs", 2, ""], ["Melted butter", 3, "tbsp"],
  ["Sugar", 2, "tbsp"], ["Baking powder", 2.5, "tsp"], ["Salt", 0.5, "tsp"],
]
const [servings, note, list] = ["servings", "note", "list"].map(id => document.getElementById(id))

function show() {
  const {fine, message} = check(servings.value)
  note.textContent = message
  note.className = fine ? "" : "wrong"
  if (!fine) return
  list.replaceChildren()
  for (const [name, quantity, unit] of forFour) {
    const row = list.insertRow()
    row.insertCell().textContent = name
    row.insertCell().textContent = `${amount(quantity * servings.value / 4)} ${unit}`
  }
}
servings.addEventListener("input", show)
show()
