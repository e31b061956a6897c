// The generic steps: fill each field and click each control, once.
const CLICKS = ['click', 'dblclick', 'mousedown', 'mouseup', 'pointerdown', 'pointerup'];
const NATIVE = 'a[href], button, input:not([type=hidden]), select, textarea, details > summary:first-of-type';
const ROLES = ['button', 'link', 'checkbox', 'radio', 'switch', 'tab', 'option', 'menuitem', 'treeitem', 'slider'].map(r => `[role=${r}]`).join();

const hears = (target, types) => !!target && (types.some(type => target['on' + type]) ||
  !!shared.listeners.get(target)?.some(l => types.includes(l.type) && !l.signal?.aborted));
const pointer = el => style(el).cursor === 'pointer' && !(parentOf(el) && style(parentOf(el)).cursor === 'pointer');
const looksClickable = el => el.matches(ROLES + ', [data-action]') || pointer(el);

// usable returns the elements that a mouse could click now.
function usable() {
  const all = elements(), modal = all.findLast(el => el.matches('dialog:modal'));
  return all.filter(el => {
    if (!shown(el) || style(el).pointerEvents === 'none' || el.matches(':disabled')) return false;
    const box = el.getBoundingClientRect(), view = el.ownerDocument.defaultView, line = lineage(el);
    return (box.width > 0 && box.height > 0 || el.matches(NATIVE)) && box.right + view.scrollX >= 0 && (!modal || line.includes(modal)) &&
      !line.some(up => up.matches('[inert], [aria-disabled=true], button:disabled'));
  });
}

// click clicks as a mouse does, but follows no link out of the document.
function click(el) {
  shared.held = true;
  const view = el.ownerDocument.defaultView, box = el.getBoundingClientRect();
  const link = lineage(el).find(up => up.matches('a[href]')), href = String(link?.href);
  const leaves = link && !href.startsWith('javascript:') && !(href.includes('#') && href.split('#')[0] === view.location.href.split('#')[0]);
  const done = new AbortController(), last = foreign(href) ? link : view; // a router gets the page's own links first
  if (leaves) listen.call(last, 'click', e => e.preventDefault(), {signal: done.signal});
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
    el.dispatchEvent(new view.PointerEvent(type, {
      bubbles: true, cancelable: true, composed: true, view, detail: 1, pointerId: 1, pointerType: 'mouse', isPrimary: true,
      buttons: type.endsWith('down') ? 1 : 0, clientX: box.x + box.width / 2, clientY: box.y + box.height / 2,
    }));
  }
  done.abort();
}

const SAMPLES = {text: 'test', textarea: 'test', search: 'test', password: 'Test-12345', email: 'test@example.com', tel: '5550100', number: '1', date: '2020-01-02', time: '12:30'};
function fill(el) {
  if (el.localName === 'select') {
    el.selectedIndex = [...el.options].findLastIndex(option => !option.disabled);
  } else if (el.matches('input, textarea') && !el.readOnly && (el.type in SAMPLES || el.type === 'range')) {
    const value = el.type === 'range' ? el.max || '100' : el.value || el.min || SAMPLES[el.type];
    Reflect.set(Object.getPrototypeOf(el), 'value', value, el); // past the setter that a framework puts on the element
  } else {
    return false;
  }
  for (const type of ['input', 'change']) el.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
  return true;
}

function pressEnter(el) {
  for (const type of ['keydown', 'keypress', 'keyup']) {
    el.dispatchEvent(new KeyboardEvent(type, {key: 'Enter', code: 'Enter', keyCode: 13, which: 13, bubbles: true, cancelable: true, composed: true}));
  }
}

// A control is known by its label and rank, which outlast a page that redraws
// itself. The newest go first, before another click hides them again.
const appeared = new Map(), used = new Set(), usedElements = new WeakSet();
api.step = () => {
  const ranks = new Map();
  let next;
  for (const el of usable()) {
    if (!(el.matches(NATIVE) || hears(el, CLICKS) || looksClickable(el)) || el.matches('[type=file], [type=color]')) continue;
    const name = label(el), key = name + ranks.set(name, (ranks.get(name) ?? 0) + 1).get(name);
    if (!appeared.has(key)) appeared.set(key, used.size);
    const plainLink = el.matches('a[href]') && !hears(el, CLICKS), order = plainLink ? -1 : appeared.get(key);
    if (!used.has(key) && !usedElements.has(el) && !(next?.order >= order)) next = {el, key, name, order};
  }
  if (!next) return '';
  used.add(next.key);
  usedElements.add(next.el);
  shared.held = true;
  next.el.focus({preventScroll: true});
  if (fill(next.el)) {
    if (next.el.matches('input') && !next.el.form) pressEnter(next.el); // in a form, its button does that
    return 'filling ' + next.name;
  }
  click(next.el);
  if (!hears(next.el, ['dblclick'])) return 'clicking ' + next.name;
  next.el.dispatchEvent(new MouseEvent('dblclick', {bubbles: true, composed: true}));
  return 'double-clicking ' + next.name;
};

// scroll brings out what loads only when it is near.
api.scroll = () => {
  for (const el of elements()) if (el.loading === 'lazy') el.loading = 'eager';
  document.scrollingElement?.scrollTo({top: 1e7, behavior: 'instant'});
  return true;
};
