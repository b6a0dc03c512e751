"""Lift Z3's proofs of Verus programs into checked steps and benchmark tasks.

Each command of `vcot` is a function here. They load on first use, so that importing the package is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lift.errors import VcotError as VcotError
    from lift.pipeline.auditing import audit_inputs as audit_inputs
    from lift.pipeline.batch import lift_programs as lift_programs
    from lift.pipeline.doctor import diagnose as diagnose
    from lift.pipeline.explaining import explain_proofs as explain_proofs
    from lift.pipeline.exporting import export_dataset as export_dataset
    from lift.pipeline.grading import grade_answers as grade_answers
    from lift.pipeline.masking import mask_programs as mask_programs
    from lift.pipeline.recording import record_programs as record_programs
    from lift.pipeline.reporting import write_report as write_report
    from lift.pipeline.runner import Runner as Runner
    from lift.pipeline.running import run_recipe as run_recipe
    from lift.pipeline.summary import Summary as Summary

_HOMES = {
    "Runner": "lift.pipeline.runner",
    "Summary": "lift.pipeline.summary",
    "VcotError": "lift.errors",
    "audit_inputs": "lift.pipeline.auditing",
    "diagnose": "lift.pipeline.doctor",
    "explain_proofs": "lift.pipeline.explaining",
    "export_dataset": "lift.pipeline.exporting",
    "grade_answers": "lift.pipeline.grading",
    "lift_programs": "lift.pipeline.batch",
    "mask_programs": "lift.pipeline.masking",
    "record_programs": "lift.pipeline.recording",
    "run_recipe": "lift.pipeline.running",
    "write_report": "lift.pipeline.reporting",
}

if not TYPE_CHECKING:  # Hidden, or a type checker would take every misspelt name for an attribute.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'lift' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
