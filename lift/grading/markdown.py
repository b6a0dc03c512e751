"""Take the code out of a model's reply, which is Markdown at best."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

# Without these two rules, a fence that is indented or follows a tag is still a fence.
_READER = MarkdownIt("commonmark").disable(["code", "html_block", "inline"])
_THOUGHT_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_FENCE = re.compile(r"(`{3,})")
_MARGIN = re.compile(r"[ \t>]*")
#: A language, perhaps with the name of a file.
_INFO = re.compile(r"[\w,+-]*([ \t:]+\S+\.\w+\"?)?[ \t]*$| ?(rust|verus)\b(?! *!)")
_PROSE = re.compile(r"(diff|patch|console|shell|bash|sh|math|latex)\b")
_NAMING_COMMENT = re.compile(r"[ \t]*//[ \t]*(\w+:[ \t]*)?\S+[ \t]*\n")
_TAG = re.compile(r"</\w+>|^[ \t]*(<\w+>)+(?!::)", re.MULTILINE)
_ITEM = re.compile(
    r"""^[ \t]*(//|/\*|\#!?\[|use[ ]+[\w{]*(::|;)|\w+![ ]*(\w+[ ]*)?\{
        |(pub\S*[ ]+)?(\w+[ ]+){0,3}fn[ ]+\w+[(<]
        |impl\b.*\{|(pub\S*[ ]+)?(mod|struct|enum|trait|const|type)[ ]+\w+[ ]*[{;<(:=])
    |(?<=:[ ])(use[ ]vstd::|verus![ ]*\{)""",
    re.MULTILINE | re.VERBOSE,
)
_STATEMENT = re.compile(
    r"""^[ \t]*(assert[ ]*\(|assert[ ]forall|proof[ ]*\{|invariant\w*\b|broadcast[ ]use|let[ ].*=
        |(if|match|while|for|loop)\b.*\{|[\w:.<>]+!?[ ]*\(.*[;(,][ \t]*$|\w+![ ]*\{)""",
    re.MULTILINE | re.VERBOSE,
)
_LAST_LINE = re.compile(r"([};]|\*/)[ \t]*(//.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """Code that starts on `line` of the reply. `label` is the text that may name its file."""

    code: str
    line: int = 1
    label: str = ""


def said(reply: str) -> str:
    """A reply less its thinking, with every line where it was. The opening tag may be in the prompt."""
    text = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    pieces, done, opened = [], 0, None
    for tag in _THOUGHT_TAG.finditer(text):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
            continue
        start = done if opened is None else opened
        pieces += [text[done:start], "\n" * text.count("\n", start, tag.end())]
        done, opened = tag.end(), None
    return "".join(pieces) + text[done:]


def fenced(text: str) -> Iterator[Block]:
    """Each code block, labelled by the line before it, its info string and a first comment."""
    numbered = list(_fences_apart(text))
    before = ""
    for token in _READER.parse("\n".join(line for _, line in numbered)):
        if token.type == "inline":
            before = token.content.rpartition("\n")[2]
        elif token.type == "fence" and token.map and token.content.strip() and not _PROSE.match(token.info):
            comment = _NAMING_COMMENT.match(token.content)
            label = f"{before} {token.info} {comment[0] if comment else ''}"
            yield Block(token.content.removesuffix("\n"), numbered[token.map[0] + 1][0], label)
            before = ""


def _fences_apart(text: str) -> Iterator[tuple[int, str]]:
    """Give each fence a line of its own, as Markdown demands. A line of comment has no fence."""
    for number, line in enumerate(text.replace("\r", " ").split("\n"), 1):
        first, *rest = [line] if line.lstrip().startswith("//") else _FENCE.split(line)
        margin = first if _MARGIN.fullmatch(first) else ""
        if not rest or first != margin:
            yield number, first
        for fence, after in zip(rest[::2], rest[1::2], strict=True):
            named = info[0] if (info := _INFO.match(after)) else ""
            yield number, margin + fence + named
            if after[len(named) :].strip():
                yield number, margin + after[len(named) :]


def bare(text: str) -> Block | None:
    """From the first line that looks like code to the last, so without the prose and tags around it."""
    text = _TAG.sub("", text)
    has_items = re.search(r"\bfn +\w+ *[(<]|\bverus *! *\{", text)
    first = (has_items and _ITEM.search(text)) or _STATEMENT.search(text)
    if not first:
        return None
    end = max((line.end() for line in _LAST_LINE.finditer(text, first.start())), default=first.end())
    if first.re is _STATEMENT and not text[:end].endswith(";"):  # A clause or a value ends at no `;`.
        end = (text + "\n\n").index("\n\n", end)
    return Block(text[first.start() : end], text.count("\n", 0, first.start()) + 1)
