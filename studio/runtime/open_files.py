import sys
from contextlib import suppress

MIN_OPEN_FILES = 10_240


def allow_open_files(count: int = 0) -> None:
    """Every waiting request or call holds a socket, and most systems start a process with room for 1,024 or fewer."""
    if sys.platform != "win32":
        import resource

        count = max(count, MIN_OPEN_FILES)
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                limit = count if hard == resource.RLIM_INFINITY else min(count, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
