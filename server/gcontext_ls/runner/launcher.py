"""The first code in a script's process. It reads the script from a pipe and runs it as `python SCRIPT` would.

It runs on the script's Python, which may be as old as 3.8, and a warm run waits for all that it imports.
"""

# ruff: noqa: PTH119, PTH120, PTH123 - pathlib is slow to import
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, TracebackType

    # The source, its path if it has one, `sys.argv`, and any arguments for `start_debugger`.
    Request = tuple[str | bytes, str, list[str], tuple[str, str, int, str] | None]


def receive() -> "Request":
    """The source is bytes when it is just what the disk holds."""
    descriptor = int(os.environ.pop("GCONTEXT_FEED"))
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.open_osfhandle(descriptor, os.O_RDONLY)
    with open(descriptor, "rb") as pipe:
        message: Request = marshal.loads(pipe.read())
    return message


def cache_bytecode_of_libraries() -> None:
    """Libraries start quickly, and no `__pycache__` appears beside the user's files."""
    libraries = (sys.prefix + os.sep, os.path.dirname(os.__file__) + os.sep)
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        if path.startswith(libraries):
            write(loader, path, data, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[assignment, method-assign]
    sys.dont_write_bytecode = False


def show_lines(name: str, text: str) -> None:
    """Make tracebacks, warnings and `inspect` quote the text that runs, whatever the disk holds."""
    import linecache

    linecache.cache[name] = (len(text), None, [line + "\n" for line in text.split("\n")], name)


def report_threads_with_shown_lines() -> None:
    import threading

    def report(failure: threading.ExceptHookArgs) -> None:
        import traceback

        if failure.exc_type is not SystemExit:
            print(f"Exception in thread {getattr(failure.thread, 'name', '')}:", file=sys.stderr)
            traceback.print_exception(failure.exc_type, failure.exc_value, failure.exc_traceback)

    threading.excepthook = report


def hide_own_frames(name: str, source: "str | bytes", standard_path: "list[str]") -> None:
    """Have the report of the exception in flight start at the script."""
    chosen_hook = sys.excepthook

    def report(kind: "type[BaseException]", error: BaseException, frames: "TracebackType | None") -> None:
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        hook = chosen_hook
        if hook is sys.__excepthook__ and isinstance(source, str):  # Python's own hook would quote the disk.
            own_path, sys.path = sys.path, standard_path  # A sibling such as token.py must not break the report.
            import traceback

            show_lines(name, source)
            hook, sys.path = traceback.print_exception, own_path
        hook(kind, error.with_traceback(frames), frames)
        if kind is KeyboardInterrupt:
            sys.exit(130)  # The imports above make Python forget why it is exiting.

    sys.excepthook = report


def start_debugger(debugpy_file: str, host: str, port: int, token: str) -> None:
    """Load our own copy of debugpy, so that the environment is just that of a run, and wait for the breakpoints."""
    from importlib import import_module, util

    for name in list(os.environ):
        if name.startswith(("DEBUGPY_LOG", "PYDEVD_DEBUG", "PYDEV_DEBUG")):  # Its logs would hold values.
            del os.environ[name]
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # Or it warns of Python's own frozen modules.
    spec = util.spec_from_file_location("debugpy", debugpy_file)
    assert spec and spec.loader
    debugpy = sys.modules["debugpy"] = util.module_from_spec(spec)
    spec.loader.exec_module(debugpy)
    debugpy.configure(subProcess=False)
    # Within a container it would cut strings at 128 characters, and so in the middle of a key. We cut after masking.
    shortener = import_module("_pydevd_bundle.pydevd_safe_repr").SafeRepr
    shortener.maxother_inner = shortener.maxother_outer
    import_module("pydevd").PyDB.ignore_system_exit_code = lambda *_: True  # Exiting with a usage line is no crash.
    debugpy.connect((host, port), access_token=token)
    debugpy.wait_for_client()


def compiled(source: "str | bytes", name: str) -> "CodeType":
    try:
        return compile(source, name, "exec", dont_inherit=True)
    except SyntaxError:
        pass
    try:  # The compiler quotes the faulty line from the file of that name, which may hold other text.
        return compile(source, "<unsaved>", "exec", dont_inherit=True)
    except SyntaxError as error:
        error.filename = name
        raise


def main() -> None:
    source, path, arguments, debugger = receive()
    name = path or "<code>"
    script = type(sys)("__main__")
    script.__builtins__ = sys.modules["builtins"]  # type: ignore[attr-defined]
    if path:
        script.__file__ = path
    sys.modules["__main__"], sys.argv = script, arguments
    if path and isinstance(source, str):
        show_lines(name, source)
        report_threads_with_shown_lines()
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    if debugger:
        start_debugger(*debugger)
    standard_path = sys.path[:]
    folder = os.path.dirname(os.path.realpath(path)) if path else ""
    # A command is named for what it does, and /calendar must not hide that module from every command.
    sys.path.insert(len(sys.path) if os.path.basename(folder) == "_commands" else 0, folder)
    cache_bytecode_of_libraries()
    try:
        exec(compiled(source, name), vars(script))
    except BaseException:
        hide_own_frames(name, source, standard_path)
        raise


if __name__ == "__main__":
    main()
