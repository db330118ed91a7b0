"""How the search benchmarks sum up their timings."""

from statistics import median, quantiles


def p95(times: list[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def spread(times: list[float]) -> str:
    return f"{median(times):.1f} / {p95(times):.1f}"
