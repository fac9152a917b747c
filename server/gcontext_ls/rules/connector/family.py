"""What the rules about the connector share."""

from collections.abc import Callable

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.rules.model import Check, Example, Severity, rule

# A cause and its remedy, in headers and manifests alike.
QUOTE_STRIPPED = "strips the quote that ends this marker", "Put the marker in parentheses"


def script_rule(name: str, bad: str, good: str, **files: str) -> Callable[[Check], Check]:
    """A warning for a script in a workspace. `bad` and `good` are its example, and `files` lie beside that."""
    neighbours = {f"stripe/{stem}.py": text for stem, text in files.items()}
    return rule(name, Severity.WARNING, PythonSource, Example("stripe/report.py", bad, good, neighbours))
