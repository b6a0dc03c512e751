"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const steps = new Map(data.steps.map((step) => [String(step.step), step]));
const obligations = new Map(data.obligations.map((goal) => [String(goal.obligation), goal]));
const linesOf = new Map(
  [...document.querySelectorAll(".file")].map((file) => [file.dataset.path, [...file.querySelectorAll(".line")]]),
);
const detail = document.getElementById("detail");
const words = (name) => (name ?? "").replaceAll("_", " ");

// Steps have places in the lifted file. Obligations and premises have them in the original.
const movedLine = (file, line) => data.moved[file]?.[line];
const linesAt = (file, first, last) => (first ? (linesOf.get(file) ?? []).slice(first - 1, last ?? first) : []);
const stepLines = (step) => linesAt(step.file, step.line, step.end_line);
const sourceLines = ({ file, line, end_line }) => linesAt(file, movedLine(file, line), movedLine(file, end_line));
const exitLines = (goal) => sourceLines({ file: goal.file, line: goal.exit_line });
const stepOf = (id) => (id == null ? undefined : steps.get(String(id)));
const chainOf = (goal) => (goal.steps ?? []).map(stepOf).filter(Boolean);
const stepLink = (step, goal) => address({ step: step.step, ...(goal && { obligation: goal.obligation }) });
const goalLink = (goal) => address({ obligation: goal.obligation });
const at = (lines) => (lines.length ? ` · line ${lines[0].dataset.number}` : "");

const parts = new Map(data.steps.map((step) => [step, []]));
for (const step of data.steps) parts.get(stepOf(step.parent))?.push(step);

/** The source text of an obligation. */
function clauseOf(goal) {
  const texts = sourceLines(goal).map((line) => [...line.textContent]);
  if (!texts.length || sourceLines(goal).some((line) => line.classList.contains("ours"))) return goal.message ?? "";
  texts.push(texts.pop().slice(0, goal.end_column ? goal.end_column - 1 : undefined));
  texts[0] = texts[0].slice((goal.column ?? 1) - 1);
  return texts.map((text) => text.join("").trim()).join(" ");
}

function mark(lines, name) {
  for (const line of lines) line.classList.add(name);
}

/** An entry of the right pane, which outlines its source lines while the pointer is on it. */
function entry(classes, { href, lines, text, caption }) {
  const point = (on) => () => lines.forEach((line) => line.classList.toggle("pointed", on));
  const events = { mouseenter: point(true), mouseleave: point(false), click: () => reveal(lines[0]) };
  const body = [h("pre", null, text), h("div.caption", null, caption, at(lines))];
  return h(`${href ? "a" : "div"}.${classes}`, { href, ...events }, body);
}

const aboutPremise = (premise) => ({ lines: sourceLines(premise), text: premise.text, caption: words(premise.kind) });
const aboutStep = (step, goal) => ({
  href: stepLink(step, goal),
  lines: stepLines(step),
  text: (step.text ?? "").split("\n")[0].trim(),
  caption: step.reason ?? words(step.kind),
});
const aboutGoal = (goal) => ({
  href: goalLink(goal),
  lines: sourceLines(goal),
  text: clauseOf(goal),
  caption: words(goal.kind),
});

/** Each step comes after its premises and after the steps inside it; the obligation comes last. */
function graphOf(goal, selected) {
  const nodes = [];
  const rows = new Map();
  const add = (kind, about, from, isSelected) => {
    const element = entry(isSelected ? "node.selected" : "node", about);
    return nodes.push({ kind, element, from: [...new Set(from.filter((row) => row != null))] }) - 1;
  };
  const premiseRow = (premise) => {
    if (stepOf(premise.step)) return stepRow(stepOf(premise.step));
    const key = JSON.stringify([premise.text, premise.file, premise.line]);
    if (!rows.has(key)) rows.set(key, add("given", aboutPremise(premise), []));
    return rows.get(key);
  };
  const stepRow = (step) => {
    if (!rows.has(step)) {
      rows.set(step, null);
      const from = [...parts.get(step).map(stepRow), ...(step.premises ?? []).map(premiseRow)];
      rows.set(step, add("step", aboutStep(step, goal), from, step === selected));
    }
    return rows.get(step);
  };
  const chain = chainOf(goal).map(stepRow);
  const given = (goal.uses ?? []).map(premiseRow);
  const used = new Set(nodes.flatMap((node) => node.from));
  add("goal", aboutGoal(goal), [...chain, ...given].filter((row) => !used.has(row)), !selected);
  return chainGraph(nodes);
}

function markChain(goal) {
  for (const step of chainOf(goal)) mark(stepLines(step), "in-chain");
  mark([...sourceLines(goal), ...exitLines(goal)], "is-goal");
}

function showObligation(goal) {
  const chain = chainOf(goal);
  const premises = [...(goal.uses ?? []), ...chain.flatMap((step) => step.premises ?? [])];
  markChain(goal);
  for (const premise of premises) if (!stepOf(premise.step)) mark(sourceLines(premise), "is-premise");
  fill(
    detail,
    h("h2", null, words(goal.kind), " ", goal.leap && badge("failed", "leap")),
    h("pre.claim", null, clauseOf(goal)),
    facts({
      function: goal.function,
      "checked at": exitLines(goal).map((line) => `line ${line.dataset.number}`),
      "Z3's proof": goal.proof_size ? plural(goal.proof_size, "node") : words(goal.outcome),
      certificate: goal.certificate,
      "no steps, as": words(goal.why_none),
    }),
    h("h3", null, "Why it holds"),
    graphOf(goal),
  );
  reveal(chain.flatMap(stepLines)[0] ?? sourceLines(goal)[0]);
}

function showStep(step, goal) {
  const premises = (step.premises ?? []).map((premise) =>
    stepOf(premise.step) ? aboutStep(stepOf(premise.step), goal) : aboutPremise(premise),
  );
  const nodes = step.proof_nodes ?? [];
  const others = data.obligations.filter((other) => other !== goal && chainOf(other).includes(step));
  if (goal) markChain(goal);
  for (const premise of premises) mark(premise.lines, "is-premise");
  mark(stepLines(step), "selected");
  fill(
    detail,
    h("h2", null, step.reason ?? words(step.kind)),
    h("pre.claim", null, step.text),
    facts({ kind: words(step.kind), fact: step.fact, certificate: step.certificate, status: words(step.status) }),
    premises.length > 0 && h("h3", null, "Premises"),
    premises.map((about) => entry(about.href ? "premise.step" : "premise", about)),
    nodes.length > 0 && [
      h("h3", null, "In Z3's proof"),
      h(
        "details.nodes",
        { open: nodes.join("").length < 400 ? "" : null },
        h("summary", null, plural(nodes.length, "proof node")),
        nodes.map((node) => h("pre", null, node)),
      ),
    ],
    goal && [h("h3", null, "Its chain"), graphOf(goal, step)],
    others.length > 0 && h("h3", null, "Also needed by"),
    others.map((other) => entry("premise.goal", aboutGoal(other))),
  );
  reveal(stepLines(step)[0]);
}

/** A line of the author's: what Verus must prove there, and which proofs rest on it. */
function showLine(line) {
  const { proved, supports } = roles.get(line) ?? { proved: [], supports: [] };
  const goals = (title, found) =>
    found.length > 0 && [h("h3", null, title), found.map((goal) => entry("premise.goal", aboutGoal(goal)))];
  mark([line], "selected");
  fill(
    detail,
    h("h2", null, `Line ${line.dataset.number}`),
    h("pre.claim", null, line.textContent.trim()),
    goals("Proved here", proved),
    goals("A premise of", supports),
  );
  reveal(line);
}

function show(parameters) {
  const marks = ["in-chain", "is-goal", "is-premise", "selected", "pointed"];
  for (const line of document.querySelectorAll(".line")) line.classList.remove(...marks);
  const step = steps.get(parameters.get("step"));
  const file = linesOf.has(parameters.get("file")) ? parameters.get("file") : linesOf.keys().next().value;
  const [line] = linesAt(file, Number(parameters.get("line")));
  current = obligations.get(parameters.get("obligation")) ?? obligations.get(String(step?.obligation));
  if (!current && !step && !line) {
    current = data.obligations.reduce((a, b) => (chainOf(b).length > chainOf(a).length ? b : a), data.obligations[0]);
  }
  markCurrent(current && goalLink(current));
  detail.scrollTop = 0;
  if (step) showStep(step, current);
  else if (line) showLine(line);
  else if (current) showObligation(current);
  else fill(detail, h("p", null, "This program has nothing to prove."));
}

function listObligations() {
  const isNotable = (goal) => chainOf(goal).length > 0 || goal.leap || !goal.proof_size;
  const all = h("input", { type: "checkbox", change: () => draw() });
  const groups = h("div");
  const link = (goal) =>
    h(
      "a",
      { href: goalLink(goal), title: clauseOf(goal) },
      h("span", null, words(goal.kind), h("small", null, clauseOf(goal))),
      goal.leap && badge("failed", "leap"),
      chainOf(goal).length > 0 && badge("good", chainOf(goal).length),
    );
  function draw() {
    const shown = data.obligations.filter((goal) => all.checked || isNotable(goal));
    const names = [...new Set(shown.map((goal) => goal.function))];
    fill(groups, names.map((name) => [h("h2", null, name), shown.filter((goal) => goal.function === name).map(link)]));
    markCurrent(current && goalLink(current));
  }
  all.checked = !data.obligations.some(isNotable);
  const label = h("label", null, all, ` Show all ${plural(data.obligations.length, "obligation")}`);
  fill(document.getElementById("list"), label, groups);
  draw();
}

/** What each line of the source is part of. The innermost step on a line owns it. */
function findRoles() {
  const found = new Map();
  const of = (line) => found.get(line) ?? found.set(line, { proved: [], supports: [] }).get(line);
  const size = (step) => stepLines(step).length;
  for (const step of [...data.steps].sort((a, b) => size(b) - size(a))) {
    for (const line of stepLines(step)) of(line).step = step;
  }
  for (const goal of data.obligations) {
    const premises = [...(goal.uses ?? []), ...chainOf(goal).flatMap((step) => step.premises ?? [])];
    const given = premises.filter((premise) => !stepOf(premise.step));
    for (const line of sourceLines(goal)) of(line).proved.push(goal);
    for (const line of new Set(given.flatMap(sourceLines))) of(line).supports.push(goal);
  }
  return found;
}

let current;
const roles = findRoles();
for (const [line, { step }] of roles) {
  line.classList.add("live");
  line.addEventListener("click", () => {
    if (!getSelection().isCollapsed) return;
    const place = { file: line.parentElement.dataset.path, line: line.dataset.number };
    location.hash = step ? stepLink(step, current && chainOf(current).includes(step) && current) : address(place);
  });
}
document.getElementById("ours").addEventListener("change", (event) => {
  document.body.classList.toggle("without-ours", !event.target.checked);
});
document.querySelectorAll(".line").forEach(hangIndent);
listObligations();
route(show);
