"""All that vcot knows of the symbols in Verus's logs. A test keeps their spellings inside this package."""
