"""Where a program has a construct that a known soundness flaw of Verus or vstd needs."""
