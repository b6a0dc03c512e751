"""Checking only some modules, and the features of a workspace."""

import pytest

import lift
from lift.errors import VcotError
from lift.verus.cargo_metadata import Package
from lift.verus.cargo_targets import Flags, targets_of
from lift.verus.narrowing import for_crate, narrowed
from lift.verus.programs import Program
from lift.verus.record import record

LEMMA = "use vstd::prelude::*;\nverus! { proof fn vacuous(x: int) requires x < x { assume(x > 0); } }\n"
FILES = {
    "main.rs": "mod other;\nmod outer;\nfn main() {}\n",
    "other.rs": LEMMA,
    "outer/mod.rs": "mod a;\nmod b;\n",
    "outer/a.rs": LEMMA,
    "outer/b.rs": LEMMA,
}


def test_the_flags():
    assert narrowed((), ["crate", "crate::a::b"]) == ("--verify-root", "--verify-module", "a::b")
    assert narrowed(("-x",), ["a"], "f") == ("-x", "--verify-only-module", "a", "--verify-function", "f")


@pytest.mark.parametrize(
    ("modules", "flags"),
    [(["stock"], ()), (["shop"], None), (["stock::shelf", "shop::till"], ("--verify-module", "shelf"))],
)
def test_a_path_may_start_with_its_crate(modules, flags):
    assert for_crate(narrowed((), modules), "stock", {"shop", "stock"}, ()) == flags


@pytest.mark.verus
def test_a_module_that_holds_only_modules():
    run = record(Program("p", FILES, "main.rs", narrowed((), ["outer"])))
    assert [log.name for log in run.logs] == ["outer__a", "outer__b"]


@pytest.mark.parametrize("verify", [False, pytest.param(True, marks=pytest.mark.verus)])
def test_an_audit_keeps_to_its_module(tmp_path, verify):
    (tmp_path / "outer").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    options = {"modules": ["outer"], "verify": verify, "runner": lift.Runner(jobs=0)}
    found = []
    lift.audit_inputs([tmp_path / "main.rs"], tmp_path / "out", on_finding=found.append, **options)
    files = {row["file"].removeprefix(f"{tmp_path}/") for row in found if row["check"] != "not-checked"}
    assert files == {"outer/a.rs", "outer/b.rs"}


def package(name, features=(), uses=()):
    return {
        "name": name,
        "features": dict.fromkeys(features),
        "dependencies": [{"name": other, "rename": None} for other in uses],
        "targets": [{"name": name, "kind": ["lib"], "src_path": "lib.rs"}],
        "metadata": {"verus": {"verify": True}},
    }


WORKSPACE = [package("shop", ["till"], ["stock", "vstd"]), package("stock", ["bulk"])]


@pytest.mark.parametrize(
    ("flags", "shop", "stock"),
    [
        (["--features=till"], ["till"], []),
        (["--features", "bulk"], ["stock/bulk"], ["bulk"]),
        (["--features=stock/bulk,shop/till"], ["stock/bulk", "till"], ["bulk"]),
        (["--features=vstd/alloc"], ["vstd/alloc"], []),
    ],
)
def test_each_package_gets_the_features_that_it_has(flags, shop, stock):
    given = [
        Flags.of(target.arguments).features
        for target in targets_of(list(map(Package, WORKSPACE)), Flags.of(flags))
    ]
    assert given == [tuple(shop), tuple(stock)]


def test_a_feature_that_no_package_has_is_named():
    with pytest.raises(VcotError, match="no package has the feature `bulky`"):
        targets_of(list(map(Package, WORKSPACE)), Flags.of(["--features=bulky"]))
