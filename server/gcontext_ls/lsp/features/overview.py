"""What the extension shows in its side view and offers in its prompts."""

import posixpath
from typing import Any

from gcontext_ls.assist.invocation import quotes_its_input
from gcontext_ls.db.sources import CommandSource, PythonSource
from gcontext_ls.formats import layout
from gcontext_ls.lsp.features.runs import last_arguments
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.history import Run, past_runs
from gcontext_ls.workspace.registry import list_secrets
from gcontext_ls.workspace.roots import find_root

_RUNS_SHOWN = 30


@server.handles("gcontext/overview")
def overview(params: Any) -> Result:
    server.files.follow_disk()
    roots = {
        *server.scanned_roots,
        *server.files.roots,
        *(root for folder in server.folders if (root := find_root(folder))),
    }
    # The extension offers each of these to agents, for sync and for new files.
    served = sorted(root for root in roots if server.is_within_reach(root))
    return {"workspaces": [_outline(server.checker.workspace_at(root)) for root in served]}


@server.handles("gcontext/describe")
def describe(params: Any) -> Result:
    from gcontext_ls.workspace.promotion import command_path, default_description, default_name, names_of

    arguments = Arguments.parse(params)
    document = server.document(arguments.uri)
    source, workspace = server.source_of(document), server.workspace_for(arguments.workspace)
    typed = last_arguments.get(document.key, "")
    command = source.command if isinstance(source, CommandSource) else None
    name = description = ""
    if isinstance(source, PythonSource):
        name = default_name(source.project, source.path)
        if name in names_of(source.project, source.path):
            description = source.project.commands[command_path(name)].description
        description = description or default_description(document.text)
    return {
        "rootUri": workspace.root.as_uri() if workspace else None,
        "modules": list(_modules(workspace)) if workspace else [],
        "lastArguments": "" if server.checker.project(workspace).redactor.quotes_value(typed) else typed,
        "takesInput": bool(command and command.takes_input),
        "quotesInput": bool(command and quotes_its_input(command)),
        "usage": server.redact(command.usage) if command else "",
        "name": name,
        "description": server.redact(description),
    }


@server.handles("gcontext/runs")
def runs(params: Any) -> Result:
    """The latest runs in the workspaces at `uris`, newest first."""
    listed = []
    for uri in Arguments.parse(params).texts("uris"):
        if workspace := server.workspace_for(uri):
            listed += [(run, workspace) for run in past_runs(workspace.root)[:_RUNS_SHOWN]]
    listed.sort(key=lambda each: each[0].started, reverse=True)
    return {"runs": [_run_item(*each) for each in listed[:_RUNS_SHOWN]]}


def _run_item(run: Run, workspace: Workspace) -> Result:
    return {
        "label": workspace.project.redactor.redact_message(run.command_line),
        "uri": (workspace.root / run.script).as_uri() if run.script in workspace.project.files else None,
        "started": run.started,
        "origin": run.origin,
        "profile": run.profile,
        "exitCode": run.exit_code,
        "duration": run.duration,
        "keyDestinations": run.key_destinations,
    }


def _modules(workspace: Workspace) -> dict[str, str]:
    """Each top-level module, and its manifest."""
    return {posixpath.dirname(path): path for path in workspace.project.manifests if path.count("/") == 1}


def _outline(workspace: Workspace) -> Result:
    project, modules = workspace.project, _modules(workspace)

    def item(name: str, path: str, description: str = "") -> Result:
        shown = project.redactor.redact_message(description)
        return {"name": name, "uri": (workspace.root / path).as_uri(), "description": shown}

    scripts: dict[str, list[Result]] = {name: [] for name in modules}
    other_scripts = []
    for path in sorted(project.files):
        if path.endswith(".py") and not path.startswith(".") and not layout.in_commands_folder(path):
            folder, _, rest = path.partition("/")
            if folder in modules:
                scripts[folder].append(item(rest, path))
            else:
                other_scripts.append(item(path, path))
    root_manifest = item(layout.MANIFEST_NAME, layout.MANIFEST_NAME, "serves every script")
    return {
        "uri": workspace.root.as_uri(),
        "name": workspace.root.name,
        "manifest": root_manifest if layout.MANIFEST_NAME in project.manifests else None,
        "modules": [
            item(name, path, project.manifests[path].description) | {"scripts": scripts[name]}
            for name, path in modules.items()
        ],
        "scripts": other_scripts,
        "commands": [
            item(posixpath.basename(path).removesuffix(".md"), path, command.description)
            for path, command in project.commands.items()
        ],
        "profile": project.profile.name,
        "secrets": [status._asdict() for status in list_secrets(project)],
        "seals": project.profile.seals,
    }
