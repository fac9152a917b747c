"""Finds the credentials in any text. For a file that may be Python, `semantic.hardcoded.detector` finds more."""

from gcontext_ls.secrecy.credential import Credential, without_overlaps
from gcontext_ls.secrecy.formats import find_formats
from gcontext_ls.secrecy.labelled import find_in_urls, find_labelled
from gcontext_ls.secrecy.values import SHORTEST_PASSWORD

__all__ = ["find_credentials", "find_formats"]


def find_credentials(text: str) -> list[Credential]:
    """Known formats, and the values that a name, a URL or a command line shows to be secret. In order of position."""
    if len(text) <= SHORTEST_PASSWORD:
        return []
    return without_overlaps(find_formats(text), find_in_urls(text), find_labelled(text))
