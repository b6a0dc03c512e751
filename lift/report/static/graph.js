"use strict";

const SVG = "http://www.w3.org/2000/svg";
const LANE = 14;
const WIDEST = 126;

function shape(name, attributes) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/** The nodes without each edge that a longer path implies. */
function reduced(nodes) {
  const behind = [];
  return nodes.map((node) => {
    const far = new Set(node.from.flatMap((source) => [...behind[source]]));
    behind.push(new Set([...far, ...node.from]));
    return { ...node, from: node.from.filter((source) => !far.has(source)) };
  });
}

/** Give each node a column that stays free from its row to that of the last node that it supports. */
function lanesOf(nodes) {
  const lastUse = nodes.map((_, row) => row);
  nodes.forEach((node, row) => node.from.forEach((source) => (lastUse[source] = row)));
  const busyUntil = [];
  return nodes.map((_, row) => {
    const free = busyUntil.findIndex((until) => until <= row);
    const lane = free < 0 ? busyUntil.length : free;
    busyUntil[lane] = Math.max(lastUse[row], row + 1);
    return lane;
  });
}

/**
 * A chain, drawn like a history of commits: a row for each node, so that formulas keep the full width,
 * and a line from each node to those that it supports. A node is { kind, element, from: earlier rows }.
 */
function chainGraph(given) {
  const nodes = reduced(given);
  const lanes = lanesOf(nodes);
  const count = lanes.reduce((a, b) => Math.max(a, b), 0) + 1;
  const gap = Math.min(LANE, WIDEST / count);
  const picture = shape("svg", { "aria-hidden": true });
  const graph = h("div.graph", null, picture, nodes.map((node) => node.element));
  graph.style.paddingLeft = `${count * gap + 10}px`;

  function draw() {
    const points = nodes.map((node, row) => [8 + lanes[row] * gap, node.element.offsetTop + 14]);
    const isSelected = (row) => nodes[row].element.classList.contains("selected");
    const edges = nodes.flatMap((node, row) =>
      node.from.map((source) => {
        const [[x0, y0], [x1, y1]] = [points[source], points[row]];
        const d = `M${x0} ${y0}V${y1 - 16}Q${x0} ${y1} ${x1} ${y1}`;
        return shape("path", { d, class: isSelected(row) ? "selected" : "" });
      }),
    );
    edges.sort((a, b) => a.classList.length - b.classList.length);
    const dots = nodes.map((node, row) =>
      shape("circle", { cx: points[row][0], cy: points[row][1], r: node.kind === "goal" ? 6 : 4.5, class: node.kind }),
    );
    fill(picture, edges, dots);
  }

  new ResizeObserver(draw).observe(graph);
  return graph;
}
