"""`gcontext-ls secrets`. A value comes from a hidden prompt, standard input or the form, and never from an argument."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gcontext_ls.cli.importing import ask_before_replacing, import_file
from gcontext_ls.cli.prompt import open_browser, read_piped, read_value
from gcontext_ls.cli.sealing import seal, unseal
from gcontext_ls.cloud import names as cloud
from gcontext_ls.cloud.form import open_form, save_form
from gcontext_ls.errors import UserError
from gcontext_ls.semantic.dotenv.faults import find_faults
from gcontext_ls.store.backend import change_backend, settle_at_start
from gcontext_ls.store.checks import check_name
from gcontext_ls.store.form.page import MAX_PAYLOAD_BYTES, SecretStatus
from gcontext_ls.store.profiles import DEFAULT, Note, profile_name, read_profiles, require_person
from gcontext_ls.store.store import Backend, NameTaken, Store
from gcontext_ls.text import LineIndex
from gcontext_ls.workspace import registry
from gcontext_ls.workspace.folder import Workspace, open_workspace, require_workspace
from gcontext_ls.workspace.roots import find_root, require_reach
from gcontext_ls.workspace.sharing import describe_users, doubtful_values, other_users

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_NO_VALUE_IN_ARGUMENTS = "A value is never an argument: `secrets set NAME` asks for it, or reads standard input."
_KINDS = {"plain": "setting", "command": "from a command", "link": "linked to default"}
_PROFILE_HELP = "use this profile in place of the workspace's"
_Action = Callable[[argparse.Namespace, Store], int | None]  # It may give an exit code.


class _QuietParser(argparse.ArgumentParser):
    """argparse quotes the arguments that it rejects, and here they may be a value."""

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        known, unknown = super().parse_known_args(*arguments, **options)
        if unknown:
            self.error(f"too many arguments, or an unknown option. {_NO_VALUE_IN_ARGUMENTS}")
        return known, []


def declare_secrets(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="P", help=_PROFILE_HELP)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True, parser_class=_QuietParser)

    def action(name: str, run: _Action, summary: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(action=run)
        added.add_argument("--profile", metavar="P", default=argparse.SUPPRESS, help=_PROFILE_HELP)
        if run in (_register, _unregister, _set, _unset, seal, unseal):
            added.add_argument("name", metavar="NAME")
        if run in (_set, _unset):
            added.add_argument("-y", "--yes", action="store_true", help="even if another workspace uses the value")
        return added

    listing = action("list", _list, "show each declared name, and whether it has a value")
    listing.add_argument("--format", choices=["text", "json"], default="text")
    listing.add_argument("--check", action="store_true", help="exit 1 if a value is missing")
    registering = action("register", _register, "add a name to the registry, or change its description")
    registering.add_argument("--description", metavar="D", help="what it opens, and whether it is read-only")
    action("unregister", _unregister, "take a name out of the registry, and keep its value")
    kind = action("set", _set, "store a value, from a hidden prompt or standard input").add_mutually_exclusive_group()
    kind.add_argument("--plain", action="store_true", help="it is a setting, and is never hidden")
    kind.add_argument("--from-command", metavar="CMD", help="run CMD for the value whenever a run needs it")
    kind.add_argument("--link", action="store_true", help="use the default profile's value")
    action("unset", _unset, "remove a value, and keep its name")
    sealing = action("seal", seal, "give runs a stand-in, and send the real value only to these hosts")
    sealing.add_argument("hosts", nargs="*", metavar="HOST[:PORT]", help="by default, the vendor's or the scripts'")
    sealing.add_argument("-y", "--yes", action="store_true", help="take the hosts that the scripts name")
    action("unseal", unseal, "give runs the real value again")
    importing = action("import", import_file, "take the entries of a .env file")
    importing.add_argument("file", type=Path, metavar="FILE")
    importing.add_argument("-y", "--yes", action="store_true", help="take what is proposed, and replace no value")
    using = action("use", _use, "show this workspace's profile, or bind it to one, which is made if need be")
    using.add_argument("chosen", nargs="?", metavar="PROFILE")
    setup = action("setup", _setup, "type values into a form in the browser")
    setup.add_argument("--no-browser", action="store_true", help="only print the form's address")
    choosing = action("backend", _backend, "show or change where values are kept, and move them")
    choosing.add_argument("backend", nargs="?", choices=[each.value for each in Backend])
    form = action("save-form", _save_form, "store what an editor's form sends on standard input")
    form.add_argument("--no-cloud", action="store_true", help="report neither new names nor presence")
    form.add_argument(
        "--format", choices=["text", "json"], default="text", help="json also gives a refusal, with exit 0"
    )


def secrets(options: argparse.Namespace) -> int:
    return options.action(options, Store.named(options.profile).at(find_root(Path.cwd()), Path.cwd())) or 0


def _list(options: argparse.Namespace, store: Store) -> int:
    if question := settle_at_start(store):
        _note(f"{question} Answer with `gcontext-ls secrets backend env` (move) or `keychain` (use them there).")
    if store.profile != DEFAULT:
        _note(f"Profile: {store.profile}")
    cloud.report_presence()  # It also brings the cloud's names up to date.
    statuses = registry.current_statuses(_workspace(), store)
    print(json.dumps(registry.as_listing(statuses), indent=2) if options.format == "json" else _table(statuses, store))
    _note_faults(store)
    doubts = doubtful_values(store, store.values(), [store.root] if store.root else [])
    doubtful = [doubts[status.name] for status in statuses if status.name in doubts]
    if doubtful:
        _note(f"{doubtful[0]}. Choose this workspace's profile with `gcontext-ls secrets use`.")
    return 1 if options.check and (doubtful or not all(status.present for status in statuses)) else 0


def _use(options: argparse.Namespace, store: Store) -> None:
    if options.chosen is None:
        print(store.profile)
        if others := [each.profile for each in store.every_profile()[1:]]:
            _note(f"Other profiles: {', '.join(others)}")
        return
    workspace = require_workspace(Path.cwd())
    is_new = profile_name(options.chosen) not in read_profiles().profiles
    bound = store.bind(options.chosen)
    print(f"{workspace.root} now uses the {'new ' if is_new else ''}profile {bound.profile} on this machine.")
    if missing := [status.name for status in registry.current_statuses(workspace, bound) if not status.present]:
        print(f"It has no value for {', '.join(missing)}. Run `gcontext-ls secrets setup` or `secrets import FILE`.")


def _register(options: argparse.Namespace, store: Store) -> None:
    print(cloud.register_name(_writable_workspace(), options.name, options.description, store))


def _unregister(options: argparse.Namespace, store: Store) -> None:
    print(cloud.unregister_name(_writable_workspace(), options.name))


def _set(options: argparse.Namespace, store: Store) -> int:
    name, values, note = options.name, {}, Note()
    check_name(name)
    if options.from_command is not None:
        note = Note(command=options.from_command)
    elif options.link:
        require_person("link a name to the default profile")
        note = Note(link=True)
    else:
        prompt = f"New value of {name}, to replace the stored one" if name in store.peek() else f"Value of {name}"
        values = {name: read_value(f"{prompt} (hidden): ")}
        note = Note(plain=True) if options.plain else Note()
    was_plain = store.notes().get(name, {}).get("plain")
    users = {} if options.yes else other_users(store, [name], [name] if sys.stdin.isatty() else [])
    try:
        replaced = store.set(values, keep=users, notes={name: note})
    except NameTaken:
        if not sys.stdin.isatty():
            raise UserError(
                f"{describe_users(users)} Nothing was stored. Give this workspace values of its own with "
                f"`gcontext-ls secrets use {store.free_profile_name()}`, or replace it for all of them with --yes."
            ) from None
        chosen = ask_before_replacing(describe_users(users), store)
        if chosen is None:
            print("Nothing was stored.")
            return 1
        store, replaced = chosen, chosen.set(values, notes={name: note})
    if values:
        print(f"{'Replaced the old value of' if replaced else 'Stored'} {name} in {store.location()}.")
    else:
        source = "the default profile" if options.link else "that command, whenever a run needs it"
        print(f"In the profile {store.profile}, {name} now comes from {source}.")
    if was_plain and not note:
        _note("It is no longer marked as a setting. To keep it readable, set it with --plain.")
    cloud.report_presence()
    _note_faults(store)
    return 0


def _unset(options: argparse.Namespace, store: Store) -> None:
    check_name(options.name)
    users = {} if options.yes else other_users(store, [options.name])
    try:
        had_value = store.set({}, remove=[options.name], keep=users)
    except NameTaken:
        raise UserError(f"{describe_users(users)} It was kept. To remove it for all of them, pass --yes.") from None
    print(f"Removed the value of {options.name}." if had_value else f"{options.name} had no value.")
    cloud.report_presence()


def _setup(options: argparse.Namespace, store: Store) -> None:
    from gcontext_ls.store.form.server import TIMEOUT_SECONDS

    workspace = _workspace()
    cloud.refresh_names()
    form = open_form(workspace.root if workspace else None, store, opened=Path.cwd())
    try:
        print(form.url, flush=True)
        _note(f"Open that address on this machine. It is good for one save, within {TIMEOUT_SECONDS / 60:.0f} minutes.")
        if not options.no_browser:
            open_browser(form.url)
        answer = form.wait()
    finally:
        form.close()
    print(answer.message if answer else "The form closed, and nothing was saved.")


def _backend(options: argparse.Namespace, store: Store) -> None:
    if options.backend:
        print(change_backend(store, Backend(options.backend)))
    else:
        print(store.chosen_backend() or Backend.ENV)
    _note_faults(store)  # A line that cannot be read is not moved either.


def _save_form(options: argparse.Namespace, store: Store) -> None:
    payload = read_piped(MAX_PAYLOAD_BYTES)
    answer = save_form(_workspace(), store, payload, opened=Path.cwd(), use_cloud=not options.no_cloud)
    if options.format == "json":
        print(json.dumps(answer._asdict()))
    elif answer.ok:
        print(answer.message)
    else:
        raise UserError(answer.message)


def _workspace() -> Workspace | None:
    return open_workspace(Path.cwd())


def _writable_workspace() -> Workspace | None:
    workspace = _workspace()
    if workspace:
        require_reach(workspace.root, [Path.cwd()])
    return workspace


def _table(statuses: list[SecretStatus], store: Store) -> str:
    if not statuses:
        return "No secrets are declared. Add one with `gcontext-ls secrets register NAME`."
    width = max(len(status.name) for status in statuses)
    lines, notes = [], store.notes()
    for name, description, modules, present in statuses:
        about = f"{description} ({', '.join(modules)})" if modules else description
        kinds = [f"[{label}]" for key, label in _KINDS.items() if notes.get(name, {}).get(key)]
        if hosts := notes.get(name, {}).get("hosts"):
            kinds.append(f"[sealed to {', '.join(hosts)}]")
        printable = " ".join([*kinds, _CONTROLS.sub(" ", about).strip()])
        lines.append(f"{'set' if present else 'missing':7}  {name:{width}}  {printable}".rstrip())
    return "\n".join(lines)


def _note_faults(store: Store) -> None:
    dotenv = store.file.read()
    if not find_faults(dotenv):
        return  # The usual case, which need not wait for the rules to be imported.
    from gcontext_ls.rules.model import Severity
    from gcontext_ls.workspace.checker import Checker

    lines = LineIndex(dotenv.text)
    for finding in Checker(store).check(store.path).findings:
        if finding.severity is not Severity.INFO:
            _note(f"{store.path}:{lines.position(finding.span.start)[0] + 1}: {finding.message}")


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
