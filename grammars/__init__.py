"""Lark grammars, installed as `lift.grammars`."""
