"""A command's one execution step, and the script that it names."""

import posixpath
from collections.abc import Iterator

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.command.parser import INPUT
from gcontext_ls.formats.command.rendering import append_paragraph, render_step, stem_of
from gcontext_ls.formats.snippets import expand, snippet_for
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.command.family import EXAMPLE_SCRIPT, command_rule, wording_of
from gcontext_ls.rules.model import FileChange, Fix, Problem, Related, Severity
from gcontext_ls.text import Edit, Span, line_at

_STEP = render_step(EXAMPLE_SCRIPT, ["<input>"])


@command_rule("command-no-step", Severity.WARNING, _STEP, "Look the member up.")
def no_step(source: CommandSource) -> Iterator[Problem]:
    """A command never runs a stored script.

    A command holds wording only, and one `tool_run_script(path=...)` call. Without it the agent writes the logic
    anew on each use. Inline code and shell commands are logic that nothing checks, and that a repair cannot save.
    """
    command = source.command
    steps = wording_of(source).steps
    script = f"{posixpath.splitext(source.path)[0]}.py"
    remedy = f'call `tool_run_script(path="/{script}")`'
    if not steps:
        edits = append_paragraph(source.text, render_step(script, ["<input>"] if command.takes_input else []))
        yield Problem(
            _first_line(source),
            f"This command has no execution step, so the agent must improvise on each use. Tell it to {remedy}.",
            (Fix("Add the execution step", edits, automatic=False),),
        )
    elif not any(step.path or step.misnamed_path for step in steps):
        yield Problem(
            steps[0].span,
            "This step runs no stored script, so its logic cannot be checked, reused or repaired. "
            f"Put the logic in a script, and {remedy}.",
        )


@command_rule(
    "command-several-steps",
    Severity.WARNING,
    _STEP,
    f'{_STEP}\nThen run `tool_run_script(path="/{EXAMPLE_SCRIPT}", args=["--all"])`.',
)
def several_steps(source: CommandSource) -> Iterator[Problem]:
    """A command has more than one execution step.

    Each step is a round trip, and the agent may skip or reorder them. Running the script again after a repair does
    not count.
    """
    steps = wording_of(source).steps
    for step in steps[1:]:
        yield Problem(
            step.span,
            "This is not the command's first execution step, so each use costs another round trip that the agent may "
            "skip. Let one script do all the work.",
            related=(Related(steps[0].span, "The first step"),),
        )


@command_rule("command-malformed-step", Severity.ERROR, '["<input>"]', '"<input>"')
def malformed_step(source: CommandSource) -> Iterator[Problem]:
    """The execution step passes its arguments in a way that `tool_run_script` does not take.

    The script is named by `path=`, because the first parameter is `code`. `args` and `modules` are lists.
    """
    for step in wording_of(source).steps:
        if written := step.misnamed_path:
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


@command_rule("command-missing-script", Severity.ERROR, "find-member.py", "find_member.py")
def missing_script(source: CommandSource) -> Iterator[Problem]:
    """The execution step names a script that is not in the workspace.

    A path starts at the workspace's root, and its case matters.
    """
    for step in wording_of(source).steps:
        if (written := step.path) is None:
            continue
        path = layout.workspace_path(written.value)
        if INPUT in path or source.project.has_file(path):
            continue
        span = written.span if written.value else Span(written.span.start - 1, written.span.start)
        if path.startswith(".."):
            message = "This path leads out of the workspace, so the command always fails. Name a script inside it."
            yield Problem(span, message)
            continue
        fixes, remedy = [], "Create it, or correct the path."
        if '"' not in path and (meant := _meant_script(path, source.project.files)):
            # In a sentence, the path may be a link or an example.
            is_sure = step.is_call and layout.in_commands_folder(meant) and _folded(meant) == _folded(path)
            fixes.append(Fix(f"Run /{meant}", (Edit(written.span, f"/{meant}"),), automatic=is_sure))
            remedy = f"Did you mean `/{meant}`?"
        if path.endswith(".py"):
            content = Edit.insert(0, expand(snippet_for("script", path)))
            fixes.append(Fix(f"Create /{path}", elsewhere=(FileChange(path, (content,)),), automatic=False))
        yield Problem(span, f"The workspace has no such script, so the command always fails. {remedy}", tuple(fixes))


def _first_line(source: CommandSource) -> Span:
    body = source.command.wording.lstrip()
    return line_at(source.text, len(source.text) - len(body) if body else 0)


def _meant_script(path: str, files: frozenset[str]) -> str | None:
    scripts = sorted(filter(layout.is_python, files), key=lambda each: (not layout.in_commands_folder(each), each))
    same_name = next((each for each in scripts if _folded(each) == _folded(path)), None)
    neighbours = {stem_of(each): each for each in scripts if posixpath.dirname(each) == posixpath.dirname(path)}
    # By name alone: a shared folder and `.py` would make any two short paths alike.
    return same_name or neighbours.get(near_miss(stem_of(path), list(neighbours)[:500]) or "")


def _folded(path: str) -> str:
    return posixpath.basename(path).lower().replace("_", "-").removesuffix(".py")
