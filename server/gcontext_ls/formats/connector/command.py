"""How the connector reads a command's frontmatter: as flat `key: value` lines."""

from gcontext_ls.formats.command.frontmatter import Frontmatter
from gcontext_ls.text import Located, lines_from


def description_shown(text: str, frontmatter: Frontmatter) -> Located | None:
    """What it shows, and the line that it takes that from."""
    start, end = frontmatter.content
    for line in reversed(list(lines_from(text[:end], start))):
        key, colon, value = line.of(text).partition(":")
        if colon and key.strip() == "description":
            return Located(" ".join(value.strip().strip("\"'").split()), line)
    return None
