from tests.upstreams.library import library

__all__ = ["library"]
