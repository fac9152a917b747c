"""Pieces of the messages about the cloud."""

_LONGEST_QUOTE = 300


def printable(text: str) -> str:
    """Text from the cloud or the disk, made unable to drive a terminal or to forge a line of a report."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:_LONGEST_QUOTE])
    return f"{shown}…" if len(text) > _LONGEST_QUOTE else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
