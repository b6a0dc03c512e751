"""Evidence that a user can check: a small `proof fn` about a contract, in the source's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lift.audit.case import Case
from lift.audit.contracts import Contract
from lift.audit.findings import Demonstration, Finding
from lift.checking.verify import verify
from lift.tasks.model import splice
from lift.tasks.scope import crate_of, module_of
from lift.tasks.stubs import Edit, outermost, stubbing
from lift.verus.narrowing import only_modules
from lift.verus.source import Function, Source, tokenize, walk
from lift.verus.source.tokens import at, parameters_in, skip_attributes

_MUTABLE = re.compile(r"&\s*('\w+\s+)?mut\s+")


def lemma(
    contract: Contract,
    prefix: str,
    before: Iterable[str],
    after: Iterable[str],
    ensures: Iterable[str],
    *,
    shows: Iterable[str] = (),
    body: Iterable[str] = (),
    types: Mapping[str, str] | None = None,
) -> Demonstration | None:
    """A lemma over the function's arguments and result. It requires `before` and `after`.

    `before` and `shows`, which it ensures too, are read as preconditions, and the rest as postconditions.
    A `&mut` argument `v` becomes two, `old_v` and `new_v`. There is no lemma for a trait's method, since
    none can stand beside it. `types` take the place of the function's own type parameters.
    """
    before, after, ensures, shows = list(before), list(after), list(ensures), list(shows)
    source, function = contract.written or (None, None)
    if not source or not function or not all([*before, *after, *ensures, *shows]):
        return None
    if function.owner and (function.owner.trait or (types and function.owner.generics)):
        return None
    changed = {argument.text for argument in contract.changed}
    requires = [_unmutated(text, changed, "old_") for text in before]
    requires += [_unmutated(text, changed, "new_") for text in after]
    parameters = parameters_of(source, function, changed)
    if contract.result and function.return_name and function.return_type:
        parameters.append(f"{function.return_name}: {source[function.return_type]}")
    claims = [_unmutated(text, changed, "old_") for text in shows]
    claims += [_unmutated(text, changed, "new_") for text in ensures]
    statements = [_unmutated(text, changed, "old_") for text in body]
    if not types:
        return beside(source, function, prefix, parameters, requires, claims, statements)
    plain = replace(function, generics=None, where=None)
    found = beside(source, plain, prefix, parameters, requires, claims, statements)
    names = (node for node in walk(tokenize(found.text)[0]) if node.text in types)
    return replace(
        found, text=splice(found.text, ((node.start, node.end, types[node.text]) for node in names))
    )


def beside(
    source: Source,
    function: Function,
    prefix: str,
    parameters: Sequence[str],
    requires: Sequence[str],
    ensures: Sequence[str],
    body: Sequence[str],
    decreases: Sequence[str] = (),
) -> Demonstration:
    """A lemma with a function's generics, to stand after it."""
    name = f"{prefix}_{short_name(function)}"
    generics = source[function.generics] if function.generics else ""
    lines = [f"proof fn {name}{generics}({', '.join(parameters)})"]
    lines += [f"    {source[function.where]}"] if function.where else []
    for keyword, clauses in (("requires", requires), ("ensures", ensures), ("decreases", decreases)):
        lines += [f"    {keyword}", *(f"        {clause}," for clause in clauses)] if clauses else []
    lines += ["{", *(f"    {statement}" for statement in body if statement), "}"]
    return Demonstration(name, "\n".join(lines).replace("\r\n", "\n"), function.end)


def short_name(function: Function) -> str:
    """Return a function's name without `r#`, or the path and types that `assume_specification` gives it."""
    return [node.text for node in tokenize(function.name)[0] if node.kind == "name"][-1].removeprefix("r#")


def parameters_of(source: Source, function: Function, changed: set[str]) -> list[str]:
    text = source[function.params]
    found = []
    for nodes in parameters_in(tokenize(text)[0][0].children):
        first = skip_attributes(nodes, 0)
        first += nodes[first].text in ("mut", "tracked")
        written = text[nodes[first].start : nodes[-1].end]
        if nodes[first].text in ("Tracked", "Ghost") and at(nodes, first + 1).children:
            name = nodes[first + 1].children[-1].text
            written = f"{name}: {written.partition('<')[2].removesuffix('>')}"
        name, _, type_ = _MUTABLE.sub("&", written).partition(":")
        name, type_ = name.strip("& "), type_.strip() or "&Self"
        found += [f"{age}_{name}: {type_}" for age in ("old", "new")] if name in changed else [written]
    return found


def _unmutated(clause: str, changed: set[str], age: str) -> str:
    """Write `old(v)` as `old_v`, `final(v)` as `new_v`, and a bare `v` by its `age`."""
    edits: list[tuple[int, int, str]] = []
    nodes = list(walk(tokenize(clause)[0]))
    for index, node in enumerate(nodes):
        previous = [earlier.text for earlier in nodes[max(index - 2, 0) : index]]
        if node.text in changed and previous in (["old", "("], ["final", "("]):
            prefix = "old_" if previous[0] == "old" else "new_"
            edits.append((nodes[index - 2].start, nodes[index - 1].end, prefix + node.text))
        elif node.text in changed and previous[-1:] != ["."]:
            edits.append((node.start, node.end, age + node.text))
    return splice(clause, edits)


def confirmed(case: Case, findings: Sequence[Finding]) -> list[Finding]:
    """Have Verus check all the lemmas in one run. One that it rejects goes, and its finding stays."""
    lemmas = [(finding.place.file, finding.proof) for finding in findings if finding.proof]
    if not lemmas or not case.verdict or not case.verdict.solved:
        return list(findings)
    accepted = _accepted(case, lemmas, is_first_try=True)
    return [
        replace(f, proof=replace(f.proof, checked=True) if f.proof in accepted else None) if f.proof else f
        for f in findings
    ]


def _accepted(
    case: Case, lemmas: Sequence[tuple[str, Demonstration]], is_first_try: bool
) -> set[Demonstration]:
    """Return the lemmas that Verus accepts.

    The first try checks only their modules, without the bodies of other functions. If Verus stops before its
    solver, the second leaves out the lemmas that it blames and checks the whole program, since `#[path]` may
    give a module another name.
    """
    assert case.verdict is not None
    program = case.verdict.run.program
    edits, lines = defaultdict[str, list[Edit]](list), {}
    for file, source in case.sources.items() if is_first_try else ():
        edits[file] += [edit for function in outermost(source) for edit in stubbing(function, source)]
    shifts = Counter[str]()
    for number, (file, found) in enumerate(sorted(lemmas, key=lambda pair: pair[1].offset)):
        # A function may have two findings of one kind.
        added = "\n" + re.sub(rf"\b{found.name}\b", f"{found.name}_{number}", found.text) + "\n"
        first = program.files[file].count("\n", 0, found.offset) + shifts[file] + 2
        lines[file, found] = (range(first, first + found.text.count("\n") + 1), f"{found.name}_{number}\n")
        edits[file].append((found.offset, found.offset, added))
        shifts[file] += added.count("\n")
    modules = sorted({_module(case, file, found) for file, found in lemmas})
    flags = only_modules(program.flags, modules) if is_first_try else program.flags
    files = {file: splice(program.files[file], own) for file, own in edits.items()}
    verdict = verify(replace(program.with_files(files), flags=flags), adapt=False)
    blamed = {(span.file, span.line) for error in verdict.errors for span in error.spans}
    clean = [key for key, (own, _) in lines.items() if not any((key[0], line) in blamed for line in own)]
    if verdict.solved:
        return {key[1] for key in clean if any(lines[key][1] in log.smt for log in verdict.run.logs)}
    return _accepted(case, clean, is_first_try=False) if is_first_try and clean else set()


def _module(case: Case, file: str, found: Demonstration) -> str:
    """Return the path of the module in which a lemma stands."""
    function = case.sources[file].function_at(found.offset - 1)
    inner = function.module if function else ()
    return "::".join(crate_of(case.program, file) + module_of(case.program, file) + inner)
