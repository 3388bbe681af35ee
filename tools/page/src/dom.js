// Making elements. A string always becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  children.forEach((child) => child && element.append(child));
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Node[]} children
 */
export function svgEl(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, `${value}`));
  element.append(...children);
  return element;
}

/** @param {string} outline A path in a square of 16. */
export function icon(outline) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svgEl("svg", attributes, svgEl("path", { d: outline }));
}

/** @param {Child} face @param {string} label @param {() => void} act */
export function button(face, label, act) {
  const element = el("button", { type: "button", title: label }, face);
  if (typeof face !== "string") element.ariaLabel = label;
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {string} label
 * @param {[value: string | number, text: string][]} options
 * @param {string | number} chosen
 * @param {(value: string) => void} choose
 */
export function menu(label, options, chosen, choose) {
  const element = el("select", { "aria-label": label, title: label });
  element.append(...options.map(([value, text]) => el("option", { value: `${value}` }, text)));
  element.value = `${chosen}`;
  element.addEventListener("change", () => choose(element.value));
  return element;
}

/** A titled part of the page. @param {string} title @param {Child[]} tools @param {Child[]} body */
export function part(title, tools, ...body) {
  const head = el("div", { class: "head" }, el("h2", {}, title), ...tools);
  return el("section", { "aria-label": title }, head, ...body);
}

/** Leaves an element alone if it says so already. @param {Node} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: "" });

/** Shows `text` by a point of the window, or nothing. @param {string} text */
export function tip(text, x = 0, y = 0) {
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.hidden = !text;
  setText(tooltip, text);
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${Math.min(y + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

/** A button that copies some text. @param {string} face @param {string} label @param {() => string} text */
export function copyButton(face, label, text) {
  const element = button(face, label, async () => {
    try {
      await navigator.clipboard.writeText(text());
      element.textContent = "Copied";
      setTimeout(() => (element.textContent = face), 1200);
    } catch {
      prompt("Copy this:", text());
    }
  });
  return element;
}

/** Clears a canvas, to be drawn on in CSS pixels. @param {HTMLCanvasElement} canvas */
export function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  return { pen, width, height };
}

/** Whether any of an element is in the window. @param {Element} element */
export function isInSight(element) {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > 0 && top < innerHeight;
}
