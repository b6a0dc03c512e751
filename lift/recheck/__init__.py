"""Check again what `vcot lift` wrote: its chains by the checker, and its tables and files against them."""
