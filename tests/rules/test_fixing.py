from hypothesis import given, settings
from hypothesis import strategies as st

from gcontext_ls.rules.fixing import compatible_edits, fixing_edits
from gcontext_ls.rules.model import Finding, Fix, Severity
from gcontext_ls.text import Edit, Span, apply_edits

changes = st.tuples(st.integers(0, 30), st.integers(0, 4), st.text("xy", max_size=3))


def finding(text, position, removed, written):
    start = position % (len(text) + 1)
    edit = Edit(Span(start, min(start + removed, len(text))), written)
    return Finding("", Severity.ERROR, edit.span, "", (Fix("", (edit,)),))


@settings(max_examples=500)
@given(st.text("ab", max_size=20), st.lists(st.lists(changes, min_size=1, max_size=4), max_size=5))
def test_rounds_of_fixes_become_edits_that_repeat_nothing_of_the_file(original, rounds):
    remaining, expected = iter(rounds), [original]

    def check(text):
        found = [finding(text, *change) for change in next(remaining, [])]
        expected[0] = apply_edits(text, compatible_edits(found))
        return found

    edits = fixing_edits(original, check)
    assert apply_edits(original, edits) == expected[0]
    assert {letter for edit in edits for letter in edit.text} <= set("xy")
