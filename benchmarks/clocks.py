"""Time that other work on the machine doesn't swell."""

import resource


def children_cpu() -> float:
    """Seconds, of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
