"use strict";

const { files, texts, tasks, findings } = JSON.parse(document.getElementById("data").textContent);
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
    "button.premise",
    { click: jump },
    h("span.caption", null, `${index + 1}. ${hole.kind}`, hole.function && ` in ${hole.function}`, ` · line ${hole.line}`),
    answers.checked && h("code", null, texts[hole.reference]),
  );
}

function show(parameters) {
  const task = tasks.find((each) => each.id === (parameters.get("task") ?? tasks[0].id));
  markCurrent(task && address({ task: task.id }));
  fill(code, task?.files.map(fileOf));
  if (!task) return showMissing(`task ${parameters.get("task")}`);
  code.querySelectorAll(".line").forEach(hangIndent);
  fill(
    document.getElementById("detail"),
    h("h2", null, task.id),
    facts({ dimension: task.dimension, bucket: task.bucket, ...task.facts }),
    (findings[task.id] ?? []).map((finding) => h("div.finding", null, findingOf(finding))),
    h("h3", null, plural(task.holes.length, "hole")),
    task.holes.map(holeOf),
  );
  reveal(code.querySelector(".hole"));
}

fill(
  document.getElementById("list"),
  [...Map.groupBy(tasks, (task) => [task.function, task.dimension].filter(Boolean).join(" · "))].map(([title, own]) => [
    h("h2", null, title),
    own
      .sort((a, b) => a.bucket.localeCompare(b.bucket, "en", { numeric: true }) || a.holes.length - b.holes.length)
      .map((task) =>
        h(
          "a",
          { href: address({ task: task.id }), title: task.id },
          h("span", null, task.bucket, task.dimension === "ratio" && "%", h("small", null, plural(task.holes.length, "hole"))),
          task.facts.difficulty && badge(task.facts.difficulty),
        ),
      ),
  ]),
);
answers.addEventListener("change", () => dispatchEvent(new Event("hashchange")));
route(show);
