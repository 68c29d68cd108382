"""How an operation becomes an MCP tool, resource or prompt."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.server.mcpserver.resources import ResourceSecurity
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, ToolAnnotations

from index.errors import NotFoundError, SheafError, UsageError
from serve.auth.caller import current_caller
from serve.locales.language import Language
from serve.settings import Toolset

READS_MIRROR = ToolAnnotations(read_only_hint=True, open_world_hint=False)
READS_LIVE = ToolAnnotations(read_only_hint=True, open_world_hint=True)


class Registry:
    """An operation's leading arguments, such as the mirror, are bound here. The rest, with its
    name, docstring and result model, are the tool. A `SheafError` reaches the assistant.
    """

    def __init__(self, server: MCPServer[Any], language: Language) -> None:
        self.server = server
        self.language = language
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
        self.server.add_tool(
            self._entered(name, operation, bound, lambda error, text: ToolError(text)),
            name=name,
            title=name.replace("_", " ").capitalize(),
            annotations=effect,
        )

    def resource(
        self, uri: str, operation: Callable[..., Any], *bound: object, mime_type: str
    ) -> None:
        function = self._entered(uri, operation, bound, _resource_error)
        # Ids are never paths, and the SDK's guard takes `a:12` for a drive letter.
        unguarded = ResourceSecurity(exempt_params=set(inspect.signature(function).parameters))
        self.server.resource(uri, mime_type=mime_type, security=unguarded)(function)

    def prompt(self, operation: Callable[..., Any], *bound: object) -> None:
        name = operation.__name__
        self.server.prompt()(self._entered(name, operation, bound, _prompt_error))

    def _entered(
        self,
        name: str,
        operation: Callable[..., Any],
        bound: tuple[object, ...],
        failure: Callable[[SheafError, str], Exception],
    ) -> Callable[..., Any]:
        scope = self.toolset
        if self.scopes.setdefault(name, scope) != scope:
            raise SheafError(f"{name} is in two toolsets, so its scope is unclear.")

        @wraps(operation)
        def call(**arguments: Any) -> Any:
            try:
                _require(scope)
                return operation(*bound, **arguments)
            except SheafError as error:
                raise failure(error, self.language.message(str(error))) from error

        _declare(call, operation, len(bound))
        call.__doc__ = self.language.tools.get(name) or inspect.getdoc(operation)
        return call


def _require(scope: Toolset) -> None:
    """The gate has already answered 403. This holds even if it misread the request."""
    caller = current_caller.get()
    if caller is not None and scope != "read" and scope not in caller.scopes:
        raise UsageError(
            f"This needs the scope {scope}. Sign in again, or ask the operator to grant it."
        )


def _resource_error(error: SheafError, text: str) -> Exception:
    return (ResourceNotFoundError if isinstance(error, NotFoundError) else ResourceError)(text)


def _prompt_error(_: SheafError, text: str) -> Exception:
    return MCPError(code=INVALID_PARAMS, message=text)


def _declare(call: Callable[..., Any], operation: Callable[..., Any], bound: int) -> None:
    """Give `call` the signature of `operation`, less its bound arguments."""
    signature = inspect.signature(operation)
    free = list(signature.parameters.values())[bound:]
    call.__dict__["__signature__"] = signature.replace(parameters=free)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in free}
    call.__annotations__["return"] = signature.return_annotation
