// What a capture does inside the page. This file is one expression.
(() => {
  const plain = text => (text ?? "").replace(/\s+/g, " ").trim().toLowerCase()
  const controls = "a[href], button, input, select, textarea, summary, [contenteditable], [role], [tabindex]"
  const fields = "input, select, textarea, [contenteditable]"
  const all = (root, css) => [
    ...root.querySelectorAll(css),
    ...[...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? all(e.shadowRoot, css) : []),
  ]
  const visible = e => {
    const box = e.getBoundingClientRect()
    return box.width > 0 && box.height > 0 && e.checkVisibility({visibilityProperty: true})
  }
  const names = e => [
    e.matches("select, textarea") ? "" : e.innerText,
    e.matches("input[type=button], input[type=submit], input[type=reset]") ? e.value : "",
    ...["aria-label", "placeholder", "title", "alt"].map(name => e.getAttribute(name)),
    ...[...e.labels ?? [], ...e.ariaLabelledByElements ?? []].map(label => label.innerText),
  ].map(plain)

  // A whole name beats part of one, a control beats other elements, and an
  // element beats those around it. What is double-clicked is text before it is a
  // label, since a row's checkbox often has the row's text for its label.
  const byText = (text, among, written) => {
    const shown = all(document, among).filter(visible).map(e => [e, names(e)])
    for (const fits of [name => name === text, name => name.includes(text)]) {
      const found = shown.filter(([, names]) => names.some(fits)).map(([e]) => e)
      const inner = found.filter(e => !found.some(other => other !== e && e.contains(other)))
      const first = written ? inner.find(e => fits(plain(e.innerText))) : null
      if (inner.length) return first ?? inner.find(e => e.closest(controls)) ?? inner[0]
    }
  }

  const type = (e, value) => {
    if (e.matches(":disabled, [readonly]")) return {missing: "the field cannot be changed"}
    e.focus()
    if (e.getRootNode().activeElement !== e) return {missing: "the element takes no typing"}
    if (!e.matches("select")) {
      e.select ? e.select() : getSelection().selectAllChildren(e)
      return {}
    }
    const option = [...e.options].find(o => plain(o.label) === plain(value))
    if (!option) return {missing: "the list has no such option"}
    option.selected = true
    for (const name of ["input", "change"]) e.dispatchEvent(new Event(name, {bubbles: true}))
    return {chosen: true}
  }

  const point = (e, toClick) => {
    if (toClick && e.matches(":disabled")) return {missing: "the element is disabled"}
    e.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"})
    const box = e.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2
    const top = e.getRootNode().elementFromPoint(x, y)
    const reached = top && (e.contains(top) || top.contains(e) || top.closest("label")?.control === e)
    return reached ? {x, y} : {missing: "something else covers the element"}
  }

  const scroll = (e, y) => {
    if (e && y === undefined) e.scrollIntoView({block: "center", behavior: "instant"})
    else (e ?? window).scrollTo({top: y ?? 1e7, behavior: "instant"})
    return {}
  }

  const drawn = () => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(document.readyState === "complete"))))

  return {
    drawn,
    status: () => performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0,

    find(step) {
      const root = document.documentElement
      if (step.full) return {box: {x: 0, y: 0, width: innerWidth, height: Math.max(root.scrollHeight, innerHeight)}}
      let e = document.body ?? root
      try {
        if (step.css) e = all(document, step.css).find(visible)
      } catch {
        return {missing: "that is no valid CSS selector"}
      }
      if (step.text) e = byText(plain(step.text), step.do === "type" ? fields : "*", step.do === "double-click")
      if (!e) return {missing: "nothing visible matches"}
      const box = e.getBoundingClientRect()
      switch (step.do) {
        case "click": case "double-click": return point(e, true)
        case "hover": return point(e, false)
        case "scroll": return scroll(step.css || step.text ? e : null, step.y)
        case "type": return type(e, step.value)
        case "read": return {text: (e.matches("input, select, textarea") ? e.value : e.innerText ?? e.textContent).slice(0, 1 << 20).toWellFormed()}
        default: return {box: {x: box.x + scrollX, y: box.y + scrollY, width: box.width, height: box.height}}
      }
    },

    // Hides the caret, ends animations, and waits a while for fonts and images.
    async still() {
      const sheet = new CSSStyleSheet()
      sheet.replaceSync("* { caret-color: transparent !important }")
      const loaded = [document.fonts.ready, ...[...document.images].filter(i => i.loading !== "lazy").map(i => i.decode())]
      await Promise.race([Promise.allSettled(loaded), new Promise(done => setTimeout(done, 500))])
      for (const root of [document, ...all(document, "*").flatMap(e => e.shadowRoot ?? [])]) {
        root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet]
        for (const animation of root.getAnimations()) {
          try { animation.finish() } catch { animation.cancel() } // one without an end
        }
      }
      return drawn()
    },
  }
})()
