"""Files that are written whole or not at all, and that appear together."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ireval.errors import InputError
from ireval.typing import FilePath, Format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LINKS = 40
EXTENSIONS: dict[str, Format] = {
    ".tsv": "tsv",
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
}


class Draft(NamedTuple):
    given: FilePath
    target: str
    hidden: str


_drafts: ContextVar[list[Draft] | None] = ContextVar("drafts", default=None)


def format_of(path: FilePath) -> Format:
    """The format of a result that a file's name asks for."""
    return EXTENSIONS.get(os.path.splitext(path)[1].lower(), "table")


def picture_format(path: FilePath) -> str:
    if (extension := os.path.splitext(path)[1][1:].lower()) not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return extension


def save_figure(figure: Figure, path: FilePath, force: bool = False) -> None:
    from matplotlib import rc_context

    protect_data(path, force)
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default. 42 is TrueType.
    with whole_file(path) as stream, rc_context({"pdf.fonttype": 42}):
        figure.savefig(stream, format=picture_format(path), dpi=150)


@contextmanager
def together() -> Iterator[list[Draft]]:
    """Hold back the files written in this block until the outermost one ends without an error."""
    drafts = _drafts.get()
    if drafts is not None:
        yield drafts
        return
    drafts = []
    token = _drafts.set(drafts)
    try:
        yield drafts
        _publish(drafts)
    finally:
        _drafts.reset(token)
        for draft in drafts:
            _remove(draft.hidden)


@contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once all of it is written."""
    name = os.path.expanduser(path)
    with writing_to(path):
        if _is_stream(name):
            # Opening /dev/stdout anew would empty the file that the shell is appending to.
            descriptor = _descriptor(name)
            with open(name if descriptor is None else os.dup(descriptor), "wb") as stream:
                yield stream
            return
        target = os.path.realpath(name)
        if os.path.exists(target) and not _is_writable(target):
            raise InputError(f"{os.fspath(path)}: cannot write it: it is write-protected")
        draft = Draft(path, target, _hidden_beside(target))
        with together() as drafts:
            drafts.append(draft)
            try:
                with open(draft.hidden, "xb") as stream:
                    with suppress(FileNotFoundError):
                        os.chmod(draft.hidden, os.stat(target).st_mode)
                    yield stream
            except BaseException:  # the caller may catch it, and go on to publish the rest
                _remove(draft.hidden)
                drafts.remove(draft)
                raise


def protect_data(path: FilePath, force: bool, own_tags: Collection[str] = ()) -> None:
    """Refuse to replace qrels or a run, unless it is a run with one of `own_tags`."""
    name = os.path.expanduser(path)
    if force or not os.path.isfile(name) or _is_stream(name):
        return
    from ireval.output.overwriting import has_tag, may_hold_data

    if may_hold_data(name) and not has_tag(name, own_tags):
        raise InputError(
            f"{os.fspath(path)}: this looks like qrels or a run. Choose another name for the "
            "output, or replace the file with --force (force=True)."
        )


@contextmanager
def writing_to(name: FilePath) -> Iterator[None]:
    """Turn a failure to write into an error that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{os.fspath(name)}: cannot write it: {error.strerror or error}") from None


def _publish(drafts: list[Draft]) -> None:
    """Put each draft in its place. If one fails, put back what the earlier ones replaced."""
    with ExitStack() as backups, ExitStack() as undo:
        for draft in drafts:
            with writing_to(draft.given):
                if not os.path.exists(draft.target):
                    undo.callback(_remove, draft.target)
                elif len(drafts) > 1:
                    backup = _hidden_beside(draft.target)
                    backups.callback(_remove, backup)
                    _back_up(draft.target, backup)
                    undo.callback(os.replace, backup, draft.target)
                os.replace(draft.hidden, draft.target)
        undo.pop_all()


def _back_up(path: str, backup: str) -> None:
    try:
        os.link(path, backup)
    except OSError:  # not every file system has hard links
        import shutil

        shutil.copy2(path, backup)


def _is_writable(path: str) -> bool:
    """Renaming a draft would ignore the file's permissions, as an administrator's access does."""
    return os.access(path, os.W_OK) and bool(os.stat(path).st_mode & 0o222)


def _hidden_beside(path: str) -> str:
    folder, base = os.path.split(path)
    return os.path.join(folder, f".{os.urandom(6).hex()}.{base[-100:]}")


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


def _is_stream(name: str) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which cannot be replaced."""
    return _descriptor(name) is not None or (os.path.exists(name) and not os.path.isfile(name))


def _descriptor(name: str) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(MAX_LINKS):
        folder, base = os.path.split(name)
        if base.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(base)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None
