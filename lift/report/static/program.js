"use strict";

const CLAUSES = new Set(["requires", "invariant", "assertion", "assume", "definition"]);
const NAMINGS = new Set(["name", "snapshot"]);
const MOMENTS = { "before loop": "on entry", "end of loop": "after a pass", "loop invariant not": "at an exit" };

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
const premisesOf = (goal) => [goal, ...chainOf(goal)].flatMap((each) => each.premises ?? []);
const stepLink = (step, goal) => address({ step: step.step, ...(goal && { obligation: goal.obligation }) });
const goalLink = (goal) => address({ obligation: goal.obligation });
const lineLink = (line) => address({ file: line.parentElement.dataset.path, line: line.dataset.number });
const at = (lines) => (lines.length ? ` · line ${lines[0].dataset.number}` : "");

const parts = new Map(data.steps.map((step) => [step, []]));
for (const step of data.steps) parts.get(stepOf(step.parent))?.push(step);

// A call rests on its lemma, whose statement the graph shortens to its name.
const lemmaName = (step) => step.text.match(/(\w+)\s*[(<]/)?.[1];
const ofKind = (kind) => data.steps.filter((step) => step.kind === kind);
const lemmas = new Map(ofKind("lemma definition").map((step) => [lemmaName(step), step]));
for (const call of ofKind("lemma")) if (lemmas.has(lemmaName(call))) parts.get(call).push(lemmas.get(lemmaName(call)));

/** Verus checks an invariant twice, and only its message tells the two apart. */
function kindOf(goal) {
  const moment = Object.keys(MOMENTS).find((phrase) => goal.kind === "invariant" && goal.message?.includes(phrase));
  return moment ? `invariant, ${MOMENTS[moment]}` : words(goal.kind);
}

/** A line has one role, and so one colour: the last that it is given. */
function mark(lines, name) {
  for (const line of lines) line.dataset.role = name;
}

/** An entry of the right pane, which outlines its source lines while the pointer is on it. */
function entry(classes, { href, lines, text, caption }) {
  const point = (on) => () => lines.forEach((line) => line.classList.toggle("pointed", on));
  const events = { mouseenter: point(true), mouseleave: point(false), click: () => reveal(lines[0]) };
  const body = [h("pre", null, text), h("div.caption", null, caption, at(lines))];
  return h(`${href ? "a" : "div"}.${classes}`, { href, ...events }, body);
}

const aboutPremise = (premise) => ({
  href: sourceLines(premise).map(lineLink)[0],
  lines: sourceLines(premise),
  text: premise.text,
  caption: words(premise.kind),
});
const aboutStep = (step, goal) => ({
  href: stepLink(step, goal),
  lines: stepLines(step),
  text: step.kind === "lemma definition" ? `proof fn ${lemmaName(step)}` : step.text,
  caption: step.reason ?? words(step.kind),
});
const aboutGoal = (goal) => ({
  href: goalLink(goal),
  lines: sourceLines(goal),
  text: goal.title,
  caption: kindOf(goal),
});

/** Premises that come from the source, one for each line, in the order of the file. */
function fromSource(premises) {
  const byLine = new Map();
  for (const premise of premises.filter((each) => !stepOf(each.step))) {
    const [line] = sourceLines(premise);
    const other = byLine.get(line);
    if (line && (!other || other.text.length < premise.text.length)) byLine.set(line, premise);
  }
  return [...byLine.values()].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
}

/**
 * Each step comes after its premises and after the steps inside it, and the obligation last. To stay
 * small, the graph of a chain leaves out names for terms, and premises that are lines of code.
 */
function graphOf(goal, selected) {
  const nodes = [];
  const rows = new Map();
  const add = (kind, about, from, isSelected) => {
    const element = entry(isSelected ? "node.selected" : "node", about);
    return nodes.push({ kind, element, from: [...new Set(from.filter((row) => row != null))] }) - 1;
  };
  const givenRow = (premise) => {
    const [line] = sourceLines(premise);
    if (!rows.has(line)) rows.set(line, add("given", aboutPremise(premise), []));
    return rows.get(line);
  };
  const premiseRows = ({ premises = [] }) => [
    ...premises.map((premise) => stepOf(premise.step)).filter(Boolean).map(stepRow),
    ...fromSource(premises.filter((each) => CLAUSES.has(each.kind) || !chainOf(goal).length)).map(givenRow),
  ];
  const stepRow = (step) => {
    if (!rows.has(step)) {
      rows.set(step, null);
      const from = [...parts.get(step).map(stepRow), ...premiseRows(step)];
      if (!NAMINGS.has(step.kind)) rows.set(step, add("step", aboutStep(step, goal), from, step === selected));
    }
    return rows.get(step);
  };
  const chain = chainOf(goal).map(stepRow);
  const cited = premiseRows(goal);
  const used = new Set(nodes.flatMap((node) => node.from));
  add("goal", aboutGoal(goal), [...chain.filter((row) => !used.has(row)), ...cited], !selected);
  return chainGraph(nodes);
}

function markChain(goal) {
  for (const step of chainOf(goal)) mark(stepLines(step), "chain");
  mark([...sourceLines(goal), ...exitLines(goal)], "goal");
}

function showObligation(goal) {
  const chain = chainOf(goal);
  const given = fromSource(premisesOf(goal));
  const code = chain.length ? given.filter((premise) => !CLAUSES.has(premise.kind)) : [];
  const trusted = data.trust.filter((row) => row.file === goal.file && row.function === goal.owner);
  const withoutProof = goal.outcome === "proved" ? "not needed" : words(goal.outcome);
  mark(given.flatMap(sourceLines), "premise");
  markChain(goal);
  fill(
    detail,
    h("h2", null, kindOf(goal), " ", goal.leap && badge("failed", "leap")),
    h("pre.claim", null, goal.title),
    facts({
      function: goal.function,
      "checked at": exitLines(goal).map((line) => `line ${line.dataset.number}`),
      "Z3's proof": goal.proof_size ? plural(goal.proof_size, "node") : withoutProof,
      checker: goal.certificate,
      "no steps": goal.why_none,
      gap: goal.gap,
    }),
    h("h3", null, "Why it holds"),
    graphOf(goal),
    code.length > 0 && h("h3", null, "Code that it rests on"),
    code.map((premise) => entry("premise", aboutPremise(premise))),
    trusted.length > 0 && h("h3", null, "What this function's proof trusts"),
    trusted.map(({ kind, item, through }) =>
      entry("premise.trust", { lines: [], text: item, caption: [words(kind), ...through].join(", through ") }),
    ),
  );
  reveal(chain.flatMap(stepLines)[0] ?? sourceLines(goal)[0]);
}

function showStep(step, goal) {
  const all = step.premises ?? [];
  const placeless = all.filter((premise) => !stepOf(premise.step) && !sourceLines(premise).length);
  const premises = [
    ...all.filter((premise) => stepOf(premise.step)).map((premise) => ({ ...aboutStep(stepOf(premise.step), goal), isStep: true })),
    ...[...fromSource(all), ...placeless.filter((premise) => premise.text !== step.reason)].map(aboutPremise),
  ];
  const nodes = step.proof_nodes ?? [];
  const others = data.obligations.filter((other) => other !== goal && chainOf(other).includes(step));
  if (goal) markChain(goal);
  for (const premise of premises) mark(premise.isStep ? premise.lines.slice(0, 1) : premise.lines, "premise");
  mark(stepLines(step), "selected");
  fill(
    detail,
    h("h2", null, step.reason ?? words(step.kind)),
    h("pre.claim", null, step.text),
    facts({ kind: words(step.kind), fact: step.fact, checker: step.certificate, status: step.line ? null : step.status }),
    premises.length > 0 && h("h3", null, "Premises"),
    premises.map((about) => entry(about.isStep ? "premise.step" : "premise", about)),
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

function showFinding(finding) {
  const lines = linesAt(finding.file, finding.line);
  mark(lines, "selected");
  fill(detail, findingOf(finding));
  reveal(lines[0]);
}

function show(parameters) {
  for (const line of document.querySelectorAll(".line[data-role]")) delete line.dataset.role;
  for (const line of document.querySelectorAll(".pointed")) line.classList.remove("pointed");
  const step = steps.get(parameters.get("step"));
  const finding = data.findings[parameters.get("finding") - 1];
  const file = parameters.get("file") ?? linesOf.keys().next().value;
  const [line] = linesAt(file, Number(parameters.get("line")));
  current = obligations.get(parameters.get("obligation")) ?? obligations.get(String(step?.obligation));
  const named = { step, finding, file: linesOf.get(file), line, obligation: obligations.get(parameters.get("obligation")) };
  const missing = [...parameters].find(([key]) => !named[key]);
  if (missing) current = undefined;
  else if (!current && !step && !line && !finding) {
    current = data.obligations.reduce((a, b) => (chainOf(b).length > chainOf(a).length ? b : a), data.obligations[0]);
  }
  markCurrent(current && goalLink(current));
  detail.scrollTop = 0;
  if (missing) showMissing(missing.join(" "));
  else if (step) showStep(step, current);
  else if (finding) showFinding(finding);
  else if (line) showLine(line);
  else if (current) showObligation(current);
  else fill(detail, h("p", null, "This program has nothing to prove."));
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
    for (const line of sourceLines(goal)) of(line).proved.push(goal);
    for (const line of fromSource(premisesOf(goal)).flatMap(sourceLines)) of(line).supports.push(goal);
  }
  return found;
}

let current;
const roles = findRoles();
for (const [line, { step }] of roles) {
  line.classList.add("live");
  line.tabIndex = -1;
  line.setAttribute("role", "link");
  const select = () => {
    location.hash = step ? stepLink(step, current && chainOf(current).includes(step) && current) : lineLink(line);
  };
  line.addEventListener("click", () => getSelection().isCollapsed && select());
  line.addEventListener("keydown", (event) => event.key === "Enter" && select());
}
// The source is one stop for Tab. Inside it, the arrows go from one line that can be selected to the next.
document.getElementById("code").addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move) return;
  const lines = [...document.querySelectorAll(".line.live")].filter((line) => line.checkVisibility());
  const from = lines.indexOf(event.target);
  (from < 0 ? (lines.find((line) => line.dataset.role) ?? lines[0]) : lines[from + move])?.focus();
  event.preventDefault();
});
document.getElementById("ours").addEventListener("change", (event) => {
  document.body.classList.toggle("without-ours", !event.target.checked);
});
document.querySelectorAll(".line").forEach(hangIndent);
listObligations();
route(show);
