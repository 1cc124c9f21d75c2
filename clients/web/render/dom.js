// Writes to the page. Each is skipped when nothing differs, so that a frame in which nothing moved costs no paint.

/**
 * @param {string} selector
 * @param {ParentNode} [parent]
 */
export function find(selector, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof HTMLElement || element instanceof SVGElement)) throw new Error(`no element ${selector}`);
  return element;
}

/**
 * The only way that the daemon's strings get into an element: as text, never as markup.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {Element} element
 * @param {string} text
 * @param {string} locale
 */
export function setLocalizedText(element, text, locale) {
  setText(element, text);
  setAttributes(element, { lang: locale });
}

/**
 * Adds copies of the template's element to `list`, or removes some, until it has `count`. Returns them.
 * @param {Element} list
 * @param {Element} template
 * @param {number} count
 */
export function fillList(list, template, count) {
  const { content } = /** @type {HTMLTemplateElement} */ (template);
  while (list.children.length > count) list.lastElementChild?.remove();
  while (list.children.length < count) list.append(document.importNode(content.children[0], true));
  return list.children;
}

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
  }
}

/**
 * @param {ElementCSSInlineStyle} element
 * @param {Record<string, string>} properties
 */
export function setStyles({ style }, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (style.getPropertyValue(name) !== value) style.setProperty(name, value);
  }
}

/**
 * @param {ParentNode} parent
 * @param {string} tag
 * @param {Record<string, string | number>} [attributes]
 */
export function appendHtml(parent, tag, attributes = {}) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  return parent.appendChild(element);
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} [attributes]
 */
export function appendSvg(parent, tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  return parent.appendChild(element);
}
