"""Find defects in specifications, proofs and tasks."""
