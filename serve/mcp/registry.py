"""How an operation becomes an MCP tool, resource or prompt."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.server.mcpserver.resources import ResourceSecurity
from mcp.types import ToolAnnotations

from index.errors import NotFoundError, SheafError
from serve.settings import Toolset

READS_MIRROR = ToolAnnotations(read_only_hint=True, open_world_hint=False)
READS_LIVE = ToolAnnotations(read_only_hint=True, open_world_hint=True)


class Registry:
    """An operation's leading arguments, such as the mirror, are bound here. The rest, with its
    name, docstring and result model, are the tool. A `SheafError` reaches the assistant.
    """

    def __init__(self, server: MCPServer[Any]) -> None:
        self.server = server
        self.scopes: dict[str, Toolset] = {}
        """The toolset of each tool, resource URI and prompt, which is the scope that it needs."""
        self.toolset: Toolset = "read"

    def tool(
        self,
        operation: Callable[..., Any],
        *bound: object,
        effect: ToolAnnotations = READS_MIRROR,
        name: str | None = None,
    ) -> None:
        name = name or operation.__name__
        self.scopes[name] = self.toolset
        self.server.add_tool(
            _bind(operation, bound, lambda error: ToolError(str(error))),
            name=name,
            title=name.replace("_", " ").capitalize(),
            annotations=effect,
        )

    def resource(
        self, uri: str, operation: Callable[..., Any], *bound: object, mime_type: str
    ) -> None:
        self.scopes[uri] = self.toolset
        function = _bind(operation, bound, _resource_error)
        # Ids are never paths, and the SDK's guard takes `a:12` for a drive letter.
        unguarded = ResourceSecurity(exempt_params=set(inspect.signature(function).parameters))
        self.server.resource(uri, mime_type=mime_type, security=unguarded)(function)

    def prompt(self, operation: Callable[..., Any], *bound: object) -> None:
        self.scopes[operation.__name__] = self.toolset
        self.server.prompt()(_bind(operation, bound, lambda error: ValueError(str(error))))


def _resource_error(error: SheafError) -> Exception:
    kind = ResourceNotFoundError if isinstance(error, NotFoundError) else ResourceError
    return kind(str(error))


def _bind(
    operation: Callable[..., Any],
    bound: tuple[object, ...],
    reworded: Callable[[SheafError], Exception],
) -> Callable[..., Any]:
    @wraps(operation)
    def call(**arguments: Any) -> Any:
        try:
            return operation(*bound, **arguments)
        except SheafError as error:
            raise reworded(error) from error

    signature = inspect.signature(operation)
    free = list(signature.parameters.values())[len(bound) :]
    call.__dict__["__signature__"] = signature.replace(parameters=free)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in free}
    call.__annotations__["return"] = signature.return_annotation
    call.__doc__ = inspect.getdoc(operation)
    return call
