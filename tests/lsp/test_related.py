from gcontext_ls.db.project import MemoryProject
from gcontext_ls.lsp.diagnostics import as_diagnostic
from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.rules.model import Finding, Related, Severity
from gcontext_ls.text import Span


def test_a_related_location_is_placed_in_its_own_file():
    other = MemoryProject({"m/my helper.py": "\ufeff\n🙂 key"}).file("m/my helper.py")
    related = (Related(Span(4, 7), "there", other), Related(Span(4, 7), "here"))
    finding = Finding("rule", Severity.ERROR, Span(0, 1), "message", related=related)
    text = PositionedText.from_disk("one line", "utf-16")
    there, here = (each["location"] for each in as_diagnostic(finding, text, "file:///s.py")["relatedInformation"])
    assert (there["uri"], there["range"]["start"]) == ("file:///m/my%20helper.py", {"line": 1, "character": 3})
    assert (here["uri"], here["range"]["start"]) == ("file:///s.py", {"line": 0, "character": 4})
