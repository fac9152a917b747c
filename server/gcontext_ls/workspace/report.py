"""Findings as plain records: the JSON of `check`, and what agents are given."""

from typing import NotRequired, TypedDict

from gcontext_ls.text import LineIndex
from gcontext_ls.workspace.checker import Report


class Record(TypedDict):
    """Lines and columns start at 1. Columns count code points, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    code: str
    severity: str
    message: str
    commit: NotRequired[str]  # Only with `--history`.


def as_records(report: Report, shown_path: str) -> list[Record]:
    if not report.source or not report.findings:
        return []
    lines = LineIndex(report.source.text)
    records = []
    for finding in report.findings:
        (line, column), (end_line, end_column) = map(lines.position, finding.span)
        records.append(
            Record(
                path=shown_path,
                line=line + 1,
                column=column + 1,
                end_line=end_line + 1,
                end_column=end_column + 1,
                code=finding.code,
                severity=finding.severity.value,
                message=finding.message,
            )
        )
        if report.commit:
            records[-1]["commit"] = report.commit
    return records
