"""From proofs to steps, and the certificates of those steps."""
