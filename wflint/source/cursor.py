"""Finds where tokens stand while a tree is lowered in source order.

libcst's position provider costs three parses and overflows on long chains. Following along in the
text costs almost nothing: each string is taken as it is met, so only keywords, punctuation and
comments can lie between one token and the next.
"""

from wflint.source.file import Site, SourceFile


class LostPlace(AssertionError):
    """The tree has a token that the text has not."""


class Cursor:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._text = file.text
        self._offset = 0

    def take(self, token: str) -> Site:
        """Moves past the next `token` that is outside a comment."""
        text, offset = self._text, self._offset
        while (start := text.find(token, offset)) >= 0:
            if (comment := text.find("#", offset, start)) < 0:
                self._offset = start + len(token)
                return Site(self._file, start, self._offset)
            offset = text.find("\n", comment) + 1 or len(text)
        raise LostPlace(f"lost the place at {token!r}, line {self._file.position(offset)[0]}")

    def take_name(self, name: str) -> Site:
        """Like `take`, but passes over a keyword that happens to hold `name`."""
        text, passed = self._text, self._offset
        while True:
            site = self.take(name)
            follows_letter = site.start > passed and text[site.start - 1].isalpha()
            if not follows_letter and not text[site.end : site.end + 1].isalpha():
                return site
            self._offset = site.start + 1

    def move_to(self, offset: int) -> None:
        self._offset = offset

    def since(self, first: Site) -> Site:
        """From the start of `first` to here."""
        return Site(self._file, first.start, self._offset)

    def here(self) -> Site:
        return Site(self._file, self._offset, self._offset)
