"""Working through a long queue on a few threads."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T], threads: int) -> Generator[R]:
    """Give results as they come, taking an item only when a thread is free for it."""
    running: set[Future[R]] = set()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.add(pool.submit(work, item))
            if len(running) == threads:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))
