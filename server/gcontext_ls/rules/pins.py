"""Pins that cannot hold together, for the header and manifest rules alike."""

from collections.abc import Iterator, Sequence

from gcontext_ls.db.project import Dependency
from gcontext_ls.formats.requirements import find_clashes, parse_requirement
from gcontext_ls.rules.model import Problem, Related, Severity


def clashing_pins(path: str, dependencies: Sequence[Dependency], requires_python: str = "") -> Iterator[Problem]:
    """Each clash that the file at `path` has a part in. Its own entries come last in `dependencies`."""
    for clash in find_clashes(tuple(each.requirement for each in dependencies), requires_python):
        *earlier, last = involved = [dependencies[index] for index in clash.indices]
        if last.path != path:
            continue
        elsewhere = any(each.path != path for each in earlier)
        pins = " and ".join(_describe(each, with_path=elsewhere) for each in involved)
        effect = "the install fails" if clash.everywhere else "the install fails wherever their markers hold together"
        yield Problem(
            last.span,
            f"No version satisfies {pins}, so {effect}. " + ("Change one of them." if earlier else "Widen the range."),
            related=tuple(Related(each.span, "The other pin.") for each in earlier if each.path == path),
            severity=None if clash.everywhere else Severity.WARNING,
        )


def _describe(dependency: Dependency, *, with_path: bool) -> str:
    """Never with its URL, which may hold a password."""
    parsed = parse_requirement(dependency.requirement)
    assert parsed
    pin = f"`{parsed.name}` from a URL" if parsed.url else f"`{parsed.name}{parsed.specifier}`"
    return f"{pin} in {dependency.path}" if with_path else pin
