import ast
import re
import tomllib
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp
import pytest

from lift import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_a_wheel_gets_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("lift/**/*.py")}
    assert set(listed) == found | {"lift.data", "lift.grammars", "lift.pipelines"}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


SOURCES = sorted(ROOT.glob("lift/**/*.py"))
#: What the symbols of Verus's encoding have in them, and neither prose nor Rust does.
SYMBOL = re.compile(
    r"""%%|\w!\w+\.|\.\?|!skolem|&%|\b(req|ens|tmp|fuel|Poly|TYPE|Self|no|tuple|mut_ref_\w+)%|%(Poly|[IBRF]\b)
    |\b(user|internal|prelude)_(vstd|core|fuel|ens|req|$)|VERUS_ghost|verus_tmp
    |^(Poly|Dcr|has_type|has_resolved|ext_eq|[nui]Clip|[ui](Inv|Hi|Lo)|Euc(Div|Mod)|fuel_\w+)$""",
    re.VERBOSE,
)


def spelled_symbols(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [text for text in strings if isinstance(text, str) and SYMBOL.search(text)]


def test_only_the_encoding_package_and_one_file_of_the_checker_spell_a_symbol_of_verus():
    spelling = {path.relative_to(ROOT).as_posix(): spelled_symbols(path) for path in SOURCES}
    assert len(spelling["lift/verus/encoding/symbols.py"]) > 30
    del spelling["lift/kernel/symbols.py"]
    assert not {name: found for name, found in spelling.items() if found and "/encoding/" not in name}


def test_the_checker_is_short_enough_to_read_with_all_that_it_imports():
    graph = grimp.build_graph("lift", exclude_type_checking_imports=True, cache_dir=None)
    own = graph.find_descendants("lift.kernel")
    modules = own.union(*map(graph.find_upstream_modules, own))
    modules |= {module.rsplit(".", depth)[0] for module in modules for depth in (1, 2)}
    assert modules.issuperset(set().union(*map(graph.find_upstream_modules, modules)))
    assert {module.split(".")[1] for module in modules - {"lift"}} == {"errors", "kernel", "smt"}
    files = [Path(import_module(module).__file__) for module in modules]
    assert sum(file.read_text(encoding="utf-8").count("\n") for file in files) < 2_000


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("lift", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)


@pytest.mark.parametrize("name", [name for name in vars(limits) if name.isupper() and name != "MIB"])
def test_the_manual_states_each_limit(name):
    assert f"`{name}`" in (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
