"""What the sentences of a command ask the agent to do, however they are worded. Only English is judged."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from gcontext_ls.rules.command import phrases
from gcontext_ls.text import Span

# Wording past this is not judged, and neither is the rest of a longer sentence.
MAX_WORDING = 100_000
_MAX_SENTENCE = 1000

_BREAK = r"(?<!e\.g)(?<!i\.e)[.!?][*_)\"']*+(?=\s|\Z)|\n[ \t\r]*+(?=\n|[-*+>|] |\d+[.)] |#|```)|^#+ [^\n]*+"
_SECTION_BREAK = r"\n[ \t\r]*+\n(?![ \t]*+(?:[-*+]|\d+[.)]) )|\n#+ "
_LIST_ITEM = r"(?:[-*+]|\d+[.)])(?: |$)"


class Sentence(NamedTuple):
    start: int
    text: str  # In lower case, with spaces for line ends, and as long as it is in the file.
    after_failure: bool  # An earlier sentence of its paragraph or list, or its heading, speaks of a failure.
    banned: bool  # It is in a list of things not to do.

    def is_negated(self, offset: int) -> bool:
        """Whether the clause that leads up to an offset forbids what stands there."""
        before = _pattern(phrases.NOT_A_NEGATION).sub(";", self.text[max(0, offset - 120) : offset])
        before = _pattern(phrases.INTERJECTION).sub(r"\1", before)
        if _has(r", (?:\w+ )?n?or\b", self.text):  # One negation covers a whole list.
            before = before.replace(",", "")
        if condition := _pattern(rf"{phrases.CONDITION}[^,]*+,|{phrases.IF_IT_FAILS}").search(before):
            before = (
                before[: condition.start()] * bool(_has(phrases.NEGATION, before[: condition.start()]))
                + before[condition.end() :]
            )
        return self.banned or _has(phrases.NEGATION, _pattern(phrases.CLAUSE_BREAK).split(before + "x x x ")[-1])

    def asks(self, action: str) -> re.Match[str] | None:
        return next((each for each in _pattern(action).finditer(self.text) if not self.is_negated(each.start())), None)

    def forbids(self, action: str) -> bool:
        return any(self.is_negated(each.start()) for each in _pattern(action).finditer(self.text))

    def on_success(self) -> "Sentence":
        """Without what it says to do after a failure."""
        clause = _pattern(rf"(?!unless)(?:{phrases.IF_IT_FAILS}).*?(?=;|\b(?:otherwise|else)\b|$)")
        return self._replace(text=clause.sub("", self.text))

    def span_of(self, found: re.Match[str]) -> Span:
        return Span(*found.span()).shifted(self.start)


def is_english(wording: str) -> bool:
    """English until there is good evidence of another language."""
    text = wording[:MAX_WORDING].lower()
    return len(_pattern(phrases.OTHER_LANGUAGE).findall(text)) <= max(2, len(_pattern(phrases.ENGLISH).findall(text)))


def relays_output(wording: str) -> bool:
    sentences = [each.on_success() for each in _sentences(wording)]
    if any(map(_relays_faithfully, sentences)):
        return True
    # A bare "show the output" will do, unless the agent is told to put it in other words.
    return not rewords(wording) and any(map(_shows_output, sentences))


def rewords(wording: str) -> bool:
    """Whether the agent is to put the output in other words, and not just to add a summary after it."""
    return any(each.asks(phrases.REWORD) and not _has(phrases.IN_ADDITION, each.text) for each in _sentences(wording))


def handles_failure(wording: str) -> bool:
    return any(each.after_failure or _has(phrases.IF_IT_FAILS, each.text) for each in _sentences(wording))


def asks_for_code_block(wording: str) -> Span | None:
    for sentence in _sentences(wording):
        found = _pattern(phrases.CODE_BLOCK).search(sentence.text)
        if found and _relays_faithfully(sentence) and not _is_about_failure(sentence):
            before = sentence.text[max(0, found.start() - 100) : found.start()]
            if not _has(phrases.OUTSIDE, before):
                return sentence.span_of(found)
    return None


def repair_request(wording: str) -> tuple[Span | None, bool]:
    """Where the agent is told to repair a failing script, and whether it is told to save the repair."""
    sentences = _sentences(wording)
    unsaved = None
    for index, sentence in enumerate(sentences):
        is_failure = _is_about_failure(sentence)
        is_trouble = is_failure or _has(phrases.IF_THE_RUN, sentence.text) or sentence.asks(phrases.REPAIR_THE_SCRIPT)
        if is_trouble and (repair := sentence.asks(phrases.REPAIR) or _saves_script(sentence)):
            if any(each.asks(phrases.SAVE) for each in sentences[index : index + 5]):
                return sentence.span_of(repair), True
            if is_failure:
                unsaved = unsaved or sentence.span_of(repair)
    return unsaved, False


def requests_to_read(wording: str) -> Iterator[Span]:
    """Where the agent is told to read or copy the script, other than to repair it. One place a sentence."""
    for sentence in _sentences(wording):
        found = None if sentence.after_failure else sentence.asks(phrases.READ)
        if found and not _is_excused(found):
            yield sentence.span_of(found)


def is_aside(wording: str, step: Span, *, repeats: bool) -> bool:
    """Whether a step is only named: in order to forbid it, or again after a repair."""
    sentence = next((each for each in reversed(_sentences(wording)) if each.start <= step.start), None)
    if not sentence:
        return False
    offset = step.start - sentence.start
    forbidding = r"(?:\b(?:never|not|avoid|instead of|rather than)|n['\u2019]t)(?: (?:use|call|run)\w*)?[ `*]*$"
    if _has(forbidding, sentence.text[max(0, offset - 40) : offset]):
        return True
    return repeats and (_is_about_failure(sentence) or _has(rf"{phrases.AGAIN}|example|e\.g", sentence.text))


def _relays_faithfully(sentence: Sentence) -> bool:
    text = sentence.text
    if sentence.asks(phrases.FAITHFULLY) and (sentence.asks(phrases.PASS_ON) or _has(phrases.OUTPUT, text)):
        return not _has(phrases.INPUT_WORDS, _clause_with(phrases.FAITHFULLY, text))
    return sentence.forbids(phrases.ALTER) and (_has(phrases.OUTPUT, text) or bool(sentence.forbids(phrases.REWORD)))


def _shows_output(sentence: Sentence) -> bool:
    if sentence.after_failure or sentence.forbids(phrases.FAITHFULLY):
        return False
    if sentence.asks(phrases.SHOW_OUTPUT):
        return True
    is_for_reader = sentence.asks(phrases.PRODUCT) and sentence.asks(phrases.FOR_THE_READER)
    return bool(is_for_reader) and not (sentence.asks(phrases.OTHER_USE) or _has(r"\{\{|tool_run_", sentence.text))


def _saves_script(sentence: Sentence) -> re.Match[str] | None:
    """In "if it finds a member, save it", `it` is not the script."""
    is_meant = _is_about_failure(sentence) or _has(r"script|code", sentence.text)
    return sentence.asks(phrases.SAVE_THE_SCRIPT) if is_meant else None


def _clause_with(pattern: str, text: str) -> str:
    return next((part for part in reversed(re.split(r"[,;)]| and | then ", text)) if _has(pattern, part)), text)


def _is_about_failure(sentence: Sentence) -> bool:
    return sentence.after_failure or _has(phrases.FAILURE, _pattern(phrases.FILE_NAME).sub("", sentence.text))


def _is_excused(request: re.Match[str]) -> bool:
    before, after = request.string[: request.start()], request.string[request.end() :]
    rest_of_clause = re.split(r";|, (?:and|but) | and if ", after)[0]
    return (
        _has(rf"{phrases.IF_IT_FAILS}|{phrases.TO_REPAIR}", before)
        or _has(rf"{phrases.TO_REPAIR}|{phrases.IF_IT_FAILS}|\bis (?:not|never|unnecessary|forbidden)", rest_of_clause)
        or _has(r"\b(?:for th(?:at|is)|in that case|only then|to do (?:so|that))\b", before + after)
        or _has(phrases.ON_REQUEST, request.string)
        or not _has(phrases.BEFORE_AN_ORDER, before[-200:])
        # "Reading the script is a waste" asks for nothing.
        or (_has(r"^\w+ing ", request[0]) and not _has(r"\b(?:by|with|after) $", before))
    )


@lru_cache(maxsize=1)
def _sentences(wording: str) -> list[Sentence]:
    found: list[Sentence] = []
    heading = lead = ""  # `lead` introduces a list, as "If it fails:" and "Do not:" do.
    failing = False
    for start, gap, text in _pieces(wording):
        if text.startswith("#"):
            heading = text
        if _has(_SECTION_BREAK, gap + text[:5]):
            lead = ""
        if _has(_SECTION_BREAK, gap + text[:5]) or _pattern(_LIST_ITEM).match(text):
            failing = False
        in_context = failing or _has(phrases.IF_IT_FAILS, lead) or _has(phrases.FAILURE_HEADING, heading)
        sentence = Sentence(start, text, in_context, _has(phrases.BAN, lead) or _has(phrases.BAN, heading))
        found.append(sentence)
        if text.rstrip("* ").endswith(":"):
            lead = text
        # Once the repair is saved, the failure has been dealt with.
        failing = (failing or _has(phrases.IF_IT_FAILS, text)) and not sentence.asks(phrases.SAVE)
    return found


def _pieces(wording: str) -> Iterator[tuple[int, str, str]]:
    """Each sentence's offset, the space before it, and its text."""
    # A letter whose lower case is longer would shift the offsets.
    text = wording[:MAX_WORDING].replace("\u0130", "i").lower().replace("\r\n", " \n").replace("\r", "\n")
    start = 0
    for end in [*(each.end() for each in _pattern(_BREAK).finditer(text)), len(text)]:
        if piece := text[start:end].strip():
            first = text.index(piece[0], start)
            yield first, text[start:first][-100:], piece[:_MAX_SENTENCE].replace("\n", " ")
            start = first + len(piece)
        else:
            start = max(start, end - 100)


def _has(pattern: str, text: str) -> bool:
    return bool(_pattern(pattern).search(text))


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE)
