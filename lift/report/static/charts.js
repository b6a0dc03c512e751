"use strict";

for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const draw = () => {
    const style = getComputedStyle(figure);
    const font = { color: style.color, family: style.fontFamily, size: 12 };
    const colorway = style.getPropertyValue("--series").trim().split(/\s+/);
    const options = { displayModeBar: false, responsive: true };
    Plotly.newPlot(figure.querySelector(".chart"), data, { ...structuredClone(layout), font, colorway }, options);
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}
