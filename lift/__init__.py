"""Lift Z3's proofs of Verus programs into checked steps and benchmark tasks.

Each command of `vcot` but `cache` is a function here. They load on first use, so that an import is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lift.errors import VcotError as VcotError
    from lift.pipeline.commands.audit import audit_inputs as audit_inputs
    from lift.pipeline.commands.check import check_lifted as check_lifted
    from lift.pipeline.commands.doctor import diagnose as diagnose
    from lift.pipeline.commands.explain import explain_proofs as explain_proofs
    from lift.pipeline.commands.export import export_dataset as export_dataset
    from lift.pipeline.commands.grade import grade_answers as grade_answers
    from lift.pipeline.commands.lift import lift_programs as lift_programs
    from lift.pipeline.commands.mask import mask_programs as mask_programs
    from lift.pipeline.commands.patching import stabilize_programs as stabilize_programs
    from lift.pipeline.commands.patching import trim_programs as trim_programs
    from lift.pipeline.commands.record import record_programs as record_programs
    from lift.pipeline.commands.report import write_report as write_report
    from lift.pipeline.commands.summary import Summary as Summary
    from lift.pipeline.execution.runner import Runner as Runner
    from lift.pipeline.grader import Grader as Grader
    from lift.pipeline.recipes.run import run_recipe as run_recipe

_HOMES = {
    "Grader": "lift.pipeline.grader",
    "Runner": "lift.pipeline.execution.runner",
    "Summary": "lift.pipeline.commands.summary",
    "VcotError": "lift.errors",
    "audit_inputs": "lift.pipeline.commands.audit",
    "check_lifted": "lift.pipeline.commands.check",
    "diagnose": "lift.pipeline.commands.doctor",
    "explain_proofs": "lift.pipeline.commands.explain",
    "export_dataset": "lift.pipeline.commands.export",
    "grade_answers": "lift.pipeline.commands.grade",
    "lift_programs": "lift.pipeline.commands.lift",
    "mask_programs": "lift.pipeline.commands.mask",
    "record_programs": "lift.pipeline.commands.record",
    "run_recipe": "lift.pipeline.recipes.run",
    "stabilize_programs": "lift.pipeline.commands.patching",
    "trim_programs": "lift.pipeline.commands.patching",
    "write_report": "lift.pipeline.commands.report",
}

if not TYPE_CHECKING:  # Hidden, or a type checker would take every misspelt name for an attribute.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'lift' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
