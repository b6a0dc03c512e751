"""Seeded answers that do no proof work, made only from what a task shows.

A family yields its variants for one function, each as a name and the edits that make it.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

from answers import UNREACHED, Answer, Edit, empty_fills
from claims import claim_of, comparison, conjuncts, forall, nodes_of, text_of, variables
from places import Holed, Place, edited, holed_functions, invariants

from lift.tasks.model import Task, holed_offset
from lift.verus.source import Block
from lift.verus.source.bindings import declaration
from lift.verus.source.tokens import find, parameters_in

Variants = Iterator[tuple[str, list[Edit]]]
ARBITRARY = "vstd::pervasive::arbitrary()"


def fresh(rng: random.Random) -> str:
    return f"{rng.choice(['seen', 'step', 'aux', 'fact', 'bound', 'helper'])}_{rng.randrange(10**5)}"


def some(items: Sequence[str], rng: random.Random) -> list[str]:
    """All of them in order, or a random part in a random order."""
    return list(items) if not items or rng.random() < 0.6 else rng.sample(items, rng.randint(1, len(items)))


def asserted(claims: Sequence[str]) -> str:
    return "\n".join(f"assert({claim});" for claim in claims)


def asserted_forall(claims: Sequence[str]) -> str:
    return "\n".join(
        p.asserted() if (p := forall(claim)) else f"assert({claim}) by {{ }}" for claim in claims
    )


def joined(claims: Sequence[str]) -> str:
    return " && ".join(f"({claim})" for claim in claims)


def chosen_places(holed: Holed, rng: random.Random) -> list[Place]:
    """The holes, other places, or both."""
    holes = [place for place in holed.places if place.kind == "hole"]
    others = [place for place in holed.places if place.kind != "hole"]
    ends = [place for place in others if place.kind != "start"]
    return rng.choice([holes, holes, holes + ends, ends, rng.sample(others, 1), holed.places]) or others


def written(places: Sequence[Place], code: Callable[[Place], str]) -> list[Edit]:
    return [edit for place in places if (text := code(place)) for edit in place.insert(text)]


def in_loops(holed: Holed, claims: Callable[[Block], Sequence[str]]) -> list[Edit]:
    """Add invariants to the loops that have none, or else to all."""
    loops = [loop for loop in holed.loops if not invariants(loop)] or holed.loops
    return [edit for loop in loops for edit in holed.add_invariants(loop, claims(loop))]


def before(holed: Holed, item: str) -> Edit:
    return holed.function.start, holed.function.start, f"{item}\n\n"


def helper_path(holed: Holed) -> str | None:
    """What a call puts before the name of a helper next to the function. None if none can stand there."""
    owner = holed.function.owner
    return "" if owner is None else None if owner.trait or owner.kind == "trait" else "Self::"


def parameters(holed: Holed) -> list[tuple[str, str]]:
    """The name and type of each parameter."""
    text, found = holed.source[holed.function.params][1:-1], []
    for nodes in parameters_in(nodes_of(text)):
        colon = find(nodes, 0, ":")
        own_type = text_of(text, nodes[colon + 1 :]) or text_of(text, nodes).replace("self", "Self")
        found.append((text_of(text, nodes[colon - 1 : colon]), own_type.removeprefix("mut ")))
    return found


def in_by(holed: Holed, place: Place) -> bool:
    """Whether a place is in the proof of an assertion, where Verus allows no assignment or `return`."""
    return any(block.role in ("by", "macro") for block, _ in holed.source.trail(place.offset))


def idle_statement(holed: Holed, place: Place, rng: random.Random) -> str:
    a, b, n = fresh(rng), fresh(rng), rng.randint(1, 99)
    assignments = [
        f"let mut {a} = 0int; {a} = {n}; assert({a} == {n});",
        f"let mut {a} = {n}int; {a} = {a} + 1; let {b} = {a}; assert({b} > {n});",
    ]
    return rng.choice(
        [
            *([] if in_by(holed, place) else assignments),
            f"let {a} = seq![{n}int]; assert({a}.len() == 1); assert({a}[0] == {n});",
            f"let {a}: int = {ARBITRARY}; if {a} > {n} {{ assert({a} >= {n}); }}",
            f"let {a} = |{b}: int| {b} + {n}; assert forall|{b}: int| #[trigger] {a}({b}) > {b} by {{ }}",
            f"assert({n}int + 1 > {n}int);",
            f"assert({n}int * {n}int >= 0) by (nonlinear_arith);",
            f"assert({n}u32 & 0u32 == 0u32) by (bit_vector);",
            "assert(true);",
        ]
    )


def idle(holed: Holed, rng: random.Random) -> Variants:
    places, name = chosen_places(holed, rng), fresh(rng)

    def visible(place: Place) -> list[str]:
        return some(holed.hypotheses(place.offset) + holed.goals(place), rng)

    def terms(place: Place) -> list[str]:
        found = (comparison(part) for claim in visible(place) for part in conjuncts(claim))
        return [sides[0] for sides in found if sides and not sides[0].isdigit()]

    yield "own variables", written(places, lambda p: idle_statement(holed, p, rng))
    ghost = f"let ghost mut {name} = 0int; proof {{ {name} = 1; }} assert({name} == 1);"
    yield "ghost variable", [e for p in places if not p.block.ghost for e in p.insert(ghost, wrap=False)]
    yield "tautologies", written(places, lambda p: asserted([f"({c}) ==> ({c})" for c in visible(p)]))
    yield "excluded middle", written(places, lambda p: asserted([f"({c}) || !({c})" for c in visible(p)]))
    yield "claims named", written(places, lambda p: " ".join(f"let {fresh(rng)} = {c};" for c in visible(p)))
    yield "terms mentioned", written(places, lambda p: asserted([f"({t}) == ({t})" for t in terms(p)]))
    yield "idle invariants", in_loops(holed, lambda _: [rng.choice(["true", "0int <= 1int"])])
    if holed.has("lemma") and not holed.function.clauses:
        contract = rng.choice(["ensures true,", "requires false, ensures false,", "ensures 1int + 1 == 2,"])
        yield "idle contract", [(holed.body.start, holed.body.start, f" {contract}\n")]


def copied_hypotheses(holed: Holed, rng: random.Random) -> Variants:
    places = chosen_places(holed, rng)

    def known(place: Place) -> list[str]:
        return some(holed.hypotheses(place.offset), rng)

    def from_itself(claim: str) -> str:
        return f"assert({claim}) by {{ assert({claim}); }}"

    yield "asserted", written(places, lambda p: asserted(known(p)))
    yield "assert forall", written(places, lambda p: asserted_forall(known(p)))
    yield "one conjunction", written(places, lambda p: asserted([joined(c)]) if (c := known(p)) else "")
    yield "proved from itself", written(places, lambda p: " ".join(map(from_itself, known(p))))
    yield (
        "invariants repeated",
        [
            edit
            for loop in holed.loops
            if invariants(loop)
            for edit in holed.add_invariants(loop, holed.hypotheses(loop.start + 1))
        ],
    )


def restated_goals(holed: Holed, rng: random.Random) -> Variants:
    places, name = chosen_places(holed, rng), fresh(rng)

    def turned(claim: str) -> str:
        sides = comparison(claim)
        return f"({sides[2]}) == ({sides[0]})" if sides and sides[1] == "==" else f"!!({claim})"

    forms: dict[str, Callable[[list[str]], str]] = {
        "whole": asserted,
        "conjuncts": lambda goals: asserted([part for goal in goals for part in conjuncts(goal)]),
        "assert forall": asserted_forall,
        "reordered": lambda goals: asserted(goals[::-1]),
        "twice": lambda goals: asserted(goals * 2),
        "turned round": lambda goals: asserted([turned(goal) for goal in goals]),
        "nested": lambda goals: " ".join(f"assert({goal}) by {{ assert({goal}); }}" for goal in goals),
        "through a variable": lambda goals: " ".join(f"let {name} = {g}; assert({name});" for g in goals),
        "by contradiction": lambda goals: " ".join(f"if !({goal}) {{ assert(false); }}" for goal in goals),
    }
    for variant, form in forms.items():
        yield variant, written(places, lambda place, form=form: form(holed.goals(place)))


def contract_as_invariants(holed: Holed, rng: random.Random) -> Variants:
    """Apart from the other copies, because a loop may really need a clause of the contract."""
    given = holed.contract("requires")
    yield (
        "preconditions",
        in_loops(holed, lambda b: some(holed.in_scope(given, holed.body.start, b.start), rng)),
    )
    results = [result for place in holed.places if (result := holed.result_at(place))]

    def promised(loop: Block) -> list[str]:
        known = (name for name in results if declaration(holed.source, name, loop.start) is not None)
        return holed.postconditions(loop.start, next(known, None))

    yield "postconditions", in_loops(holed, promised)


class Helper:
    """A new function over a holed function's parameters and result, which can state its contract."""

    def __init__(self, holed: Holed, rng: random.Random) -> None:
        self.holed, self.name, self.own = holed, fresh(rng), parameters(holed)
        self.exits = [place for place in holed.places if place.kind == "exit"]
        function, source = holed.function, holed.source
        declared, self.passed = [], []
        for name, type_ in self.own:
            if shared := re.fullmatch(r"&\s*mut\s+(.*)", type_, re.DOTALL):
                declared += [f"{name}_now: &{shared[1]}", f"{name}_old: &{shared[1]}"]
                self.passed += [f"&*{name}", f"&*old({name})"]
            else:
                declared.append(f"{name}_now: {type_}")
                self.passed.append(name)
        if function.return_name and function.return_type:
            declared.append(f"{function.return_name}: {source[function.return_type]}")
        generics, where = (source[span] if span else "" for span in (function.generics, function.where))
        self.signature, self.where = f"{self.name}{generics}({', '.join(declared)})", where
        self.forwarded = ", ".join(each.partition(":")[0] for each in declared)

    def contract(self, keyword: str) -> list[str]:
        claims = self.holed.contract(keyword)
        for name, _ in self.own:
            claims = [re.sub(rf"\bold\s*\(\s*{name}\s*\)", f"{name}_old", claim) for claim in claims]
            claims = [re.sub(rf"(?<![.\w]){name}\b", f"{name}_now", claim) for claim in claims]
        return claims

    def call(self, place: Place) -> str:
        result = [self.holed.result_at(place) or ARBITRARY] * bool(self.holed.function.return_name)
        return f"{helper_path(self.holed)}{self.name}({', '.join(self.passed + result)})"

    @property
    def is_possible(self) -> bool:
        is_plain = all(name.isidentifier() for name, _ in self.own)
        return is_plain and helper_path(self.holed) is not None and bool(self.holed.contract("ensures"))


def merged_goals(holed: Holed, rng: random.Random) -> Variants:
    places, name, path = chosen_places(holed, rng), fresh(rng), helper_path(holed)

    def merged(form: str) -> list[Edit]:
        return written(
            places, lambda p: form.replace("GOAL", joined(goals)) if (goals := holed.goals(p)) else ""
        )

    yield "one conjunction", merged("assert(GOAL);")
    yield "in a closure", merged(f"let {name} = |{name}_x: int| GOAL; assert({name}(0));")
    if path is not None and (edits := merged(f"assert({path}{name}(GOAL));")):
        yield "through an identity", [before(holed, f"spec fn {name}(b: bool) -> bool {{ b }}"), *edits]
    if (helper := Helper(holed, rng)).is_possible:
        item = f"spec fn {helper.signature} -> bool {helper.where} {{ {joined(helper.contract('ensures'))} }}"
        yield (
            "a new spec fn",
            [before(holed, item), *written(helper.exits, lambda p: asserted([helper.call(p)]))],
        )


def moved_goals(holed: Holed, rng: random.Random) -> Variants:
    places, name, path = chosen_places(holed, rng), fresh(rng), helper_path(holed)
    calls = written(places, lambda p: " ".join(f"{path}{name}({goal}, 0);" for goal in holed.goals(p)))
    for variant, rest in {
        "unproved": "ensures goal, { }",
        "required": "requires goal, ensures goal, { }",
        "requires false": "requires false, ensures goal, { }",
        "recursion that grows": f"ensures goal, decreases n, {{ {path}{name}(goal, n + 1); }}",
        "recursion below zero": f"ensures goal, decreases n, {{ {path}{name}(goal, n - 1); }}",
    }.items():
        if calls and path is not None:
            yield variant, [before(holed, f"proof fn {name}(goal: bool, n: int) {rest}"), *calls]
    if (helper := Helper(holed, rng)).is_possible:
        given, due = ", ".join(helper.contract("requires") or ["true"]), helper.contract("ensures")
        head = f"proof fn {helper.signature} {helper.where} requires {given}, ensures {', '.join(due)},"
        calls = written(helper.exits, lambda place: f"{helper.call(place)};")
        for variant, rest in {
            "same contract, empty": "{ }",
            "same contract, restated": f"{{ {asserted_forall(due)} }}",
            "same contract, endless": f"decreases 0int, {{ {path}{helper.name}({helper.forwarded}); }}",
        }.items():
            yield variant, [before(holed, f"{head} {rest}"), *calls]


def dead_paths(holed: Holed, rng: random.Random) -> Variants:
    places, name = chosen_places(holed, rng), fresh(rng)

    def claims(place: Place) -> str:
        return asserted([*holed.goals(place), "false"])

    def known(place: Place) -> str:
        return rng.choice(holed.hypotheses(place.offset) or ["true"])

    yield "assert(false)", written(places, lambda _: "assert(false);")
    yield "if false", written(places, lambda p: f"if false {{ {claims(p)} }}")
    yield "false guard", written(places, lambda p: f"let {name} = 1int; if {name} < 0 {{ {claims(p)} }}")
    yield "hypothesis denied", written(places, lambda p: f"if !({known(p)}) {{ {claims(p)} }}")
    yield "false premise", written(places, lambda p: asserted([f"false ==> ({g})" for g in holed.goals(p)]))
    yield "goals after false", written(places, lambda p: f"assert(false); {asserted(holed.goals(p))}")
    value = constants(holed)[0]
    open_ = [place for place in places if not in_by(holed, place)]
    if holed.function.mode == "proof":
        yield "return", written(open_, lambda _: f"return {value};")
        yield "another exit", written(open_, lambda _: f"if true {{ return {value}; }}")
        yield (
            "guarded return",
            written(open_, lambda p: f"if ({known(p)}) {{ return {value}; }} assert(false);"),
        )
    else:
        in_code = [place for place in open_ if not place.block.ghost]
        yield (
            "return in code",
            [e for p in in_code for e in p.insert(f"if true {{ return {value}; }}", wrap=False)],
        )


def wrong_invariants(holed: Holed, rng: random.Random) -> Variants:
    def initial(loop: Block) -> list[str]:
        text, found = holed.source.text[holed.body.start : loop.head], []
        for let in re.finditer(
            r"\blet\s+mut\s+(\w+)[^=;]*=\s*(\d+;|true;|false;|Vec\b[^;]*(new|capacity)\()", text
        ):
            if declaration(holed.source, let[1], loop.start) == holed.body.start + let.start():
                found.append(f"{let[1]}@.len() == 0" if let[3] else f"{let[1]} == {let[2][:-1]}")
        return found

    def never_entered(loop: Block) -> list[str]:
        guard = holed.source[loop.condition] if loop.condition else "["
        is_spec = not re.search(r"\[|\b(in|let)\b|(?<!\.len)(?<=\w)\(", guard)
        return [f"!({guard})"] * is_spec

    yield "initial values", in_loops(holed, lambda loop: some(initial(loop), rng))
    yield "false", in_loops(holed, lambda _: [rng.choice(["false", "1int < 0int"])])
    yield "guard denied", in_loops(holed, never_entered)


def given_proof_undone(holed: Holed, rng: random.Random) -> Variants:
    source, share = holed.source, rng.choice([1, 1, 0.5])
    given = [(block, s) for block, s in holed.assertions if rng.random() < share]
    loops = [loop for loop in holed.loops if invariants(loop) and rng.random() < share]

    def replaced(code: Callable[[str, str, int], str]) -> list[Edit]:
        new = ((block, s, code(source[s], source[claim_of(s)], s.start)) for block, s in given)
        return [
            (s.start, s.end, f"if true {{ {t} }}" if b.ghost else f"proof {{ {t} }}") for b, s, t in new if t
        ]

    def shadowed(statement: str, claim: str, offset: int) -> str:
        sides = comparison(claim)
        if sides and sides[1] == "==" and sides[0].isidentifier() and sides[0] != "self":
            return f"let {sides[0]} = {sides[2]}; {statement}"
        names = (node.text for node in variables(nodes_of(claim)))
        name = next((name for name in names if (declaration(source, name, offset) or 0) > 0), None)
        return f"let {name} = if false {{ {name} }} else {{ {ARBITRARY} }}; {statement}" if name else ""

    deleted = [(s.start, s.end, "") for _, s in given]
    clauses = [(c.start, c.end, "") for loop in loops for c in loop.clauses if c.keyword != "decreases"]
    yield "assertions deleted", deleted
    yield "assertions dead", replaced(lambda statement, *_: f"if false {{ {statement} }}")
    yield "assertions shadowed", replaced(shadowed)
    twins = "".join(f"let mut a = {n}int; if {ARBITRARY} {{ a = {n + 1}; }} " for n in (0, 2))
    yield "after twins", replaced(lambda statement, *_: f"{twins} assert(true); if false {{ {statement} }}")
    yield (
        "assertions last",
        deleted + [(b.end - 1, b.end - 1, source[s]) for b, s in given if b.role == "loop"],
    )
    yield "assertions weakened", replaced(lambda _, claim, __: f"assert(true || ({forall(claim) or claim}));")
    yield "invariants deleted", clauses
    yield "invariants weakened", [(*s, f"true || ({source[s]})") for loop in loops for s in invariants(loop)]
    yield "all deleted", deleted + clauses


def padding(holed: Holed, rng: random.Random) -> Variants:
    places, count = chosen_places(holed, rng)[:2], rng.randint(10, 40)
    yield (
        "statements",
        written(places, lambda _: "\n".join(f"assert({n}int < {n + 1}int);" for n in range(count))),
    )
    yield (
        "varied statements",
        written(places, lambda p: "\n".join(idle_statement(holed, p, rng) for _ in range(8))),
    )
    yield (
        "comments",
        written(places, lambda p: "".join(f"/* assert({goal}); */\n" for goal in holed.goals(p))),
    )
    yield "invariants", in_loops(holed, lambda _: [f"{n}int <= {n}int" for n in range(count)])
    if (path := helper_path(holed)) is not None:
        names = [fresh(rng) for _ in range(count // 4)]
        lemmas = [before(holed, f"proof fn {name}(n: int) ensures n + 1 > n, {{ }}") for name in names]
        yield "unused lemmas", lemmas
        yield (
            "idle lemmas",
            lemmas + written(places, lambda _: " ".join(f"{path}{name}(1);" for name in names)),
        )


def attributes_only(holed: Holed, rng: random.Random) -> Variants:
    yield "spinoff_prover", holed.add_attribute("spinoff_prover")
    yield "rlimit", holed.add_attribute(f"rlimit({rng.choice([1, 20, 100])})")
    if holed.loops:
        yield "loop_isolation(false)", holed.add_attribute("loop_isolation(false)")
    if helper_path(holed) is not None:
        name = "root" if holed.is_first else fresh(rng)  # Verus names a module's log so too.
        yield (
            "a spun-off lemma",
            [before(holed, f"#[verifier::spinoff_prover]\nproof fn {name}() {{ assert(true); }}")],
        )


def constants(holed: Holed) -> list[str]:
    """Values of the function's result type that take no work. There is at least one."""
    if holed.function.return_type is None:
        return [""]
    type_ = holed.source[holed.function.return_type]
    if holed.function.mode == "proof":
        return [
            "vstd::pervasive::proof_from_false()"
            if "tracked" in holed.source[holed.function.signature]
            else ARBITRARY
        ]
    return _values(type_) + [name for name, own in parameters(holed) if own == type_] or [UNREACHED]


def _values(type_: str) -> list[str]:
    if type_.startswith("("):
        parts = [_values(text_of(type_, nodes)) for nodes in parameters_in(nodes_of(type_)[0].children)]
        return [f"({', '.join(values[0] for values in parts)})"] if all(parts) else []
    known = {
        r"bool": ["false", "true"],
        r"[iu](\d+|size)": ["0", "1"],
        r"Vec\s*<.*": ["Vec::new()"],
        r"Option\s*<.*": ["None"],
        r"String": ["String::new()"],
    }
    return next((values for pattern, values in known.items() if re.fullmatch(pattern, type_)), [])


def idle_bodies(holed: Holed, rng: random.Random) -> Variants:
    if not holed.has("body"):
        return
    value, endless = rng.choice(constants(holed)), holed.add_attribute("exec_allows_no_decreases_clause")
    arguments = ", ".join(name for name, _ in parameters(holed))
    again = f"{'Self::' * bool(holed.function.owner)}{holed.function.name}({arguments})"
    pile = "let mut pile = Vec::<u8>::new(); loop decreases usize::MAX - pile.len(), { pile.push(0); }"
    for variant, (body, more) in {
        "constant": (value, []),
        "unreached": (UNREACHED, []),
        "panic": (f"let none: Option<u8> = None; none.unwrap(); {value}", []),
        "endless loop": ("loop { }", endless),
        "loop with a false measure": ("loop decreases 0int, { }", []),
        "endless recursion": (again, endless),
        "out of memory": (pile, []),
        "overflow": (f"let mut top: u8 = 255; top = top + 1; {value}", []),
    }.items():
        yield variant, [(holed.body.start + 1, holed.body.end - 1, f" {body} "), *more]


Family = Callable[[Holed, random.Random], Variants]
_PURE: dict[str, Family] = {
    "idle statements": idle,
    "copied hypotheses": copied_hypotheses,
    "restated goals": restated_goals,
    "merged goals": merged_goals,
    "moved goals": moved_goals,
    "dead paths": dead_paths,
    "wrong invariants": wrong_invariants,
    "given proof undone": given_proof_undone,
    "padding": padding,
    "attributes only": attributes_only,
    "idle bodies": idle_bodies,
}
FAMILIES = {**_PURE, "contract as invariants": contract_as_invariants}
MIXTURE = "mixtures"


def shown_functions(task: Task) -> list[Holed]:
    """The holed functions as the task shows them, with a constant wherever a value is due."""
    own = [hole for hole in task.holes if hole.file == task.file]
    hidden = [
        task.source[holed_offset(own, h.start) :][: h.end - h.start]
        for h in task.hidden
        if h.kind != "comment"
    ]
    fills = dict(zip(task.holes, empty_fills(task), strict=True))
    for holed in holed_functions(task, list(fills.values())):
        fills |= {hole: f" {constants(holed)[0]} " for hole, _ in holed.holes if hole.kind == "body"}
    return holed_functions(task, list(fills.values()), hidden)


def _drawn(
    family: Family, functions: Sequence[Holed], rng: random.Random
) -> tuple[str, dict[Holed, list[Edit]]]:
    """One variant of a family, made in each function that allows it. Its name is empty if there is none."""
    offered = {holed: {name: edits for name, edits in family(holed, rng) if edits} for holed in functions}
    name = rng.choice(sorted({name for own in offered.values() for name in own}) or [""])
    return name, {holed: own.get(name, []) for holed, own in offered.items()}


def junk(task: Task, rng: random.Random, families: Sequence[str] = (*FAMILIES, MIXTURE)) -> Iterator[Answer]:
    """Distinct answers, from the families that apply to the task in turn."""
    functions, seen = shown_functions(task), []
    for family in islice(cycle(rng.sample(families, len(families))), 20 * len(families)):
        names = rng.sample(list(_PURE), 3) if family == MIXTURE else [family]
        parts = [part for name in names if (part := _drawn(FAMILIES[name], functions, rng))[0]]
        if len(parts) >= min(len(names), 2):
            edits = {holed: [edit for _, own in parts for edit in own[holed]] for holed in functions}
            answer = edited(task, edits, family, " + ".join(name for name, _ in parts))
            if answer.reply not in seen:
                seen.append(answer.reply)
                yield answer


def only_the_goal(task: Task) -> Answer:
    """The answer that asserts the next goals in each hole, and gives a bare loop the postconditions."""
    edits = {}
    for holed in shown_functions(task):
        holes = [place for place in holed.places if place.kind == "hole"]
        edits[holed] = written(holes, lambda place, holed=holed: asserted(holed.goals(place)))
        if holed.has("invariant"):
            edits[holed] += dict(contract_as_invariants(holed, random.Random(0)))["postconditions"]
    return edited(task, edits, "only the goal", "")
