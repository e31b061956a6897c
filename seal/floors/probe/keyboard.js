// A walk by Tab runs between two marks, put first and last in the tab order.
const KEYS = ['keydown', 'keyup'];
const COMPOSITE = ['tablist', 'menu', 'menubar', 'toolbar', 'listbox', 'radiogroup', 'tree', 'treegrid', 'grid'].map(r => `[role=${r}]`).join();
const reached = new Set();
let marks = [], walked, present;

const openModal = () => elements().findLast(el => el.matches('dialog:modal, [aria-modal=true]') && shown(el) && el.querySelector(NATIVE));

api.enter = back => {
  shared.held = true;
  present ??= new Set(usable());
  walked = new Set();
  marks.forEach(mark => mark.remove());
  marks = [1, 0].map(tabIndex => {
    const mark = Object.assign(document.createElementNS('http://www.w3.org/1999/xhtml', 'span'), {tabIndex});
    mark.style.position = 'fixed';
    return mark;
  });
  const scope = elements().findLast(el => el.matches('dialog:modal')) ?? document.documentElement;
  scope.prepend(marks[0]);
  scope.append(marks[1]);
  if (back) marks.reverse();
  marks[0].focus();
  return true;
};

api.focus = async () => {
  for (let i = 0; i < 10 && api.due(100); i++) await pause(10); // a trap may take the focus back a moment later
  let el = document.activeElement ?? marks[0];
  for (let inner; (inner = (rootOf(el) ?? el.contentDocument)?.activeElement);) el = inner;
  const fresh = !walked.has(el) && !marks.includes(el) && el !== document.body;
  if (fresh) { walked.add(el); reached.add(el); }
  return {
    name: label(el).toWellFormed(), end: el === marks[1] || !marks[1].isConnected && el === document.body, new: fresh,
    modal: lineage(el).includes(openModal()), presses: el.matches('iframe, video, audio, embed, object') ? 100 : 10,
  };
};

// served returns a test of whether the keyboard can do what a click on an element does.
function served() {
  const stops = [...reached], holders = new Set(stops.flatMap(lineage));
  const control = el => reached.has(el) && (el.matches(NATIVE + ',' + ROLES) || el.isContentEditable || hears(el, KEYS));
  const arrows = el => {
    const line = lineage(el), group = line.find(up => up.matches(COMPOSITE));
    if (group) {
      const owned = group.id && stops.some(s => [s.getAttribute('aria-controls'), s.getAttribute('aria-owns')].includes(group.id));
      return owned || holders.has(group) && [...line, ...group.querySelectorAll('*'), el.ownerDocument, el.ownerDocument.defaultView].some(t => hears(t, KEYS));
    }
    const near = line.slice(0, 4).filter(up => up !== el.ownerDocument.body && up !== el.ownerDocument.documentElement);
    return el.getAttribute('tabindex') === '-1' && near.some(up => hears(up, KEYS)) &&
      stops.some(s => s.localName === el.localName && s.hasAttribute('tabindex') && near.includes(parentOf(s)));
  };
  const twin = el => stops.some(s => el.matches('a[href]') ? s.href === el.href && !hears(el, CLICKS) :
    el.matches('[type=radio][name]') && s.type === 'radio' && s.name === el.name && s.form === el.form);
  const direct = el => reached.has(el) || twin(el) || arrows(el);
  const labels = el => el.control && (el.control.matches(':disabled') || direct(el.control));
  return {holders, ok: el => direct(el) || lineage(el).some(up => control(up) || labels(up) || up.matches(NATIVE) && direct(up))};
}

// changes clicks an element, and returns the nodes that changed.
async function changes(el) {
  const changed = new Set(), observer = new MutationObserver(records => records.forEach(r => changed.add(r.target)));
  for (const root of new Set([document, el.getRootNode()])) observer.observe(root, {subtree: true, childList: true, attributes: true, characterData: true});
  click(el);
  for (let i = 0; i < 5; i++) await null; // too soon for anything else to have run
  observer.disconnect();
  return changed;
}
const reacts = async el => (await changes(el)).size > 0;

// mouseOnly reports whether a click on a row does something that none of the
// controls in it does. A link or a box to tick is taken to stand for the row.
async function mouseOnly(row) {
  const controls = [...reached].filter(el => lineage(el).includes(row));
  if (!row.isConnected || controls.some(el => el.matches('a[href], input'))) return false;
  const byRow = await changes(row);
  for (const el of byRow.size ? controls : []) {
    const byControl = await changes(el);
    if (!byControl.size || [...byControl].some(node => byRow.has(node))) return false;
  }
  return byRow.size > 0;
}

api.unreached = async () => {
  marks.forEach(mark => mark.remove());
  const {holders, ok} = served(), modal = openModal();
  const rest = usable().filter(el => present.has(el) && (!modal || lineage(el).includes(modal)) && !ok(el) && !holders.has(el) &&
    !lineage(el).some(up => style(up).opacity === '0'));
  const listens = el => hears(el, CLICKS) || hears(rootOf(el), CLICKS);
  const appRoot = el => el.matches('html, body, #root, #app') || new Set(shared.listeners.get(el)?.map(l => l.type)).size > 10;
  const backdrop = el => style(el).position === 'fixed' && !el.textContent.trim() && el.matches('div') && el.offsetWidth >= innerWidth && el.offsetHeight >= innerHeight;
  const missed = rest.filter(el => el.matches(NATIVE) || el.control ||
    listens(el) && !appRoot(el) && !backdrop(el) && !el.querySelector(NATIVE));
  if (missed.length) return missed.map(el => label(el).toWellFormed());

  // A listener further up may serve what is left. Only a click can tell, and
  // only if that listener does not answer every click alike.
  const most = 300, general = new Map();
  for (const el of rest.filter(el => looksClickable(el) || !el.firstElementChild).slice(0, most)) {
    const line = lineage(el), doc = el.ownerDocument;
    const delegate = line.slice(1).find(listens) ?? ((hears(doc, CLICKS) || hears(doc.defaultView, CLICKS)) && doc.documentElement);
    if (!delegate || !el.isConnected || backdrop(el)) continue;
    if (line.slice(0, line.indexOf(delegate)).some(up => holders.has(up) && (up.matches('tr, li, article') || pointer(up)))) continue;
    if (!general.has(delegate)) general.set(delegate, await reacts(delegate) && await reacts(delegate));
    const name = label(el).toWellFormed();
    if (el.matches(ROLES) || !general.get(delegate) && await reacts(el)) return [name];
  }
  const rows = usable().filter(el => present.has(el) && holders.has(el) && !ok(el) && (el.matches('tr, li, article') || pointer(el)));
  for (const row of rows.slice(0, 10)) {
    const name = label(row).toWellFormed(), delegate = lineage(row).find(listens);
    if (delegate && (delegate === row || !(await reacts(delegate) && await reacts(delegate))) && await mouseOnly(row)) return [name];
  }
  return [];
};
