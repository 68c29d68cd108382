"""The worker process: one job at a time from standard input, until that closes."""

import faulthandler
import signal
import sys
from contextlib import suppress

from msgspec import Raw, msgpack
from PIL import Image
from pypdfium2 import PdfiumError

from render import jobs, pictures, text
from render.errors import UnreadableError
from render.pages import inspect, open_page

MEMORY_BYTES = 2 * 1024**3
ORPHAN_GRACE_SECONDS = 5


def perform(job: jobs.Job) -> object:
    if not isinstance(job, jobs.Region | jobs.Closeups | jobs.Inspect):
        pictures.forget_rasters()
    match job:
        case jobs.Inspect():
            return inspect(job.path, job.first, job.last)
        case jobs.ReadText():
            return text.read_pages(job.path, job.first, job.last)
        case jobs.ReadWords():
            return text.read_words(job.path, job.page)
        case jobs.Region():
            return pictures.region(job.path, job.page, job.box, job.size)
        case jobs.Closeups():
            return pictures.closeups(job.path, job.page, job.boxes, job.max_bytes)
    with open_page(job.path, job.page) as page:
        match job:
            case jobs.Render():
                return pictures.render(page, job.overview_bytes)
            case jobs.Overview():
                return pictures.overview(page, job.max_bytes)
            case jobs.Tiles():
                return pictures.tiles(page, job.boxes)
            case jobs.OcrImage():
                return pictures.for_ocr(page)


def answer(job: jobs.Job) -> jobs.Reply:
    try:
        return jobs.Reply(Raw(msgpack.encode(perform(job))))
    except UnreadableError as error:
        return jobs.Reply(refusal=str(error))
    except MemoryError:
        return jobs.Reply(refusal=f"it needs over {MEMORY_BYTES // 1024**3} GiB of memory")
    except PdfiumError, OSError, ValueError, SyntaxError:
        # Pillow reports damage as any of the last three.
        return jobs.Reply(refusal="it is damaged")


def limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        # macOS refuses this limit. There, as on Windows, the pixel limit bounds memory.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    # Ctrl-C reaches the whole process group; the parent decides what happens to its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    limit_memory()
    # Sizes are checked against our own limit before anything is decoded.
    Image.MAX_IMAGE_PIXELS = None
    Image.preinit()
    with suppress(EOFError):
        while True:
            request = msgpack.decode(jobs.receive(sys.stdin.buffer), type=jobs.Request)
            # Ends a hang even if the parent, which would have killed us, was itself killed.
            faulthandler.dump_traceback_later(request.seconds + ORPHAN_GRACE_SECONDS, exit=True)
            jobs.send(sys.stdout.buffer, msgpack.encode(answer(request.job)))
            faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
