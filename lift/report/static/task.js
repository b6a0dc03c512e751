"use strict";

const { files, texts, tasks } = JSON.parse(document.getElementById("data").textContent);
const answers = document.getElementById("answers");
const code = document.getElementById("code");

function sourceLine(file, index, tag) {
  const text = h("code");
  text.innerHTML = file.lines[index]; // Escaped when the report was written.
  return h(tag, { "data-number": index + 1 }, text);
}

/** A file of a task: the reference, with each edit shown as what the task removed or what it left. */
function fileOf([index, edits]) {
  const file = files[index];
  const rows = [];
  let at = 0;
  const copyTo = (end, tag) => {
    for (; at < end; at++) rows.push(sourceLine(file, at, tag));
  };
  for (const [start, end, left] of edits) {
    copyTo(start, "div.line");
    for (const line of texts[left].split("\n").slice(0, -1)) {
      rows.push(h("div.line.hole", { "data-at": start + 1 }, h("code", null, line)));
    }
    if (answers.checked) copyTo(end, "div.line.ours");
    at = end;
  }
  copyTo(file.lines.length, "div.line");
  return h("div.file", { "data-file": index }, files.length > 1 && h("h2", null, file.path), rows);
}

function holeOf(hole, index) {
  const jump = () => {
    const lines = [...code.querySelectorAll(`[data-file="${hole.file}"] .line`)];
    reveal(lines.find((line) => Number(line.dataset.number ?? line.dataset.at) >= hole.line));
  };
  return h(
    "div.premise",
    { click: jump },
    h("div.caption", null, `${index + 1}. ${hole.kind}`, hole.function && ` in ${hole.function}`, ` · line ${hole.line}`),
    answers.checked && h("pre", null, texts[hole.reference]),
  );
}

function show(parameters) {
  const task = tasks.find((each) => each.id === parameters.get("task")) ?? tasks[0];
  markCurrent(address({ task: task.id }));
  fill(code, task.files.map(fileOf));
  code.querySelectorAll(".line").forEach(hangIndent);
  fill(
    document.getElementById("detail"),
    h("h2", null, task.id),
    facts({ dimension: task.dimension, bucket: task.bucket, ...task.facts }),
    h("h3", null, plural(task.holes.length, "hole")),
    task.holes.map(holeOf),
  );
  reveal(code.querySelector(".hole"));
}

fill(
  document.getElementById("list"),
  [...new Set(tasks.map((task) => task.dimension))].map((dimension) => [
    h("h2", null, dimension),
    tasks
      .filter((task) => task.dimension === dimension)
      .sort((a, b) => a.bucket.localeCompare(b.bucket, "en", { numeric: true }) || a.holes.length - b.holes.length)
      .map((task) =>
        h(
          "a",
          { href: address({ task: task.id }), title: task.id },
          h("span", null, task.bucket, dimension === "ratio" && "%", h("small", null, plural(task.holes.length, "hole"))),
          task.facts.difficulty && badge(task.facts.difficulty),
        ),
      ),
  ]),
);
answers.addEventListener("change", () => dispatchEvent(new Event("hashchange")));
route(show);
