"""The address and limits of `sheaf serve`."""

from pydantic import BaseModel


class WebSettings(BaseModel):
    pass
