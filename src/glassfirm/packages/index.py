"""What a reference in a package means. It may be a slug, a name or a path."""

import posixpath
from collections.abc import Iterator

from glassfirm.packages.markdown import Document, slug_of, unique


class Index:
    """Documents of one kind, each under a slug of its own."""

    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}
        self._paths: dict[str, str] = {}
        self._aliases: dict[str, str] = {}

    def __iter__(self) -> Iterator[tuple[str, Document]]:
        return iter(self.documents.items())

    def add(self, document: Document, slug: str = "") -> str:
        wanted = slug or slug_of(document.line("slug"), document.place, document.name)
        slug = unique(wanted, self.documents)
        self.documents[slug] = document
        self._paths[document.path.lower()] = slug
        if document.place == posixpath.basename(document.folder):
            self._paths[document.folder.lower()] = slug
        for alias in (document.line("slug"), document.place, document.name, document.line("title")):
            self._aliases.setdefault(alias.lower(), slug)
        return slug

    def at(self, reference: str, within: Document) -> str | None:
        """The slug of the document at a path, which starts at `within` or at the package's root."""
        relative, from_root = within.leading_to(reference), posixpath.normpath(reference)
        return self._paths.get(relative.lower()) or self._paths.get(from_root.lower())

    def find(self, reference: str, within: Document) -> str | None:
        if not reference:
            return None
        if "/" in reference and (found := self.at(reference, within)):
            return found
        # Paperclip exports a skill as owner/repository/name.
        last = reference.rstrip("/").rpartition("/")[2]
        for name in (reference.lower(), last.lower(), slug_of(last)):
            if name in self.documents:
                return name
            if name in self._aliases:
                return self._aliases[name]
        return None
