"use strict";

const PAGE = 200;
const GRADED = ["easy", "medium", "hard", "error", "warning", "note", "front", "middle", "end"];
const collator = new Intl.Collator("en", { numeric: true });
const valueOf = (cell) => (cell?.href ? cell.text : cell);

function compare(a, b) {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return GRADED.indexOf(a) - GRADED.indexOf(b) || collator.compare(a ?? "", b ?? "");
}

function cellOf(cell, { style, title }) {
  const value = valueOf(cell);
  let shown = typeof value === "number" ? value.toLocaleString("en") : value;
  if (style === "badge" && value != null) shown = badge(value);
  if (style === "details" && value) {
    const [first, ...rest] = value.split("\n");
    shown = rest.length ? h("details", null, h("summary", null, first), h("pre", null, rest.join("\n"))) : first;
  }
  return h(`td.${style}`, { "data-label": title }, cell?.href ? h("a", { href: cell.href }, shown) : shown);
}

/** A table with a search box, a menu for each facet, and columns that sort. The address holds all of that. */
function showTable(section) {
  const { columns, rows } = JSON.parse(section.querySelector("script").textContent);
  const name = section.querySelector("h2")?.textContent;
  const keyOf = (title) => (name ? `${name}.${title}` : title);
  const read = (title) => new URLSearchParams(location.hash.slice(1)).get(keyOf(title)) ?? "";
  const texts = new Map(rows.map((row) => [row, row.map(valueOf).join("\n").toLowerCase()]));
  const body = h("tbody");
  const count = h("output");
  const more = h("button.more", { click: () => draw(body.children.length + 5 * PAGE) }, "Show more");
  const typed = () => choose("search", search.value, read("search") !== "");
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search", input: typed });
  const facets = columns.flatMap(({ facet, title }, index) => {
    if (!facet) return [];
    const values = [...new Set(rows.map((row) => valueOf(row[index])))].filter((value) => value != null);
    const menu = h("select", { "aria-label": title, change: () => choose(title, menu.value) });
    return [{ index, title, menu, values: values.sort(compare).map(String) }];
  });
  const heads = columns.map(({ style, title }, index) =>
    h(`th.${style}`, { scope: "col" }, h("button", { click: () => sort(index) }, title)),
  );

  /** Typing on makes one entry in the history, and not one for each letter. */
  function choose(title, value, replaces = false) {
    const parameters = new URLSearchParams(location.hash.slice(1));
    if (value) parameters.set(keyOf(title), value);
    else parameters.delete(keyOf(title));
    history[replaces ? "replaceState" : "pushState"](null, "", `#${parameters}`);
    draw();
  }

  function sort(index) {
    const was = heads[index].getAttribute("aria-sort");
    const down = was ? was === "ascending" : columns[index].style === "number";
    choose("sort", (down ? "-" : "") + columns[index].title);
  }

  function sorted(found) {
    const down = read("sort").startsWith("-");
    const index = columns.findIndex(({ title }) => title === read("sort").slice(down));
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index]?.setAttribute("aria-sort", down ? "descending" : "ascending");
    return index < 0 ? found : found.sort((a, b) => (down ? -1 : 1) * compare(valueOf(a[index]), valueOf(b[index])));
  }

  /** A menu counts the rows that all the other filters let through. */
  function drawMenu({ index, title, menu, values }, others) {
    const counts = Map.groupBy(others, (row) => String(valueOf(row[index])));
    const offered = new Set([...values, read(title)].filter(Boolean));
    const option = (value) => h("option", { value }, `${value} (${counts.get(value)?.length ?? 0})`);
    fill(menu, h("option", { value: "" }, `${title}: all`), [...offered].map(option));
    menu.value = read(title);
  }

  function draw(limit = PAGE) {
    if (search.value !== read("search")) search.value = read("search");
    const wanted = search.value.trim().toLowerCase();
    const searched = rows.filter((row) => texts.get(row).includes(wanted));
    const chosen = facets.map((facet) => [facet, read(facet.title)]).filter(([, value]) => value);
    const passing = (skipped) =>
      searched.filter((row) => chosen.every(([each, value]) => each === skipped || String(valueOf(row[each.index])) === value));
    for (const facet of facets) drawMenu(facet, passing(facet));
    const found = sorted(passing());
    fill(body, found.slice(0, limit).map((row) => h("tr", null, row.map((cell, at) => cellOf(cell, columns[at])))));
    count.textContent = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.hidden = found.length <= limit;
  }

  const table = h("table", null, h("thead", null, h("tr", null, heads)), body);
  const filters = h("div.filters", null, search, facets.map(({ menu }) => menu), count);
  for (const control of filters.querySelectorAll("input, select")) control.autocomplete = "off";
  section.append(filters, h("div.scroller", null, table), more);
  route(() => draw());
}

document.querySelectorAll("section.table").forEach(showTable);
