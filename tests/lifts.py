"""Ways to look at a lifted program."""

from lift.audit.comparison import executable
from lift.verus.source import parse, walk


def text_of(result):
    return result.program.files[result.program.root]


def has_lines(text, function, *lines):
    """Whether some lines follow each other in a function, whatever their indentation."""
    source = parse(text)
    body = source[next(found for found in source.functions if found.name == function and found.body)]
    return "\n".join(["", *lines, ""]) in "\n".join(line.strip() for line in body.splitlines())


def executable_tokens(text):
    """Those of each function that is compiled, less ghost code, spare braces and a name for a result."""
    source = parse(text)
    compiled = (function for function in source.functions if function.mode == "exec" and function.body)
    return [(f.name, [token.text for token in walk(executable(source, f.body))]) for f in compiled]
