"use strict";

function legend() {
  const meanings = { ours: "written by vcot", chain: "in this chain", premise: "a premise", goal: "selected" };
  const keys = Object.entries(meanings).map(([role, text]) => h("li", { "data-role": role }, text));
  const help = "Select any blue line number, or use the arrows and Enter in the source. j and k move in this list.";
  return h("ul.legend", null, keys, h("li", null, help));
}

/** The list beside a program: its files, their functions and their obligations, with what falls short in each. */
function listObligations() {
  const unplaced = Map.groupBy(
    data.steps.filter((step) => step.status === "unplaced" && step.kind !== "prover"),
    (step) => step.obligation,
  );
  const isNotable = (goal) =>
    chainOf(goal).length > 0 || goal.leap || goal.outcome !== "proved" || goal.certificate === "failed";
  const isEntry = (goal) => kindOf(goal).endsWith("entry");
  const byPlace = (a, b) => (a.exit_line ?? a.line) - (b.exit_line ?? b.line) || isEntry(b) - isEntry(a) || a.line - b.line;
  const all = h("input", { type: "checkbox", change: () => draw() });
  const tree = h("div");
  const link = (goal) =>
    h(
      "a",
      { href: goalLink(goal), title: goal.title },
      h("span", null, kindOf(goal), h("small", null, goal.title)),
      goal.leap && badge("failed", "leap"),
      goal.outcome !== "proved" && badge("warning", goal.outcome),
      chainOf(goal).length > 0 && badge("good", chainOf(goal).length),
    );
  function faults(goals) {
    const leaps = goals.reduce((sum, goal) => sum + (goal.leaps ?? Number(goal.leap ?? 0)), 0);
    const lost = goals.flatMap((goal) => unplaced.get(goal.obligation) ?? []).length;
    const uncounted = data.verified != null ? goals.filter((goal) => goal.leap == null).length : 0;
    return [
      leaps > 0 && badge("failed", plural(leaps, "leap")),
      uncounted > 0 && badge("warning", `${uncounted} not counted`),
      lost > 0 && badge("warning", `${lost} unplaced`),
    ];
  }
  function functionOf([name, goals]) {
    const shown = goals.filter((goal) => all.checked || isNotable(goal)).sort(byPlace);
    const isFaulty = faults(goals).some(Boolean);
    const heading = h("h2", { title: name }, name.replace(/^\w+::/, ""), faults(goals));
    return (shown.length > 0 || isFaulty) && [heading, shown.map(link)];
  }
  function draw() {
    const functions = Map.groupBy(data.obligations, (goal) => goal.function);
    // An obligation may lie in a library's macro, so a function's file is the first of the program's that it has.
    const files = Map.groupBy(functions, ([, goals]) => goals.find((goal) => linesOf.has(goal.file))?.file ?? "elsewhere");
    const fileOf = ([file, own]) =>
      h("details", null, h("summary", null, file, faults(own.flatMap(([, goals]) => goals))), own.map(functionOf));
    const sorted = [...files].sort(([a], [b]) => a.localeCompare(b));
    fill(tree, linesOf.size > 1 ? sorted.map(fileOf) : [...functions].map(functionOf));
    markCurrent(current && goalLink(current));
  }
  all.checked = !data.obligations.some(isNotable);
  const label = h("label", null, all, ` Show all ${plural(data.obligations.length, "obligation")}`);
  fill(document.getElementById("list"), label, tree, legend());
  draw();
}
