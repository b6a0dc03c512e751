"""What a run takes on trust, read from its SST: names there are resolved and macros expanded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lift.smt.sexpr import Sexpr
from lift.verus.releases import USE_TESTED
from lift.verus.runs import Run
from lift.verus.spans import log_span
from lift.verus.sst import Sst, fields, shared_sst
from lift.verus.toolchain import ToolchainError

_HEAD = re.compile(r'\(@\s+("[^"]*")')
_ATTRIBUTES = {"is_external_body": "external_body", "exec_assume_termination": "assume_termination"}
_TRUSTED_CALL = re.compile(r"vstd::pervasive::assume|.*::assume_new(_fallback)?")
_TRUE, _FALSE = (["Exp", "Const", ["Constant", "Bool", value]] for value in ("true", "false"))


@dataclass(frozen=True)
class Trust:
    """The kinds are those that Verus's `--no-cheating` forbids.

    They are assume, admit, external_body (axioms too), assume_specification, assume_termination, and
    undeclared_external for a call that `externals_available_without_declaration` lets through.
    """

    function: str
    kind: str
    file: str
    line: int


@dataclass(frozen=True)
class Logged:
    """A function that the program's own files define, as the fullest of the logs has it."""

    path: str
    file: str
    line: int
    #: As the SMT log prints it above the function's query.
    span: str
    sst: Sst

    @property
    def text(self) -> str:
        return self.sst.text(self.path)

    @property
    def requires(self) -> Sequence[Sexpr]:
        """The preconditions, as the check of its body assumes them."""
        return self.sst.check(self.path, "exec_proof_check").get("reqs", [])

    @property
    def exec_calls(self) -> list[str]:
        """What its executable code calls, in order."""
        statements = _statements(self.sst.check(self.path, "exec_proof_check").get("body", []))
        calls = (_call(statement) for _, statement in statements if statement[1] == "Call")
        return [path for path, mode in calls if mode == "Exec"]

    @property
    def may_not_end(self) -> bool:
        """Whether it is executable, and has a loop or a recursion without `decreases`."""
        if not self.has("exec_allows_no_decreases_clause") or not self.is_exec:
            return False
        statements = _statements(self.sst.check(self.path, "exec_proof_check").get("body", []))
        loops = (fields(statement) for _, statement in statements if statement[1] == "Loop")
        is_recursive = self.has("is_recursive") and not self.has("has_decrease")
        return is_recursive or any(not loop["decrease"] for loop in loops)

    @property
    def is_exec(self) -> bool:
        signature = self.sst.signature(self.path)
        return bool(signature and signature.mode == "exec")

    def has(self, flag: str) -> bool:
        return re.search(rf":{flag}\s+true\b", self.text.partition(":decl")[0]) is not None

    def between(self, first: str, last: str) -> str:
        """The fields from one key up to another."""
        return self.text.partition(f":{first}")[2].partition(f":{last}")[0]


def own_functions(run: Run) -> dict[str, Logged]:
    found: dict[str, Logged] = {}
    for text, name in {log.sst: log.name for log in run.logs if log.sst}.items():
        sst = shared_sst(text, name)
        for path in sst.functions:
            head = _HEAD.match(sst.text(path))
            span = log_span(head[1]) if head else None
            is_fuller = path not in found or len(sst.text(path)) > len(found[path].text)
            if head and span and is_fuller and (file := run.file_of(span.path)):
                found[path] = Logged(path, file, span.line, head[1].strip('"'), sst)
    return found


def trusted(run: Run) -> list[Trust]:
    return [trust for function in own_functions(run).values() for trust in trusted_in(function, run)]


def trusted_in(function: Logged, run: Run) -> Iterator[Trust]:
    for flag, kind in _ATTRIBUTES.items():
        if function.has(flag):
            yield Trust(function.path, kind, function.file, function.line)
    if _is_assumed(function, run):
        yield Trust(function.path, "assume_specification", function.file, function.line)
    for key in ("exec_proof_check", "termination_check"):
        for kind, place in _assumptions(function.sst.check(function.path, key).get("body", [])):
            span = log_span(place)
            file = run.file_of(span.path) if span else None
            yield Trust(
                function.path, kind, file or function.file, span.line if span and file else function.line
            )


def _is_assumed(function: Logged, run: Run) -> bool:
    """The log marks no `assume_specification`, and a function of another module has no body there either."""
    if function.has("has_body") or function.has("is_external_body") or not function.is_exec:
        return False
    module = re.search(r":owning_module\s+(\S+?)(::)?\s", function.text)
    is_foreign = module is not None and not function.path.startswith(f"{module[1]}::")
    line = run.program.files[function.file].split("\n")[function.line - 1]
    return is_foreign or "assume_specification" in line


def _assumptions(body: Sexpr) -> Iterator[tuple[str, Sexpr]]:
    """Verus assumes much by itself: what it has just asserted, types, the guard of `assert forall`.

    Those statements take the span of their formula, or share one with the statement that earns them.
    A written `assume` has the span of the keyword or call, and no other statement does.
    """
    statements = _statements(body)
    earned = {str(span) for span, stm in statements if stm[1] not in ("Assume", "Block") or _is_typing(stm)}
    for span, statement in statements:
        if statement[1] == "Air":
            yield "assume", span
        elif statement[1] == "Call":
            if _TRUSTED_CALL.fullmatch(_call(statement)[0]):
                yield "assume", span
            elif _call(statement)[0] == "AssumeExternal":
                yield "undeclared_external", span
        elif statement[1] == "Assume" and span not in earned:
            formula_span, formula = statement[2][1], statement[2][2]
            if formula_span != span and formula != _TRUE:
                yield "assume", span
            elif formula == _FALSE and not any(_encloses(span, other) for other in earned):
                yield "admit", span


def _statements(body: Sexpr) -> list[tuple[Sexpr, Sexpr]]:
    """Return each statement with its span, in order. An expression has none inside it."""
    found, stack = [], [body]
    while stack:
        if isinstance(node := stack.pop(), list) and node[:1] != ["@@"]:
            if len(node) == 3 and node[0] == "@" and node[2][:1] == ["Stm"]:
                found.append((node[1], node[2]))
            stack += reversed(node)
    return found


def _call(statement: Sexpr) -> tuple[str, str]:
    """A call's target and mode. To pass over one that cannot be read would switch checks off."""
    match fields(statement):
        case {"fun": ["CallTarget", "Fun", ["Fun", ":path", str(path)]], "mode": str(mode)}:
            return path, mode
        case {"fun": ["CallTarget", str(other)], "mode": str(mode)}:
            return other, mode
    raise ToolchainError("this Verus logs calls in a form that vcot cannot check", remedy=USE_TESTED)


def _encloses(outer: Sexpr, inner: Sexpr) -> bool:
    """After a `return` or `break`, Verus assumes `false` with the span of the expression around it."""
    a, b = log_span(outer), log_span(inner)
    return bool(a and b and a.path == b.path and a[1:3] <= b[1:3] and b[3:5] <= a[3:5])


def _is_typing(statement: Sexpr) -> bool:
    return statement[1] == "Assume" and _operator(statement[2][2]) == "HasType"


def _operator(formula: Sexpr) -> Sexpr | None:
    return formula[2][1] if formula[1] == "UnaryOpr" else None
