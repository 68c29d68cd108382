"""Every address of the site."""

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from serve.web.site import HERE, Site


def site_routes(site: Site) -> list[BaseRoute]:
    return [
        Mount("/static", StaticFiles(directory=HERE / "static"), name="static"),
    ]
