"""Lift Z3's proofs of Verus programs into checked steps and benchmark tasks."""
