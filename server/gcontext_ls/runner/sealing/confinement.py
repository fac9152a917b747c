"""Keeps a process and its children away from the store, the keychain and our own process, as far as the system can."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from gcontext_ls.errors import UserError
from gcontext_ls.runner.process.model import Launch
from gcontext_ls.store.home import home_folder
from gcontext_ls.store.store import Store

if sys.platform == "linux":
    from gcontext_ls.runner.sealing import linux

_SEATBELT = "/usr/bin/sandbox-exec"
_SEATBELT_RULES = """(version 1) (allow default)
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(deny mach-priv-task-port process-info*)
(allow mach-priv-task-port process-info* (target same-sandbox))
(deny appleevent-send job-creation)
"""
_STILL_HOLDS = "Sealing still stops a key that a script prints, saves or sends from its environment"


def shortfall() -> str | None:
    """What this system cannot do, for a person to read."""
    if sys.platform == "linux" and (_has_namespaces() or linux.landlock_version() >= linux.GUARDS_FILES):
        if _has_abstract_bus():
            guards_bus = linux.landlock_version() >= linux.GUARDS_ABSTRACT_SOCKETS
        else:
            has_bus = any(path.is_socket() for path in _keychain_paths())
            guards_bus = not has_bus or _has_namespaces() or linux.landlock_version() >= linux.GUARDS_SOCKETS
        if guards_bus:
            return None
        return (
            f"This system cannot keep a run from your desktop's session bus. {_STILL_HOLDS}, and hides the store's "
            "files. It does not stop code that asks the keychain, or asks the desktop to start a program."
        )
    if sys.platform == "darwin" and _succeeds(_SEATBELT, "-p", _SEATBELT_RULES, "/usr/bin/true"):
        return None
    return (
        f"This system cannot confine a run. {_STILL_HOLDS}. It does not stop code that reads or changes the store, "
        "the keychain or the memory of gcontext-ls."
    )


def confined(launch: Launch, store: Store) -> Launch:
    """Where the system can confine a process, the launch either is confined or fails."""
    home = home_folder().absolute()
    files = [path for path in {*store.files, Store().path} if path.exists()]
    if linked := [path for path in files if path.stat().st_nlink > 1]:
        raise UserError(f"{linked[0]} has a hard link, which a script could read, so nothing ran. Delete the link.")
    # A link is listed as well as what it leads to, so that a script cannot point it elsewhere.
    outside = [each for path in files for each in (path, path.resolve()) if not each.is_relative_to(home)]
    outside = [path for path in outside if not path.is_relative_to(home.resolve())]
    keychain = [path.resolve() for path in _keychain_paths() if path.exists()]
    hidden = list(dict.fromkeys(map(str, [home.resolve(), home.parent.resolve() / home.name, *outside, *keychain])))
    if sys.platform == "linux":
        linux.forbid_core_file()
        hidden += _through_other_mounts(hidden)
        # A cover over a single file comes off when the file is replaced, and a link cannot be covered at all.
        needs_landlock = bool(outside) or home.is_symlink() or not _has_namespaces()
        use_landlock = needs_landlock and linux.landlock_version() >= linux.GUARDS_FILES
        guard_bus = _has_abstract_bus() and linux.landlock_version() >= linux.GUARDS_ABSTRACT_SOCKETS
        if _has_namespaces() or use_landlock:
            return launch._replace(before_exec=(linux.__file__, (hidden, _has_namespaces(), use_landlock, guard_bus)))
    if sys.platform == "darwin" and shortfall() is None:
        return launch._replace(command=[*seatbelt_command(hidden), *launch.command])
    return launch


def seatbelt_command(hidden: list[str]) -> list[str]:
    """Paths go in as parameters, so no name can change the rules."""
    # Seatbelt goes by path, so a folder above a hidden one must not be renamed.
    above = sorted({str(parent) for path in hidden for parent in Path(path).parents})
    rules = [f'(deny file-read* file-write* (subpath (param "P{index}")))' for index in range(len(hidden))]
    rules += [f'(deny file-write-unlink (literal (param "P{len(hidden) + index}")))' for index in range(len(above))]
    parameters = [word for index, path in enumerate([*hidden, *above]) for word in ("-D", f"P{index}={path}")]
    return [_SEATBELT, "-p", _SEATBELT_RULES + "\n".join(rules), *parameters]


def _through_other_mounts(paths: list[str]) -> list[str]:
    """Where else the same files appear, as under /mnt/wslg/distro on WSL, or in a bind mount of the home folder."""
    mount_points = []
    with suppress(OSError):
        for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
            device, _, escaped = line.split(b" ")[2:5]
            written = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), escaped)
            mount_points.append((device, os.fsdecode(written)))
    found = []
    for path in paths:
        # Only the mounts of its own file system are looked at, as one on a network may never answer.
        devices = {device for device, point in mount_points if f"{path}/".startswith(point.rstrip("/") + "/")}
        parts = path.split("/")
        for point in {point for device, point in mount_points if device in devices}:
            for start in range(1, len(parts) + 1):  # The mount may show any folder above the path, or the path itself.
                other = "/".join([point.rstrip("/"), *parts[start:]])
                with suppress(OSError):
                    if os.path.samestat(os.lstat(other), os.lstat(path)):
                        found.append(str(Path(other).parent.resolve() / Path(other).name))
    return [other for other in dict.fromkeys(found) if other not in paths]


def _keychain_paths() -> list[Path]:
    """The keychains' files, and the sockets that lead to a keychain or that start programs outside the run."""
    if sys.platform != "linux":
        return [Path.home() / "Library/Keychains"]
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    runtime = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    buses = re.findall(r"[:,]path=([^,;]+)", os.environ.get("DBUS_SESSION_BUS_ADDRESS", ""))
    files = [data / name for name in ("keyrings", "kwalletd", "python_keyring")]
    return [*files, runtime / "bus", runtime / "systemd", *(Path(unquote(bus)) for bus in buses)]


def _has_abstract_bus() -> bool:
    return "abstract=" in os.environ.get("DBUS_SESSION_BUS_ADDRESS", "")


def _has_namespaces() -> bool:
    return _succeeds(sys.executable, "-I", "-S", str(Path(__file__).with_name("linux.py")))


@cache
def _succeeds(*command: str) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", check=False).returncode == 0
