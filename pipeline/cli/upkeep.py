"""The commands that look after the cache."""

from pipeline.cli.terminal import count, say, size_text
from pipeline.config.jobs import Request, job_configs
from pipeline.config.settings import Settings, parse_size, read_settings
from pipeline.home import forget_old
from pipeline.store import gc as cache_gc
from pipeline.store.cache import Cache


def _settings(request: Request) -> Settings:
    return read_settings(next(job_configs(request)).config)


def verify(request: Request) -> int:
    """Read the whole cache and drop what is damaged."""
    found = cache_gc.verify(Cache(_settings(request).cache))
    say(f"{count(found.entries, 'result')} intact ({size_text(found.size)}); dropped {found.dropped:,} damaged")
    return 0


def gc(request: Request) -> int:
    """Trim the cache to `cache_size`, least recently used first."""
    settings = _settings(request)
    left = cache_gc.trim(Cache(settings.cache), parse_size(settings.cache_size))
    forget_old()
    dropped = f"{count(left.dropped, 'result')} ({size_text(left.freed)})"
    say(f"Dropped {dropped}; {left.entries:,} left ({size_text(left.size)})")
    return 0
