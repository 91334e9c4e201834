// Making elements. Text only ever becomes a text node, so a user's source is never markup.

/** @param {string} selector */
const find = selector => document.querySelector(selector);

/**
 * @param {string} tag  with its classes, such as 'span.badge'
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function make(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string|number>} attributes
 */
function makeSvg(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Scrolls `box`, and never the page, to show as much of `first` to `last` as fits.
 * @param {Element} box
 * @param {Element} first
 * @param {Element} [last]
 */
function reveal(box, first, last = first) {
  const margin = 24;
  const view = box.getBoundingClientRect();
  const above = first.getBoundingClientRect().top - view.top - margin;
  const below = last.getBoundingClientRect().bottom - view.bottom + margin;
  if (above < 0 || below > 0) box.scrollTop += Math.min(above, Math.max(below, 0));
}

/**
 * Lets the up and down arrows, Home and End move the focus among the controls in `box`.
 * @param {Element} box
 */
function moveByArrows(box) {
  box.addEventListener('keydown', event => {
    const controls = [...box.querySelectorAll('button:not([hidden])')];
    const at = controls.indexOf(document.activeElement);
    const to = {ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: controls.length - 1}[event.key];
    if (!controls[to]) return;
    event.preventDefault();
    controls[to].focus();
  });
}
