"""Terms, scripts, proofs and the solver process. Nothing here knows of Verus."""
