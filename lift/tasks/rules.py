"""What the prompt says of the grader's rules."""

REFUSED = (
    "An answer is refused if it adds trust (`assume`, `admit`, `axiom`, `external_body`), switches off a "
    "check such as that of termination, or exploits a known soundness bug of Verus. So is one that adds "
    "`cfg`, `unsafe`, a module, datatype, trait, `impl` or macro definition, or reads a file."
)
