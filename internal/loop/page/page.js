"use strict";

// Shows, in each comparison, the versions that its lists name.
function arrange() {
  for (const comparison of document.querySelectorAll(".comparison")) {
    const chosen = [...comparison.querySelectorAll("select")].map(list => list.value);
    for (const cell of comparison.querySelectorAll("[data-version]")) {
      const column = chosen.indexOf(cell.dataset.version);
      if (column < 0) delete cell.dataset.column;
      else cell.dataset.column = column;
    }
  }
}
addEventListener("change", arrange);
addEventListener("pageshow", arrange);

const zoom = document.getElementById("zoom");
addEventListener("click", event => {
  const picture = event.target.closest?.(".picture")?.querySelector("img");
  if (picture) {
    Object.assign(zoom.querySelector("img") ?? zoom.appendChild(new Image()), {src: picture.src, alt: picture.alt});
    zoom.showModal();
  } else if (zoom.open) {
    zoom.close();
  }
});

// A saved page cannot know that its run was killed, but it can know that its news is old.
function checkAge() {
  const warning = document.getElementById("stale");
  if (!warning?.hidden || Date.now() < Number(warning.dataset.after)) return;
  warning.hidden = false;
  const status = document.getElementById("outcome");
  document.title = document.title.replace(status.textContent, "No recent news");
  Object.assign(status, {textContent: "No recent news", className: "wary"});
}
if (document.getElementById("stale")) {
  checkAge();
  setInterval(checkAge, 60000);
}
