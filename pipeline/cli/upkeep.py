"""The commands that look after the cache."""

from collections.abc import Callable

from pipeline.cli.terminal import count, say, size_text
from pipeline.config.jobs import Request, job_configs
from pipeline.config.settings import Settings, parse_size, read_settings
from pipeline.home import forget_old
from pipeline.store import gc as cache_gc
from pipeline.store.cache import Cache, trace_path


def _settings(request: Request) -> Settings:
    return read_settings(next(job_configs(request)).config)


def _where_allowed(cache: Cache, work: Callable[[Cache], cache_gc.Upkeep]) -> cache_gc.Upkeep:
    """Of a read-only cache, only this user's own results can be looked after."""
    absent = trace_path("0")  # these find out whether the cache is there, and whether deleting is allowed
    cache.storage.read(absent)
    cache.storage.delete(absent)
    if cache.storage.is_read_only:
        say(f"The cache is read-only here, so this covers only your own results in {cache.storage.own.location}.")
    return work(cache)


def verify(request: Request) -> int:
    """Read the whole cache and drop what is damaged."""
    found = _where_allowed(Cache(_settings(request).cache), cache_gc.verify)
    say(f"{count(found.entries, 'result')} intact ({size_text(found.size)}); dropped {found.dropped:,} damaged")
    return 0


def gc(request: Request) -> int:
    """Trim the cache to `cache_size`, least recently used first."""
    settings = _settings(request)
    left = _where_allowed(Cache(settings.cache), lambda cache: cache_gc.trim(cache, parse_size(settings.cache_size)))
    forget_old()
    dropped = f"{count(left.dropped, 'result')} ({size_text(left.freed)})"
    say(f"Dropped {dropped}; {left.entries:,} left ({size_text(left.size)})")
    return 0
