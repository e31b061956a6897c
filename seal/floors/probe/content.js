// skew makes sure that luck cannot hide a difference between two loads. Their
// random numbers are half the range apart, and their clocks a minute.
function skew(side) {
  let seed = 12345;
  Math.random = () => ((seed = seed * 48271 % 2147483647) / 2147483647 + side / 2) % 1;
  const time = () => now() + side * 61000;
  Date.now = time;
  window.Date = new Proxy(Date, {
    construct: (Real, args, kind) => Reflect.construct(Real, args.length ? args : [time()], kind),
    apply: Real => new Real(time()).toString(),
  });
  // Without this, a WebGL canvas reads as blank.
  wrap(HTMLCanvasElement.prototype, 'getContext', (get, canvas, [kind, options]) =>
    get.call(canvas, kind, /webgl/.test(kind) ? {...options, preserveDrawingBuffer: true} : options));
}

function pixels(el) {
  const width = Math.min(el.width, 1280), height = Math.min(el.height, 800);
  try {
    const pen = new OffscreenCanvas(width, height).getContext('2d', {willReadFrequently: true});
    pen.drawImage(el, 0, 0, width, height);
    return String(new Int32Array(pen.getImageData(0, 0, width, height).data.buffer).reduce((sum, n) => Math.imul(sum ^ sum >>> 15, 16777619) ^ n, 1));
  } catch {
    return 'unreadable'; // it is empty or broken
  }
}

const SHAPE = ['d', 'points', 'x', 'y', 'cx', 'cy', 'r', 'x1', 'y1', 'x2', 'y2', 'width', 'height', 'transform'];
function look(el) {
  const computed = style(el), shape = el.ownerSVGElement ? SHAPE.map(name => el.getAttribute(name)) : [];
  return [computed.color, computed.backgroundColor, computed.fill, computed.fontSize, ...shape,
    ...['left', 'top', 'width', 'height', 'transform', 'order'].map(name => el.style?.[name])].join().replace(/url\(.*?\)/g, '');
}

// content lists what a person can see. An id, a nonce or a hidden field is not in it.
api.content = () => {
  const items = [];
  const add = (place, what, value, look = false) => { if (value) items.push({place, what, value: value.toWellFormed(), look}); };
  const read = (el, place, animated) => {
    const name = `<${el.localName}>`, visible = shown(el);
    animated ||= moving.has(el);
    const nodes = el.contentDocument ? [el.contentDocument.documentElement] :
      el.assignedNodes?.().length ? el.assignedNodes() : [...(rootOf(el) ?? el).childNodes];
    if (visible || style(el).display === 'contents') {
      const folded = el.matches('details:not([open]), textarea');
      add(place + 't', `the text of ${name}`, folded ? '' : nodes.filter(n => n.nodeType === 3).map(n => n.data).join('').trim().replace(/\s+/g, ' '));
      if (el.matches('input, textarea, select, progress, meter')) {
        add(place + 'v', `the value of ${name}`, String(el.matches('[type=checkbox], [type=radio]') ? el.checked : el.selectedOptions?.[0]?.text ?? el.value));
      }
      if (el.matches('canvas, img')) add(place + 'p', `the picture in ${name}`, pixels(el), true);
      if (!animated) add(place + 's', `the colour, size or position of ${name}`, look(el), true);
    }
    nodes.filter(n => n?.nodeType === 1 && style(n).display !== 'none').forEach((child, i) => read(child, `${place}${i}.`, animated));
  };
  const roots = new Set(elements().map(el => el.getRootNode()));
  const moving = new Set([...roots].flatMap(root => root.getAnimations()).map(a => a.effect?.target));
  add('title', 'the title', document.title);
  if (document.documentElement) read(document.documentElement, '', false);
  return items;
};
