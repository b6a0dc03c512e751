"""How a file is laid out: its line ends, its indentation, and which comments belong to what follows."""

import re

from lift.verus.source.model import Source


class Margins:
    def __init__(self, source: Source) -> None:
        self.text = source.text
        self.newline = "\r\n" if "\r\n" in self.text else "\n"
        indents = re.findall(r"\{[ \t]*\r?\n([ \t]+)\S", self.text)
        self._spaces = "  " if "  " in indents else "    "
        has_tabs = 2 * sum("\t" in indent for indent in indents) > len(indents)
        self._usual = "\t" if has_tabs else self._spaces
        self._comments = {comment.end: comment.start for comment in source.comments}

    def indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def unit_at(self, offset: int) -> str:
        """One level of indentation. A file may mix tabs and spaces, so the line at an offset decides."""
        return {"\t": "\t", " ": self._spaces, "": self._usual}[self.indent_at(offset)[-1:]]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, offset) + 1 : offset].strip()

    def line_end_before(self, offset: int) -> int:
        end = self.text.rfind("\n", 0, offset)
        return end - (self.text[end - 1] == "\r")

    def with_comments(self, offset: int) -> int:
        """Where the comments start that stand directly above an offset."""
        while True:
            end = len(self.text[:offset].rstrip())
            start = next((self._comments[e] for e in (end, end + 1) if e in self._comments), None)
            if start is None or not self.starts_line(start) or self.text.count("\n", end, offset) > 1:
                return offset
            offset = start
