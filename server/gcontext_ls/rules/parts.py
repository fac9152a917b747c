"""Carries findings from the parts of a file, such as a notebook's cells, to their places in the file."""

from collections.abc import Callable, Iterator

from gcontext_ls.db.sources import OutputSource, Part, Source
from gcontext_ls.rules.model import Finding, Fix
from gcontext_ls.rules.silencing import names_silenced_after, silencing_edit


def findings_in_parts(source: Source, find: Callable[[Source], list[Finding]]) -> list[Finding]:
    """What `find` gives for each part, with spans and edits in the file."""
    found = [
        _in_file(part, finding)
        for part in source.parts or ()
        for finding in find(part.source)
        if finding.code not in names_silenced_after(part.follows)
    ]
    return sorted(found, key=lambda finding: finding.span)


def _in_file(part: Part, finding: Finding) -> Finding:
    locate = part.source_map.span_in_file
    related = tuple(each if each.file else each._replace(span=locate(each.span)) for each in finding.related)
    return finding._replace(span=locate(finding.span), related=related, fixes=tuple(_fixes_in_file(part, finding)))


def _fixes_in_file(part: Part, finding: Finding) -> Iterator[Fix]:
    """Only the part can tell where a silencing comment goes, so that is among them."""
    fixes = list(finding.fixes)
    if not isinstance(part.source, OutputSource) and (edit := silencing_edit(part.source, finding)):
        fixes.append(Fix(f"Ignore {finding.code} here", (edit,), automatic=False))
    for fix in fixes:
        edits = part.source_map.edits_in_file(fix.edits, finding.span)
        if edits is not None:
            yield fix._replace(edits=edits, value_at=fix.value_at and part.source_map.span_in_file(fix.value_at))
