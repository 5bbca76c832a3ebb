// These functions find and build elements. Strings always become text nodes, never markup.

/* exported ARROWS, byId, clipped, context2d, described, html, oncePerFrame, pointerIn, show, svg,
   withWholeFlags */

/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} T @param {string} id @param {new () => T} kind @returns {T} */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Node | string)[]} children */
function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Shows only what lies within a rectangle of SVG. @param {Attributes} frame @param {Node[]} children */
function clipped({ x, y, width, height }, ...children) {
  return svg("svg", { x, y, width, height, viewBox: `${x} ${y} ${width} ${height}` }, ...children);
}

/**
 * An element whose text is empty is hidden by the style sheet.
 * @param {string} id
 * @param {(Node | string)[]} children
 */
function show(id, ...children) {
  byId(id, Element).replaceChildren(...children.filter((child) => child !== ""));
}

/** Lets a line break after a separator in a long name or list, but not inside a number. @param {Node | string} value */
function breakable(value) {
  if (typeof value !== "string") return [value];
  const parts = value.split(/(?<=[_,;/])(?=\D)/);
  return parts.flatMap((part, index) => (index ? [html("wbr"), part] : [part]));
}

/** Keeps a line from breaking inside a flag such as --size. @param {string} text */
function withWholeFlags(text) {
  const parts = text.split(/(--[a-z-]+)/);
  return parts.map((part, index) => (index % 2 ? html("span", { class: "flag" }, part) : part));
}

/** Builds a row of a description list. @param {string} term @param {Node | string} value */
function described(term, value) {
  return html("div", {}, html("dt", {}, term), html("dd", {}, ...breakable(value)));
}

/** Returns a function that asks for `draw` in the next frame, once however often it is called. @param {() => void} draw */
function oncePerFrame(draw) {
  let request = 0;
  return () => {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(draw);
  };
}

/** @param {HTMLCanvasElement} canvas */
function context2d(canvas) {
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  return /** @type {CanvasRenderingContext2D} */ (pen);
}

/**
 * Returns a pointer's position in CSS pixels from an element's top left.
 * @param {MouseEvent} event
 * @param {Element} element
 * @returns {Point}
 */
function pointerIn(event, element) {
  const { left, top } = element.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** @typedef {[number, number]} Point */

/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
