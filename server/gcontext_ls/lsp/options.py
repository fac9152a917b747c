"""What a client may pass as `initializationOptions`, and as the argument of a command."""

from typing import Any, NamedTuple

from lsprotocol import types

from gcontext_ls.errors import UserError


class Options(NamedTuple):
    extension: bool = False  # The client shows run output and results itself.
    trusted: bool = True  # When false, nothing runs and nothing reaches the cloud.
    scan: bool = True  # Whether files that are not open are checked too.

    @classmethod
    def parse(cls, given: Any) -> "Options":
        known = given.items() if isinstance(given, dict) else ()
        return cls(**{key: value for key, value in known if key in cls._fields and isinstance(value, bool)})


class Arguments(NamedTuple):
    """A command's one argument: a JSON object, or just a URI."""

    given: dict[str, Any]

    @classmethod
    def parse(cls, given: Any) -> "Arguments":
        if isinstance(given, str):
            return cls({"uri": given})
        if given and not isinstance(given, dict):
            raise UserError('The argument must be an object, such as {"uri": "file:///…"}.')
        return cls(given or {})

    @property
    def uri(self) -> str | None:
        return self.text("uri")

    @property
    def workspace(self) -> str | None:
        """A place in the workspace that is meant, which an untitled buffer does not tell."""
        return self.text("workspace") or self.uri

    @property
    def range(self) -> types.Range | None:
        place = self.given.get("range")
        try:
            return types.Range(types.Position(**place["start"]), types.Position(**place["end"])) if place else None
        except (KeyError, TypeError, ValueError):
            raise UserError("`range` must be an LSP range.") from None

    def flag(self, key: str) -> bool:
        return self.given.get(key) is True

    def text(self, key: str) -> str | None:
        value = self.given.get(key)
        if value is None or isinstance(value, str):
            return value
        raise UserError(f"`{key}` must be a string.")

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.given.get(key) or []
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return tuple(value)
        raise UserError(f"`{key}` must be a list of strings.")
