"""How people sign in."""

from pydantic import BaseModel


class AuthSettings(BaseModel):
    pass
