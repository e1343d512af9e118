"""Where a cache's bytes live: a folder, or anything that fsspec reaches."""

import contextlib
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from pipeline.errors import BuildError, InputError
from pipeline.paths import expand_user
from pipeline.privacy import without_secrets_of
from pipeline.records import read_if_present, write_whole

REQUESTS_AT_ONCE = 16
S3_OPTIONS = {
    # s3fs has retries of its own.
    "config_kwargs": {"connect_timeout": 5, "retries": {"max_attempts": 0}, "max_pool_connections": REQUESTS_AT_ONCE},
    "max_concurrency": 1,  # or it asks for each file's size before reading it
}


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    size: int
    time: float


class StorageError(BuildError):
    """The cache cannot be reached or written, which is no fault of the stage that met it."""


class Denied(StorageError):
    """The cache is there, but this user may not do that."""


class Storage:
    location: str
    is_distant = False
    requests_at_once = 1

    def read(self, path: str) -> bytes | None:
        raise NotImplementedError

    def write(self, path: str, data: bytes) -> None:
        raise NotImplementedError

    def touch(self, path: str) -> None:
        raise NotImplementedError

    def delete(self, path: str) -> None:
        raise NotImplementedError

    def entries(self, folder: str) -> list[Entry]:
        raise NotImplementedError

    @contextlib.contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each file system has errors of its own
            cause = str(getattr(error, "strerror", None) or error) or type(error).__name__
            kind = Denied if _is_denial(error) else StorageError
            raise kind(f"cache: cannot {action} {self.location}: {without_secrets_of(self.location, cause)}") from None


def _is_denial(error: Exception) -> bool:
    if code := _s3_code(error):
        return code == "AccessDenied"  # and not a wrong key, which is a PermissionError too
    return (
        isinstance(error, PermissionError | NotImplementedError)
        or getattr(error, "errno", None) == errno.EROFS
        or getattr(error, "status", None) in (403, 405, 501)  # HTTP
        or str(error).startswith(("550 ", "553 "))  # FTP
    )


def _s3_code(error: Exception) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


class Folder(Storage):
    """Not through fsspec: writes must be atomic, and a build with nothing to do cannot wait for that import."""

    def __init__(self, location: str) -> None:
        self._root = expand_user(location).absolute()
        self.location = str(self._root)
        if self._root.is_file():
            raise InputError(f"cache: {location} is a file, not a folder.")

    def read(self, path: str) -> bytes | None:
        try:
            return read_if_present(f"{self.location}/{path}")
        except Exception:
            with self._reporting("read"):  # entered only now, since a no-op reads a thousand
                raise

    def write(self, path: str, data: bytes) -> None:
        with self._reporting("write to"):
            write_whole(self._root / path, data)

    def touch(self, path: str) -> None:
        with contextlib.suppress(OSError):  # a read-only cache still serves
            os.utime(f"{self.location}/{path}")

    def delete(self, path: str) -> None:
        with self._reporting("delete from"):
            folder = (self._root / path).parent
            if folder.is_dir() and not os.access(folder, os.W_OK):  # said of an absent file too, as a server would
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            (self._root / path).unlink(missing_ok=True)

    def entries(self, folder: str) -> list[Entry]:
        found = []
        with (
            self._reporting("list"),
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(self._root / folder) as listing,
        ):
            for entry in listing:
                with contextlib.suppress(FileNotFoundError):
                    stat = entry.stat()
                    found.append(Entry(f"{folder}/{entry.name}", stat.st_size, stat.st_mtime))
        return found


class Remote(Storage):
    is_distant = True

    def __init__(self, location: str) -> None:
        import fsspec

        self.location = location
        is_s3 = location.startswith(("s3://", "s3a://"))
        options = S3_OPTIONS if is_s3 else {}
        try:
            self._system, self._root = fsspec.url_to_fs(location, use_listings_cache=False, **options)
        except Exception as error:  # some connect at once
            extra = ' For S3, install the extra: pip install ".[s3]".' * (is_s3 and isinstance(error, ImportError))
            kind = InputError if isinstance(error, ImportError | ValueError) else StorageError
            raise kind(f"cache: cannot open {location}: {without_secrets_of(location, str(error))}.{extra}") from None
        self.requests_at_once = REQUESTS_AT_ONCE if self._system.async_impl else 1  # the others have one connection

    def read(self, path: str) -> bytes | None:
        with self._reporting("read"):
            try:
                return self._system.cat_file(f"{self._root}/{path}")
            except OSError as error:
                # To a user who may read but not list, S3 says that an absent file is forbidden.
                code = _s3_code(error)
                if code == "AccessDenied" or (isinstance(error, FileNotFoundError) and code != "NoSuchBucket"):
                    return None
                raise

    def write(self, path: str, data: bytes) -> None:
        with self._reporting("write to"):
            try:
                self._system.pipe_file(f"{self._root}/{path}", data)
            except FileNotFoundError:
                if self._system.async_impl:  # an object store has no folders, and its bucket is not ours to make
                    raise
                self._system.makedirs(f"{self._root}/{path.rpartition('/')[0]}", exist_ok=True)
                self._system.pipe_file(f"{self._root}/{path}", data)

    def touch(self, path: str) -> None:
        """Only for an empty file: a server changes a file's time by writing it."""
        self.write(path, b"")

    def delete(self, path: str) -> None:
        with self._reporting("delete from"), contextlib.suppress(FileNotFoundError):
            self._system.rm_file(f"{self._root}/{path}")

    def entries(self, folder: str) -> list[Entry]:
        self.read(f"{folder}/0")  # a listing does not tell an empty cache from a missing bucket
        with self._reporting("list"), contextlib.suppress(FileNotFoundError):
            listing = self._system.ls(f"{self._root}/{folder}", detail=True)
            return [Entry(f"{folder}/{each['name'].rpartition('/')[2]}", each["size"], _time(each)) for each in listing]
        return []


def _time(details: dict) -> float:
    stamp = next(
        (details[name] for name in ("LastModified", "last_modified", "mtime", "created") if name in details), 0
    )
    return stamp.timestamp() if isinstance(stamp, datetime) else float(stamp)
