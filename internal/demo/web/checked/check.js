function check(servings) {
  if (/^\d+$/.test(servings.trim()) && servings >= 1 && servings <= 24) {
    return {fine: true, message: `Makes about ${servings * 3} pancakes.`}
  }
  return {fine: false, message: "Servings must be a whole number from 1 to 24."}
}
