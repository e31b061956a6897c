
// Makes old match fresh in place, so that scroll position, focus and open details are kept.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  let at = old.firstChild;
  const dropUntil = end => {
    while (at !== end) {
      at = at.nextSibling;
      (at ? at.previousSibling : old.lastChild).remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    let match = at;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (!match || match.nodeName !== child.nodeName || match.id !== child.id) {
      old.insertBefore(child, at);
      continue;
    }
    dropUntil(match);
    morph(match, child);
    at = match.nextSibling;
  }
  dropUntil(null);
}

const events = new EventSource("events");
const offline = document.getElementById("offline");
events.onerror = () => { offline.hidden = false; };
events.onmessage = event => {
  const fresh = new DOMParser().parseFromString(JSON.parse(event.data), "text/html");
  offline.hidden = true;
  document.title = fresh.title;
  morph(document.querySelector("main"), fresh.querySelector("main"));
  arrange();
};
addEventListener("pagehide", event => event.persisted || events.close());
