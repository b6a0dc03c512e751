"use strict";

/** An element. Children that are strings become text, never markup; null and false are left out. */
function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const badge = (value, text = value) => h("span.badge", { "data-value": value }, text);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const address = (parameters) => `#${new URLSearchParams(parameters)}`;

/** Call `show` with the address's parameters, now and whenever they change, so that Back works. */
function route(show) {
  const run = () => {
    const focused = document.activeElement;
    show(new URLSearchParams(location.hash.slice(1)));
    if (focused && !focused.isConnected) document.getElementById("detail")?.focus({ preventScroll: true });
  };
  addEventListener("hashchange", run);
  run();
}

/** Where j and k go on from. It stays while something is selected that the list does not have. */
let lastEntry;

/** Mark the entry of the list that leads to `href`. */
function markCurrent(href) {
  for (const entry of document.querySelectorAll("#list a")) {
    const current = entry.getAttribute("href") === href;
    entry.setAttribute("aria-current", current);
    if (!current) continue;
    lastEntry = href;
    entry.closest("details")?.setAttribute("open", "");
    entry.scrollIntoView({ block: "nearest" });
  }
}

/** Bring a line into view, unless it is there already. */
function reveal(line) {
  if (!line) return;
  const pane = document.getElementById("code");
  const [box, frame] = [line.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (box.top < frame.top + 40 || box.bottom > frame.bottom - 40) {
    pane.scrollTop += box.top - frame.top - frame.height / 2;
  }
}

/** Have a long line wrap under its own indentation. */
function hangIndent(line) {
  const margin = line.textContent.match(/^[ \t]*/)[0];
  line.style.setProperty("--indent", Math.min(margin.replaceAll("\t", "    ").length, 32));
}

function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value != null && String(value) !== "");
  const shown = (value) => (Array.isArray(value) ? value.join(", ") : value);
  return h("dl", null, known.map(([name, value]) => [h("dt", null, name), h("dd", null, shown(value))]));
}

/** Say that the address names nothing, and do not show something else in its place. */
function showMissing(what) {
  const advice = "The link may be from another run. Choose from the list.";
  fill(document.getElementById("detail"), h("h2", { role: "alert" }, `This page has no ${what}`), h("p", null, advice));
}

function findingOf({ severity, check, message, text }) {
  return [h("h2", null, badge(severity), " ", check), h("p", null, message), h("pre", null, text)];
}

addEventListener("keydown", (event) => {
  const move = { j: 1, k: -1 }[event.key];
  if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
  const entries = [...document.querySelectorAll("#list a")];
  const from = entries.findIndex((entry) => entry.getAttribute("href") === lastEntry);
  const onward = move > 0 ? entries.slice(from + 1) : entries.slice(0, Math.max(from, 0)).reverse();
  const next = onward.find((entry) => entry.checkVisibility());
  if (!next) return;
  lastEntry = next.getAttribute("href");
  next.focus();
  next.click();
});
