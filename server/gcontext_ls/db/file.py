"""A file of a project. Its text is an input: all else that is known of it is a query."""

from typing import TYPE_CHECKING, Any, NewType

from gcontext_ls.db.query import Input

if TYPE_CHECKING:
    from gcontext_ls.db.project import Project

FileId = NewType("FileId", str)  # An absolute path, with `/`.


class File(Input[str | None]):
    """It holds None where there is no such file, and an empty text for one that cannot be read."""

    def __init__(self, project: "Project", path: str, text: str | None, language: str = "") -> None:
        super().__init__(text)
        self.project = project
        self.path = path  # Relative to the project's root.
        self.id = FileId(f"{project.root.rstrip('/')}/{path}")
        self.language = Input(language)  # Decides the file's kind where its name does not, as for an untitled buffer.
        self.memos: dict[Any, Any] = {}

    @property
    def text(self) -> str:
        return self.get() or ""
