"""Findings as SARIF 2.1.0, for code scanning services."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from gcontext_ls import __version__
from gcontext_ls.rules.engine import all_rules
from gcontext_ls.rules.model import Rule
from gcontext_ls.rules.reference import explain
from gcontext_ls.workspace.report import Record

_LEVELS = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}


def as_sarif(records: list[Record], failures: list[str]) -> dict[str, Any]:
    codes = sorted({record["code"] for record in records})
    driver = {
        "name": "gcontext-ls",
        "version": __version__,
        "rules": [_descriptor(all_rules()[code]) for code in codes],
    }
    notifications = [{"level": "error", "message": _message(failure)} for failure in failures]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(record, codes.index(record["code"])) for record in records],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _escaped(text: str) -> str:
    """A single brace would start a placeholder, such as `{0}`."""
    return text.replace("{", "{{").replace("}", "}}")


def _message(text: str) -> dict[str, str]:
    return {"text": _escaped(text)}


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.explanation),
        "help": {"text": _escaped(rule.explanation), "markdown": _escaped(explain(rule))},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(record: Record, rule_index: int) -> dict[str, Any]:
    path = Path(record["path"])
    uri = path.as_uri() if path.is_absolute() else quote(record["path"], errors="surrogateescape")
    region = {
        "startLine": record["line"],
        "startColumn": record["column"],
        "endLine": record["end_line"],
        "endColumn": record["end_column"],
    }
    section = f"In {record['section']}: " if "section" in record else ""
    properties = {key: value for key, value in record.items() if key in ("commit", "cell", "cell_line")}
    return {
        "ruleId": record["code"],
        "ruleIndex": rule_index,
        "level": _LEVELS[record["severity"]],
        "message": _message(section + record["message"]),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        **({"properties": properties} if properties else {}),
    }
