// What the page sets up, seen as it does so: listeners, shadow roots and timers.
// The frames of one origin share their records, and Go asks only the top one.
const api = {};
let shared = {listeners: new WeakMap(), roots: new WeakMap(), timers: new Set(), departures: [], held: false};
try { shared = parent.__floors?.shared ?? shared; } catch { /* the parent has another origin */ }
api.shared = shared;
Object.defineProperty(window, '__floors', {value: api});

const later = setTimeout.bind(window), now = Date.now.bind(Date);
const pause = ms => new Promise(done => later(done, ms));
const listen = EventTarget.prototype.addEventListener;
const wrap = (owner, name, apply) => { owner[name] = new Proxy(owner[name], {apply}); };

const capture = options => typeof options === 'object' ? !!options?.capture : !!options;
wrap(EventTarget.prototype, 'addEventListener', (add, target, args) => {
  const result = Reflect.apply(add, target, args), [type, handler, options] = args;
  if (!shared.listeners.has(target ??= window)) shared.listeners.set(target, []);
  if (handler) shared.listeners.get(target).push({type, handler, capture: capture(options), signal: options?.signal});
  return result;
});
wrap(EventTarget.prototype, 'removeEventListener', (remove, target, args) => {
  const result = Reflect.apply(remove, target, args), [type, handler, options] = args;
  const kept = l => l.type !== type || l.handler !== handler || l.capture !== capture(options);
  shared.listeners.set(target ??= window, shared.listeners.get(target)?.filter(kept) ?? []);
  return result;
});
wrap(Element.prototype, 'attachShadow', (attach, host, args) => {
  shared.roots.set(host, Reflect.apply(attach, host, args));
  return shared.roots.get(host);
});

// A timer repeats if it is an interval that has run, or the fourth in a chain.
const timers = new Map();
let depth = 0;
const forget = id => { shared.timers.delete(timers.get(id)); timers.delete(id); };
for (const name of ['setTimeout', 'setInterval']) {
  wrap(window, name, (set, _, [handler, delay, ...rest]) => {
    const timer = {due: now() + (Number(delay) || 0), repeats: depth >= 3}, level = depth + 1;
    const id = set(typeof handler !== 'function' ? handler : function (...args) {
      if (name === 'setTimeout') forget(id); else timer.repeats = true;
      depth = level;
      try { handler.apply(this, args); } finally { depth = 0; }
    }, delay, ...rest);
    timers.set(id, timer);
    shared.timers.add(timer);
    return id;
  });
}
for (const name of ['clearTimeout', 'clearInterval']) wrap(window, name, (clear, _, [id]) => { forget(id); clear(id); });
listen.call(window, 'pagehide', () => [...timers.keys()].forEach(forget));

api.due = within => [...shared.timers].some(t => !t.repeats && t.due < now() + within && t.due > now() - 1000);
api.ticks = () => [...shared.timers].some(t => t.repeats);
api.loadTime = () => {
  const [load] = performance.getEntriesByType('navigation');
  return load?.loadEventEnd ? Math.max(1, Math.round(load.loadEventEnd - load.requestStart)) : 0;
};

// The top document stays once it is being examined, and never goes to another origin.
const foreign = url => /^https?:/.test(url) && new URL(url).host !== location.host;
if (window === top && window.navigation) {
  listen.call(navigation, 'navigate', e => {
    const {url, sameDocument} = e.destination;
    if (foreign(url)) shared.departures.push(url);
    if (foreign(url) || shared.held && !sameDocument) e.preventDefault();
  });
}
api.departures = () => shared.departures;

// The page as one tree, through shadow roots and the frames that can be read.
const rootOf = el => el.shadowRoot ?? shared.roots.get(el);
const parentOf = el => el.assignedSlot ?? el.parentElement ?? el.parentNode?.host ?? el.parentNode?.defaultView?.frameElement;
const lineage = el => el ? [el, ...lineage(parentOf(el))] : [];
function elements(root = document, all = []) {
  for (const el of root.querySelectorAll('*')) {
    all.push(el);
    const inner = rootOf(el) ?? el.contentDocument;
    if (inner) elements(inner, all);
  }
  return all;
}

const style = el => el.ownerDocument.defaultView.getComputedStyle(el);
function shown(el) {
  const frame = el.ownerDocument.defaultView?.frameElement;
  return el.checkVisibility({visibilityProperty: true}) && (!frame || shown(frame));
}
function label(el) {
  const text = (el.getAttribute('aria-label') ?? el.textContent).trim().replace(/\s+/g, ' ').slice(0, 30);
  return `<${el.localName}>` + (text ? ` "${text}"` : el.id ? ` #${el.id}` : '');
}
