"""The checker: all that a sceptic has to read. It takes an SMT query and chains, and imports only `smt`.

Start at `chains.py`, which says what a chain is, and `checker.py`, which has the rules.
"""
