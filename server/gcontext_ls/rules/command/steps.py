"""A command's one execution step, and the script that it names."""

import posixpath
import re
from collections.abc import Iterator

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.command.parser import INPUT
from gcontext_ls.formats.command.rendering import render_step, stem_of
from gcontext_ls.formats.command.steps import Argument, Step
from gcontext_ls.formats.snippets import new_script
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.command.common import EXAMPLE_SCRIPT, appended, example, steps_to_take, unless_readme
from gcontext_ls.rules.model import FileChange, Fix, Problem, Related, Severity, rule
from gcontext_ls.text import Edit, Span, line_at

_STEP = render_step(EXAMPLE_SCRIPT, takes_input=True)


@rule("command-no-step", Severity.WARNING, CommandSource, example(_STEP, "Look the member up."))
@unless_readme
def no_step(source: CommandSource) -> Iterator[Problem]:
    """A command never runs a stored script.

    A command holds wording only, and one `tool_run_script(path=...)` call. Without it the agent writes the logic
    anew on each use. Inline code and shell commands are logic that nothing checks, and that a repair cannot save.
    """
    command = source.command
    steps = steps_to_take(command)
    script = f"{posixpath.splitext(source.path)[0]}.py"
    remedy = f'call `tool_run_script(path="/{script}")`'
    if not steps:
        edits = appended(source.text, render_step(script, command.takes_input))
        yield Problem(
            _first_line(source),
            f"This command has no execution step, so the agent must improvise on each use. Tell it to {remedy}.",
            (Fix("Add the execution step", edits, automatic=False),),
        )
    elif not any(step.path or _misnamed_path(step) for step in steps):
        yield Problem(
            steps[0].span,
            "This step runs no stored script, so its logic cannot be checked, reused or repaired. "
            f"Put the logic in a script, and {remedy}.",
        )


@rule(
    "command-several-steps",
    Severity.WARNING,
    CommandSource,
    example(_STEP, f'{_STEP}\nThen run `tool_run_script(path="/{EXAMPLE_SCRIPT}", args=["--all"])`.'),
)
@unless_readme
def several_steps(source: CommandSource) -> Iterator[Problem]:
    """A command has more than one execution step.

    Each step is a round trip, and the agent may skip or reorder them. Running the script again after a repair does
    not count.
    """
    steps = steps_to_take(source.command)
    for step in steps[1:]:
        yield Problem(
            step.span,
            "This is not the command's first execution step, so each use costs another round trip that the agent may "
            "skip. Let one script do all the work.",
            related=(Related(steps[0].span, "The first step"),),
        )


@rule("command-malformed-step", Severity.ERROR, CommandSource, example('["<input>"]', '"<input>"'))
@unless_readme
def malformed_step(source: CommandSource) -> Iterator[Problem]:
    """The execution step passes its arguments in a way that `tool_run_script` does not take.

    The script is named by `path=`, because the first parameter is `code`. `args` and `modules` are lists.
    """
    for step in steps_to_take(source.command):
        if written := _misnamed_path(step):
            yield Problem(
                written.span,
                "`tool_run_script` takes a stored script only as `path=`, so this one is not run. Write `path=`.",
                (Fix("Pass it as `path=`", (Edit(Span(written.start, written.span.start), "path="),)),),
            )
        for name in ("args", "modules"):
            value = step.arguments.get(name)
            if value and (value.value[0] in "\"'" or value.value == INPUT):
                item = value.value if value.value != INPUT else f'"{INPUT}"'
                yield Problem(
                    value.span,
                    f"`{name}` is not a list here, so the tool refuses the call. Put it in square brackets.",
                    (Fix("Make it a list", (Edit(value.span, f"[{item}]"),)),),
                )


@rule("command-missing-script", Severity.ERROR, CommandSource, example("find-member.py", "find_member.py"))
@unless_readme
def missing_script(source: CommandSource) -> Iterator[Problem]:
    """The execution step names a script that is not in the workspace.

    A path starts at the workspace's root, and its case matters.
    """
    for written in filter(None, (step.path for step in steps_to_take(source.command))):
        path = layout.workspace_path(written.value)
        if path in source.project.files or INPUT in path:
            continue
        span = written.span if written.value else Span(written.span.start - 1, written.span.start)
        if path.startswith(".."):
            message = "This path leads out of the workspace, so the command always fails. Name a script inside it."
            yield Problem(span, message)
            continue
        fixes, remedy = [], "Create it, or correct the path."
        if '"' not in path and (meant := _meant_script(path, source.project.files)):
            is_sure = _folded(posixpath.basename(meant)) == _folded(posixpath.basename(path))
            fixes.append(
                Fix(
                    f"Run /{meant}",
                    (Edit(written.span, f"/{meant}"),),
                    automatic=is_sure and layout.in_commands_folder(meant),
                )
            )
            remedy = f"Did you mean `/{meant}`?"
        if path.endswith(".py"):
            content = Edit.insert(0, new_script(stem_of(path)))
            fixes.append(Fix(f"Create /{path}", elsewhere=(FileChange(path, (content,)),), automatic=False))
        yield Problem(span, f"The workspace has no such script, so the command always fails. {remedy}", tuple(fixes))


def _first_line(source: CommandSource) -> Span:
    body = source.command.wording.lstrip()
    return line_at(source.text, len(source.text) - len(body) if body else 0)


def _misnamed_path(step: Step) -> Argument | None:
    """A script's path that is given under another keyword than `path`, or under none."""
    if step.path or step.tool != "script":
        return None
    for name, written in step.arguments.items():
        value = written.unquoted.value
        if name not in ("args", "modules") and re.fullmatch(r"[\w./-]+\.py", value):
            return written
    return None


def _meant_script(path: str, files: frozenset[str]) -> str | None:
    scripts = sorted(filter(layout.is_python, files), key=lambda each: (not layout.in_commands_folder(each), each))
    name = _folded(posixpath.basename(path))
    same_name = next((each for each in scripts if _folded(posixpath.basename(each)) == name), None)
    neighbours = {stem_of(each): each for each in scripts if posixpath.dirname(each) == posixpath.dirname(path)}
    # By name alone: a shared folder and `.py` would make any two short paths alike.
    return same_name or neighbours.get(near_miss(stem_of(path), list(neighbours)[:500]) or "")


def _folded(name: str) -> str:
    return name.lower().replace("_", "-").removesuffix(".py")
