"""Why a file gave no result. The type says whether trying again can help.

RenderError
├── UnreadableError   damaged, password-protected, or past a limit: it will happen again
├── WorkerLostError   the worker crashed or was stopped for taking too long
├── BusyError         too many jobs are waiting: come back shortly
└── OcrMissingError   Tesseract, or its data for a language, is not installed
"""


class RenderError(Exception):
    pass


class UnreadableError(RenderError):
    pass


class WorkerLostError(RenderError):
    pass


class BusyError(RenderError):
    pass


class OcrMissingError(RenderError):
    pass
