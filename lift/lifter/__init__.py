"""From proofs to steps in the source: bind, plan, passes and print, with the checker on every chain."""
