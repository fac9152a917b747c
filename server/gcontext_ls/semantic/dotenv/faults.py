"""Every fault of a `.env` file, and the names whose value they lose."""

from collections.abc import Container

from gcontext_ls.formats.dotenv.parser import Dotenv, references
from gcontext_ls.semantic.dotenv.lines import split_faults
from gcontext_ls.semantic.dotenv.model import LineFault
from gcontext_ls.semantic.dotenv.values import value_faults

# A check cannot see the environment of a later run, so it counts on these alone.
_USUAL_VARIABLES = frozenset({"HOME", "USER", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATH", "TMPDIR", "TEMP"})


def find_faults(dotenv: Dotenv, variables: Container[str] = _USUAL_VARIABLES) -> list[LineFault]:
    faults, well_formed = split_faults(dotenv)
    faults += value_faults(dotenv.text, well_formed, variables)
    return sorted(faults, key=lambda fault: fault.span)


def lost_values(dotenv: Dotenv, variables: Container[str]) -> dict[str, LineFault]:
    """Each name that plainly does not get the value written for it, with the fault to blame."""
    pending = [fault for fault in reversed(find_faults(dotenv, variables)) if fault.loses]
    lost: dict[str, LineFault] = {}
    for entry in dotenv.entries:
        while pending and pending[-1].span.start < entry.span.start:
            _blame(pending.pop(), lost)
        # A new value for the name makes up for an earlier fault, unless it is built from a lost value.
        inherited = [lost[each.name] for each in references(entry.value) if each.name in lost]
        if inherited:
            lost[entry.name] = inherited[0]
        elif entry.value:
            lost.pop(entry.name, None)
    for fault in reversed(pending):
        _blame(fault, lost)
    return lost


def _blame(fault: LineFault, lost: dict[str, LineFault]) -> None:
    lost.update(dict.fromkeys(fault.loses, fault))
