"""`vagus serve`: a habitat behind HTTP. `App` is the ASGI application, for a host to mount."""

from typing import TYPE_CHECKING

from vagus.config.extras import require

if TYPE_CHECKING:
    from vagus.server.app import App

__all__ = ["App"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # prometheus-client reads its environment as it is imported, which `process` sets first.
        if name == "App":
            return require("vagus.server.app", "serve").App
        raise AttributeError(f"module 'vagus.server' has no attribute {name!r}")
