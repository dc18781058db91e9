// Building and updating the page. A string only ever becomes a text node or an attribute, never markup.

const SVG_TAGS = new Set(["svg", "path", "rect", "line", "title"]);
const drawers = new WeakMap();
const nearScreen = new IntersectionObserver((seen) => seen.forEach(fill), { rootMargin: "2000px" });

export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of rest.flat(Infinity)) if (isPresent(child)) element.append(child);
  return element;
}

// Fills an element once it is near the screen. It is then left as it is for as long as its key is the same.
export function lazily(key, element, draw) {
  element.dataset.key = key;
  drawers.set(element, draw);
  return element;
}

export function watchLazyElements(parent) {
  nearScreen.disconnect();
  for (const element of parent.querySelectorAll(":empty")) if (drawers.has(element)) nearScreen.observe(element);
}

function fill({ isIntersecting, target }) {
  if (isIntersecting && !target.hasChildNodes()) target.append(...drawers.get(target)().flat(Infinity));
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

// Nodes that stay are kept, and with them the focus, the scroll position, a selection and what was unfolded.
export function patch(parent, wanted) {
  const spare = new Map();
  for (const node of parent.childNodes) {
    if (!spare.has(identity(node))) spare.set(identity(node), []);
    spare.get(identity(node)).push(node);
  }
  const focused = document.activeElement;
  const nodes = wanted.map((node) => update(spare.get(identity(node))?.shift(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

function identity(node) {
  return `${node.nodeName} ${node.getAttribute?.("data-key") ?? node.getAttribute?.("class") ?? ""}`;
}

function update(old, fresh) {
  if (!old) return fresh;
  if (drawers.has(old)) return old;
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const { value } = fresh;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    if (name !== "open" && old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  patch(old, [...fresh.childNodes]);
  if (old.matches("select, input:not(:focus)") && old.value !== value) old.value = value;
  return old;
}
