"use strict";

const { answers, texts } = JSON.parse(document.getElementById("data").textContent);
const levelOf = (answer) => (answer.level == null ? "not graded" : `level ${answer.level}`);

function side(lines, index, classes, marks = []) {
  if (index == null) return h("div.gap");
  const own = marks.filter(([line]) => line === index + 1);
  return h(
    "div",
    null,
    h(`div.line${classes}`, { "data-number": index + 1, "data-mark": own[0]?.[1] }, h("code", null, lines[index])),
    own.map(([, kind, text]) => h("div.mark", { "data-mark": kind }, text)),
  );
}

/** The answer on the left and the reference on the right, with equal lines level. */
function comparison(file, isOnly) {
  const [ours, theirs] = [texts[file.answer], texts[file.reference] ?? []];
  const alone = file.reference == null;
  const rows = [];
  let [left, right] = [0, 0];
  const copy = (leftEnd, rightEnd, differs) => {
    while (left < leftEnd || right < rightEnd) {
      rows.push(side(ours, left < leftEnd ? left++ : null, differs ? ".added.answer" : ".answer", file.marks));
      if (!alone) rows.push(side(theirs, right < rightEnd ? right++ : null, differs ? ".ours" : ""));
    }
  };
  for (const [start, end, from, to] of file.changes) {
    copy(start, from, false);
    copy(end, to, true);
  }
  copy(ours.length, theirs.length, false);
  const heads = [h("h2", null, isOnly ? "Answer" : `Answer: ${file.path}`), !alone && h("h2", null, "Reference")];
  return h(alone ? "div.file" : "div.file.pair", null, heads, rows);
}

function show(parameters) {
  const number = parameters.get("answer") ?? "1";
  const answer = answers[number - 1];
  const [code, detail] = ["code", "detail"].map((id) => document.getElementById(id));
  markCurrent(answer && address({ answer: number }));
  fill(code, answer?.files.map((file) => comparison(file, answer.files.length === 1)));
  if (!answer) return showMissing(`answer ${number}`);
  code.querySelectorAll(".line").forEach(hangIndent);
  fill(
    detail,
    h("h2", null, answer.task_id, " ", badge(levelOf(answer))),
    facts({ model: answer.model, sample: answer.sample, reward: answer.reward, reason: answer.reason }),
    answer.files.some((file) => file.reference == null) && h("p", null, "This folder has no reference for it."),
    answer.feedback && [h("h3", null, "Feedback"), h("pre", null, answer.feedback)],
    answer.missing_steps?.length > 0 && h("h3", null, "Steps that it lacks"),
    answer.missing_steps?.map((step) => h("pre", null, step)),
  );
  reveal(code.querySelector("[data-mark]") ?? code.querySelector(".added, .ours"));
}

const byTask = Map.groupBy(answers.entries(), ([, answer]) => answer.task_id);
fill(
  document.getElementById("list"),
  [...byTask].map(([task, own]) => [
    h("h2", null, task),
    own.map(([index, answer]) =>
      h(
        "a",
        { href: address({ answer: index + 1 }) },
        h("span", null, answer.model, h("small", null, `sample ${answer.sample}`)),
        badge(levelOf(answer)),
      ),
    ),
  ]),
);
route(show);
