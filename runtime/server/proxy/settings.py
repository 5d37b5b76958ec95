"""What whoever starts the server decides about the proxy. No request can change it."""

from urllib.parse import urlsplit

from msgspec import Struct

from vagus.bus.errors import InputError


class Upstream(Struct, frozen=True):
    """A model server that speaks OpenAI's Chat Completions at the base URL `url`.

    `timeout` is its longest silence, in seconds. `with_card` adds each being's card and lore.
    """

    url: str
    timeout: float = 600
    with_card: bool = False

    def __post_init__(self) -> None:
        # No message quotes the URL, which may hold a secret.
        try:
            parts = urlsplit(self.url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url or not self.url.isprintable() or " " in self.url:
            raise InputError("the upstream must be a base URL, such as http://127.0.0.1:11434/v1")
        if "@" in parts.netloc:
            raise InputError("put the upstream's key in VAGUS_UPSTREAM_KEY, and not in its URL")
        if parts.path.rstrip("/").endswith("/chat/completions"):
            raise InputError("the upstream is a base URL; leave /chat/completions off its end")
        if not 0 < self.timeout < float("inf"):
            raise InputError("the upstream's timeout must be a number of seconds above 0")
