"""Progress bars for long work. They go to stderr, and only when asked for."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track(
    items: Iterable[T], description: str, enabled: bool, total: int | None = None
) -> Iterable[T]:
    """Pass `items` through, showing a bar if `enabled`."""
    if not enabled:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, mininterval=0.5)
