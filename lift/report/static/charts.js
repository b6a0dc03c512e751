"use strict";

for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const { color, fontFamily } = getComputedStyle(figure);
  layout.font = { color, family: fontFamily, size: 12 };
  Plotly.newPlot(figure.querySelector(".chart"), data, layout, { displayModeBar: false, responsive: true });
}
