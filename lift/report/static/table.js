"use strict";

const PAGE = 200;
const collator = new Intl.Collator("en", { numeric: true });
const valueOf = (cell) => (cell?.href ? cell.text : cell);

function compare(a, b) {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return collator.compare(a ?? "", b ?? "");
}

function cellOf(cell, { style }) {
  const value = valueOf(cell);
  let shown = typeof value === "number" ? value.toLocaleString("en") : value;
  if (style === "badge" && value != null) shown = badge(value);
  if (style === "details" && value) {
    const [first, ...rest] = value.split("\n");
    shown = rest.length ? h("details", null, h("summary", null, first), h("pre", null, rest.join("\n"))) : first;
  }
  return h(`td.${style}`, null, cell?.href ? h("a", { href: cell.href }, shown) : shown);
}

/** A table with a search box, a menu for each facet, and columns that sort. */
function showTable(section) {
  const { columns, rows } = JSON.parse(section.querySelector("script").textContent);
  const texts = new Map(rows.map((row) => [row, row.map(valueOf).join("\n").toLowerCase()]));
  const body = h("tbody");
  const count = h("output");
  const more = h("button.more", { click: () => draw(body.children.length + 5 * PAGE) }, "Show more");
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search", input: () => draw() });
  const menus = columns.map((column, index) => {
    if (!column.facet) return null;
    const counts = new Map();
    for (const row of rows) counts.set(valueOf(row[index]), (counts.get(valueOf(row[index])) ?? 0) + 1);
    const values = [...counts.keys()].filter((value) => value != null).sort(compare);
    return h(
      "select",
      { "aria-label": column.title, change: () => draw() },
      h("option", { value: "" }, `${column.title}: all`),
      values.map((value) => h("option", { value }, `${value} (${counts.get(value)})`)),
    );
  });
  const heads = columns.map((column, index) =>
    h(`th.${column.style}`, { scope: "col" }, h("button", { click: () => sort(index) }, column.title)),
  );

  function sort(index) {
    const was = heads[index].getAttribute("aria-sort");
    const down = was ? was === "ascending" : columns[index].style === "number";
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index].setAttribute("aria-sort", down ? "descending" : "ascending");
    rows.sort((a, b) => (down ? -1 : 1) * compare(valueOf(a[index]), valueOf(b[index])));
    draw();
  }

  function draw(limit = PAGE) {
    const wanted = search.value.trim().toLowerCase();
    const chosen = (row) => menus.every((menu, at) => !menu?.value || String(valueOf(row[at])) === menu.value);
    const found = rows.filter((row) => texts.get(row).includes(wanted) && chosen(row));
    fill(body, found.slice(0, limit).map((row) => h("tr", null, row.map((cell, at) => cellOf(cell, columns[at])))));
    count.textContent = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.hidden = found.length <= limit;
  }

  const table = h("table", null, h("thead", null, h("tr", null, heads)), body);
  section.append(h("div.filters", null, search, menus, count), h("div.scroller", null, table), more);
  draw();
}

document.querySelectorAll("section.table").forEach(showTable);
