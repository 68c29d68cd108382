"""A pool of warm worker processes.

PDFium is not thread-safe and a call into it cannot be interrupted, so it only ever runs in a
process that can be killed. A crash or a hang costs that job; the next one starts a new worker.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from msgspec import msgpack

from render.errors import BusyError, UnreadableError, WorkerLostError
from render.jobs import Job, Reply, Request, receive, send

JOB_SECONDS = 60.0
MAX_WORKERS = 4


def default_size() -> int:
    return min(os.cpu_count() or 1, MAX_WORKERS)


class Worker:
    def __init__(self) -> None:
        self.last_path = ""
        self.process = subprocess.Popen(
            # -P: a folder named `render` in the user's working directory is not this package.
            [sys.executable, "-P", "-m", "render.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def ask(self, job: Job, seconds: float) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.last_path = job.path
        deadline = time.monotonic() + seconds
        watchdog = threading.Timer(seconds, self.process.kill)
        watchdog.daemon = True
        try:
            send(self.process.stdin, msgpack.encode(Request(job, seconds)))
            # Only now, so that the worker is busy while the thread starts.
            watchdog.start()
            return msgpack.decode(receive(self.process.stdout), type=Reply)
        except EOFError, OSError:
            if time.monotonic() >= deadline:
                raise WorkerLostError(f"it took over {seconds:g} s to read") from None
            raise WorkerLostError("it crashed the reader or needed too much memory") from None
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        self.process.kill()
        # Leaving the block closes the pipes, which may hold half a request, and reaps the child.
        with suppress(OSError), self.process:
            pass


class Workers:
    """Run jobs from any thread. Workers start when first needed and stay until `close`.

    With `max_waiting`, a job that would queue behind that many others is refused at once.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        max_waiting: int | None = None,
        seconds: float = JOB_SECONDS,
    ) -> None:
        self.size = size or default_size()
        self._seconds = seconds
        self._max_waiting = max_waiting
        self._turns = threading.Semaphore(self.size)
        self._lock = threading.Lock()
        self._admitted = 0
        self._idle: list[Worker] = []
        self._all: set[Worker] = set()

    @property
    def process_ids(self) -> list[int]:
        with self._lock:
            return [worker.process.pid for worker in self._all]

    @property
    def is_idle(self) -> bool:
        return not self._admitted

    def warm(self, count: int = 1) -> None:
        """Start workers ahead of their first job, without waiting for them."""
        with self._lock:
            while len(self._all) < min(count, self.size):
                self._idle.append(self._start())

    def run[T](self, job: Job, result: type[T]) -> T:
        with self._lock:
            if self._max_waiting is not None and self._admitted >= self.size + self._max_waiting:
                raise BusyError("too many pages are being drawn")
            self._admitted += 1
        try:
            with self._turns:
                reply = self._ask(job)
        finally:
            with self._lock:
                self._admitted -= 1
        if reply.refusal:
            raise UnreadableError(reply.refusal)
        return msgpack.decode(reply.result, type=result)

    def close(self) -> None:
        with self._lock:
            workers, self._all, self._idle = self._all, set(), []
        for worker in workers:
            worker.stop()

    def _ask(self, job: Job) -> Reply:
        worker = self._take(job.path)
        try:
            reply = worker.ask(job, self._seconds)
        except BaseException:
            with self._lock:
                self._all.discard(worker)
            worker.stop()
            raise
        with self._lock:
            self._idle.append(worker)
        return reply

    def _take(self, path: str) -> Worker:
        with self._lock:
            # One that died while idle must not be blamed on the next file.
            for dead in [each for each in self._idle if each.process.poll() is not None]:
                self._idle.remove(dead)
                self._all.discard(dead)
                dead.stop()
            if not self._idle:
                return self._start()
            # The worker that last saw this file may still hold its pixels.
            worker = next((each for each in self._idle if each.last_path == path), self._idle[-1])
            self._idle.remove(worker)
            return worker

    def _start(self) -> Worker:
        worker = Worker()
        self._all.add(worker)
        return worker
