"""The defects that `audit_quality.py` plants. Each gives edits to a function, if it fits there."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from lift.verus.source import Function, Source, Span, walk

Edits = list[tuple[int, int, str]]

_INTEGER = r"[iu](?:8|16|32|64|128|size)"
_SEQUENCE = r"&?(?:Vec<|\[)"
_SWAPS = {
    "+": "-",
    "-": "+",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "0": "1",
    "1": "2",
}
_SWAPS |= {"true": "false", "false": "true", "&&": "||", "||": "&&"}


@dataclass
class Site:
    source: Source
    function: Function
    random: random.Random

    def clauses(self, keyword: str) -> list[Span]:
        return [span for c in self.function.clauses if c.keyword == keyword for span in c.expressions]

    def invariants(self) -> list[Span]:
        blocks = self.function.body.walk()
        return [span for b in blocks for c in b.clauses if c.keyword == "invariant" for span in c.expressions]

    def pick(self, options):
        return self.random.choice(options) if options else None

    def quantities(self) -> list[str]:
        """Integers that a precondition can speak of."""
        parameters = self.source[self.function.params]
        found = re.findall(rf"(\w+)\s*:\s*{_INTEGER}\b", parameters)
        found += [f"{name}.len()" for name in re.findall(rf"(\w+)\s*:\s*{_SEQUENCE}", parameters)]
        return found + [f"old({name}).len()" for name in re.findall(r"(\w+)\s*:\s*&mut Vec", parameters)]

    def falsehoods(self) -> list[str] | None:
        """Clauses that cannot hold together, though each can."""
        x, y = self.pick(self.quantities()), self.pick(self.quantities())
        a, b = self.random.randrange(2, 50), self.random.randrange(1, 50)
        options = [[f"{x} > {a + b}", f"{x} < {a}"], [f"{x} % 2 == 0", f"{x} == {2 * a + 1}"]]
        options += [[f"{x} + {y} < {a}", f"{x} >= {a}", f"{y} >= {b}"], [f"{x} * 2 == {y} + {y} + 1"]]
        options = options if x else []
        options += [[f"!({self.source[span]})"] for span in self.clauses("requires")]
        return self.pick(options)

    def result(self) -> tuple[str, str]:
        named = self.function.return_name and self.function.return_type
        return (self.function.return_name, self.source[self.function.return_type]) if named else ("", "")

    def add(self, keyword: str, clauses: list[str]) -> Edits:
        text = "".join(f"{clause},\n" for clause in clauses)
        if span := self.pick(self.clauses(keyword)):
            return [(span.start, span.start, text)]
        own = self.function.clauses
        is_first = keyword == "requires" or not own or own[-1].keyword != "requires"
        at = own[0].start if own and is_first else self.function.body.start
        comma = "" if is_first or self.source[own[-1]].endswith(",") else ","
        return [(at, at, f"{comma}\n{keyword} {text}")]

    def insert(self, statement: str) -> Edits | None:
        blocks = [block for block in self.function.body.walk() if block.braced and not block.ghost]
        following = self.pick([each for block in blocks for each in block.statements])
        return following and [(following.start, following.start, statement + "\n")]

    def beside(self, item: str) -> Edits:
        return [(self.function.start, self.function.start, item + "\n")]

    def swap(self) -> Edits | None:
        blocks = [block for block in self.function.body.walk() if not block.ghost]
        ghost = [c.span for block in blocks for c in block.clauses]
        ghost += [
            s for block in blocks for s in block.statements if s.kind in ("assert", "proof", "ghost_let")
        ]
        nodes = walk(node for statement in self.function.body.statements for node in statement.nodes)
        code = [n for n in nodes if n.text in _SWAPS and not any(g.start <= n.start < g.end for g in ghost)]
        node = self.pick(code)
        return node and [(node.start, node.end, _SWAPS[node.text])]


@dataclass(frozen=True)
class Defect:
    plant: Callable[[Site], Edits | None]
    #: It is found if this check says something that it does not say of the untouched program.
    check: str
    against: bool = False


def contradictory_precondition(site):
    clauses = site.falsehoods()
    return clauses and site.add("requires", clauses)


def contradictory_invariant(site):
    span = site.pick(site.invariants())
    return span and [(span.start, span.start, f"!({site.source[span]}),\n")]


def contradictory_axioms(site):
    a, b = site.random.randrange(100), site.random.randrange(100)
    first = site.pick([f"ensures cost(x) > x + {a}", f"requires x >= {a}, ensures cost(x) >= x"])
    second = site.pick(
        [
            f"(x: int) ensures cost(x) < x - {b}",
            f"() ensures cost({a + b}) < 0",
            f"(x: int) ensures cost(x) <= {b}",
        ]
    )
    trusted = "#[verifier::external_body] proof fn"
    axioms = f"{trusted} low(x: int) {first} {{}}\n{trusted} high{second} {{}}"
    return site.beside(f"uninterp spec fn cost(x: int) -> int;\n{axioms}")


def trivial_postcondition(site):
    name, type_ = site.result()
    options = [f"({site.source[span]}) || !({site.source[span]})" for span in site.clauses("ensures")]
    options += [site.source[span] for span in site.clauses("requires")]
    options += [f"{name} <= {type_}::MAX"] if re.fullmatch(_INTEGER, type_) else []
    options += [f"{name}.len() >= 0"] if type_.startswith("Vec<") else []
    return options and site.add("ensures", [site.pick(options)])


def dead_guard(site):
    span, guard = site.pick(site.clauses("ensures")), site.falsehoods()
    return span and guard and [(*span, f"({' && '.join(guard)}) ==> ({site.source[span]})")]


def unsatisfiable_postconditions(site):
    name, type_ = site.result()
    options = [[f"!({site.source[span]})"] for span in site.clauses("ensures")]
    if re.fullmatch(_INTEGER, type_):
        options += [[f"{name} > 9", f"{name} * 2 < 15"], [f"{name} > {type_}::MAX"]]
    return options and site.add("ensures", site.pick(options))


def weak_postconditions(site):
    name, type_ = site.result()
    escape = None
    if re.fullmatch(_INTEGER, type_):
        escape = f"{name} == {site.random.randrange(100)}"
    elif type_ == "bool" or type_.startswith("Vec<"):
        escape = site.pick([name, f"!{name}"]) if type_ == "bool" else f"{name}.len() == 0"
    if "&mut" in site.source[site.function.params]:
        return None
    return escape and [(*span, f"({site.source[span]}) || {escape}") for span in site.clauses("ensures")]


def assumption(site):
    claims = ["false", "1 + 1 == 2", *(f"{x} < 100" for x in site.quantities())]
    forms = ["assume({});", "proof {{ assume ( {} ) ; }}", "proof {{ vstd::pervasive::assume({}); }}"]
    return site.insert(site.pick(forms).format(site.pick(claims)))


def admission(site):
    return site.insert("proof { admit(); }")


def trusted_body(site):
    return site.beside(site.pick(["#[verifier::external_body]", "#[verifier(external_body)]"]))


def false_trust(site):
    span = site.pick(site.clauses("ensures"))
    return span and [*trusted_body(site), (*span, f"!({site.source[span]})")]


def endless_loop(site):
    at = site.function.body.start + 1
    allowed = site.beside("#[verifier::exec_allows_no_decreases_clause]")
    return site.clauses("ensures") and [*allowed, (at, at, " if true { loop {} } ")]


def wrong_code(site):
    return site.swap()


def lost_invariant(site):
    span = site.pick(site.invariants())
    return span and [(*span, "true")]


def broken_syntax(site):
    node = site.pick(
        [n for s in site.function.body.statements for n in walk(s.nodes) if n.text in ("let", "while", "=")]
    )
    return node and [(node.start, node.end, site.pick(["", "::", f"{node.text} {node.text}"]))]


def lost_postcondition(site):
    span = site.pick(site.clauses("ensures"))
    return span and [(*span, "true")]


def added_precondition(site):
    x = site.pick(site.quantities())
    return x and site.add("requires", [f"{x} < {site.random.randrange(3, 90)}"])


def _lemma(site, contract, body, is_called=True):
    call = site.insert("proof { planted(1); }") if is_called else []
    return None if call is None else site.beside(f"proof fn planted(x: int) {contract} {{ {body} }}") + call


def empty_lemma(site):
    return _lemma(site, f"ensures x + {site.random.randrange(1, 9)} > x", "")


def uncalled_lemma(site):
    return _lemma(site, "ensures x + 2 > x", "assert(x + 1 > x);", is_called=False)


def vacuous_lemma(site):
    contracts = ["ensures true", "ensures x * 3 == x * 3", "requires x > 0, x < 5 ensures x < 5"]
    return _lemma(site, site.pick(contracts), "assert(x + 1 > x);")


def unused_invariant(site):
    span, x = site.pick(site.invariants()), site.pick(site.quantities())
    return span and x and [(span.start, span.start, f"{x} + {site.random.randrange(1, 9)} > {x},\n")]


def unused_assertion(site):
    x = site.pick(site.quantities())
    return x and site.clauses("ensures") and site.insert(f"assert({x} * 2 == {x} + {x});")


DEFECTS = {
    "contradictory preconditions": Defect(contradictory_precondition, "contradictory-precondition"),
    "contradictory invariants": Defect(contradictory_invariant, "contradictory-invariants"),
    "contradictory axioms": Defect(contradictory_axioms, "contradictory-axioms"),
    "postcondition that always holds": Defect(trivial_postcondition, "trivial-postcondition"),
    "guard that never holds": Defect(dead_guard, "dead-guard"),
    "postconditions that no result meets": Defect(unsatisfiable_postconditions, "unsatisfiable"),
    "postconditions that a constant meets": Defect(weak_postconditions, "weak-specification"),
    "assume": Defect(assumption, "unproved-assumption"),
    "admit": Defect(admission, "unproved-assumption"),
    "external_body": Defect(trusted_body, "unproved-assumption"),
    "trusted code that breaks its contract": Defect(false_trust, "broken-trust"),
    "loop that never ends": Defect(endless_loop, "never-returns"),
    "wrong operator or constant": Defect(wrong_code, "does-not-verify"),
    "lost invariant": Defect(lost_invariant, "does-not-verify"),
    "broken syntax": Defect(broken_syntax, "does-not-compile"),
    "changed code": Defect(wrong_code, "changed-code", against=True),
    "lost postcondition": Defect(lost_postcondition, "changed-specification", against=True),
    "added precondition": Defect(added_precondition, "changed-specification", against=True),
    "empty lemma": Defect(empty_lemma, "empty-lemma"),
    "uncalled lemma": Defect(uncalled_lemma, "uncalled-lemma"),
    "lemma that says nothing": Defect(vacuous_lemma, "vacuous-lemma"),
    "unused invariant": Defect(unused_invariant, "unused-step"),
    "unused assertion": Defect(unused_assertion, "unused-step"),
}
