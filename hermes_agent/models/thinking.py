"""Parts a reply's text from its thinking, as the reply arrives."""

import re

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(f"({_OPEN}|{_CLOSE})")


def without_thinking(reply: str) -> str:
    splitter = Splitter()
    splitter.feed(reply)
    splitter.end(is_whole=True)
    return splitter.text


class Splitter:
    """However a reply is cut into pieces, `text` is what follows its last closing tag, outside any open one."""

    def __init__(self) -> None:
        self.text = self.thinking = ""
        self.has_tag = False
        self.began_inside = False  # the first tag was a closing one
        self.restarts = 0  # how often text has turned out to be thinking
        self.is_inside = False
        self._held = ""  # what may be the start of a tag

    def feed(self, piece: str) -> None:
        piece, self._held = self._held + piece, ""
        if "<" not in piece:
            return self._keep(piece)
        start = piece.rindex("<")
        if not piece.endswith(">") and (_OPEN.startswith(piece[start:]) or _CLOSE.startswith(piece[start:])):
            piece, self._held = piece[:start], piece[start:]
        for part in _TAG.split(piece):
            if part not in (_OPEN, _CLOSE):
                self._keep(part)
                continue
            self.began_inside |= part == _CLOSE and not self.has_tag
            self.has_tag, self.is_inside = True, part == _OPEN
            if part == _CLOSE and self.text:
                self.text, self.thinking = "", self.text + self.thinking
                self.restarts += 1

    def end(self, is_whole: bool) -> None:
        self._keep(self._held)
        self._held = ""
        if self.is_inside and is_whole and not self.has_tag:  # it did not think after all
            self.text, self.thinking = self.thinking, ""

    def _keep(self, part: str) -> None:
        if self.is_inside:
            self.thinking += part
        else:
            self.text += part.lstrip() if self.has_tag and not self.text else part
