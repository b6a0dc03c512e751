"""From steps to Verus source."""
