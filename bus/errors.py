"""Every error that Vagus raises on purpose."""


class VagusError(Exception):
    """The base of every error raised on purpose. Its message names the place and the cause."""


class InputError(VagusError):
    """A setting, event, argument or file was refused. Nothing changed."""


class CardError(InputError):
    """A card cannot be loaded, or cannot do what was asked. Nothing changed."""


class KeyReusedError(InputError):
    """A key that belongs to one request came with another. Nothing changed."""


class StoreError(VagusError):
    """Stored state cannot be read or written. What was acknowledged before is intact."""


class LockedError(VagusError):
    """Another being holds this state."""


class ActorError(VagusError):
    """An actor failed or is switched off. It keeps its last good state."""


class NoMessageError(VagusError, TimeoutError):
    """No message came within a subscription's timeout. It can be read on."""


class ClosedError(VagusError):
    """The being has closed."""
