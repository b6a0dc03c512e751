"""Accept an answer's proof that one of the task's specifications cannot be met.

The proof is a new lemma `unsatisfiable_<function>` beside that function. It ensures `false`, takes the
function's parameters and result, and requires nothing but clauses of the function's contract.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lift.checking.checked import Checked
from lift.checking.exam import Exam
from lift.checking.spelling import qualified, spelling, spelling_of
from lift.grading.pieces import Piece
from lift.verus.source import Function, Source, Span, clause_spans, tokenize
from lift.verus.source.tokens import parameters_in

_PREFIX = "unsatisfiable_"
_Words = tuple[str, ...]


@dataclass(frozen=True)
class Refutation:
    """`line` is the function's in the ground truth, and `proof` the lemma that Verus checked."""

    file: str
    function: str
    line: int
    message: str
    proof: str


def refutations(exam: Exam, found: Checked, pieces: Sequence[Piece]) -> tuple[Refutation, ...]:
    accepted = []
    for piece in (piece for piece in pieces if piece.given is None and piece.item.name.startswith(_PREFIX)):
        for name, own in found.functions.items():
            lemma, truth = own.function, piece.truth
            is_new = lemma and (name[0], lemma.name) == (piece.file, piece.item.name)
            if lemma and is_new and exam.is_proved(found, name):
                for function in (each for each in truth.functions if _is_about(lemma, each)):
                    if message := _what_it_shows(lemma, own.source, function, truth):
                        line = truth.position(function.signature.start)[0]
                        accepted.append(
                            Refutation(name[0], qualified(function), line, message, own.source[lemma])
                        )
    return tuple(dict.fromkeys(accepted))


def _is_about(lemma: Function, function: Function) -> bool:
    beside = qualified(lemma).removesuffix(lemma.name) == qualified(function).removesuffix(function.name)
    return lemma.name == _PREFIX + function.name and lemma.mode == "proof" and beside


def _what_it_shows(lemma: Function, answer: Source, function: Function, truth: Source) -> str | None:
    parameters = _parameters(function, truth)
    promises: set[_Words] = set()
    # In a postcondition a `&mut` parameter has another value, which a lemma's parameter cannot stand for.
    if not any("mut" in parameter for parameter in parameters):
        promises = _clauses(function, truth, "ensures")
        if function.return_name and function.return_type:
            parameters.add((function.return_name, ":", *_words(truth, function.return_type)))
    needs, used = _clauses(function, truth, "requires"), _clauses(lemma, answer, "requires")
    is_as_general = all(
        _words(answer, mine) == _words(truth, theirs)
        for mine, theirs in ((lemma.generics, function.generics), (lemma.where, function.where))
    )
    if not (is_as_general and lemma.return_type is None and _parameters(lemma, answer) <= parameters):
        return None
    if ("false",) not in _clauses(lemma, answer, "ensures") or not used <= needs | promises:
        return None
    return "no arguments meet its preconditions" if used <= needs else "no result can meet its specification"


def _words(source: Source, span: Span | None) -> _Words:
    return spelling_of(source[span]) if span else ()


def _clauses(function: Function, source: Source, keyword: str) -> set[_Words]:
    return {_words(source, span) for span in clause_spans(function.clauses, keyword)}


def _parameters(function: Function, source: Source) -> set[_Words]:
    nodes = tokenize(source[function.params])[0][0].children
    return {tuple(spelling(parameter)) for parameter in parameters_in(nodes)}
