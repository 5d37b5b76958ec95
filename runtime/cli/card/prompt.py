"""The prompt of `vagus card play`, which completes from the card as it is on disk now."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.library import load_cards
from vagus.actors.dlc.play.game import Game
from vagus.cli.messages import one_line
from vagus.persistence.card_files import stamp_of


class Offers:
    def __init__(self, path: Path, card: CardDefinition) -> None:
        self._path, self._card, self._stamp = path, card, stamp_of(path)

    def __call__(self) -> list[str]:
        if (stamp := stamp_of(self._path)) != self._stamp:
            self._stamp = stamp
            for _, card in load_cards([self._path])[0].values():  # a broken edit gives none
                self._card = card
        return list(map(one_line, Game(self._card).completions()))


@contextmanager
def prompted_lines(path: Path, card: CardDefinition) -> Iterator[Callable[[], str | None]]:
    """Meanwhile, whatever is printed appears above the prompt."""
    completer = WordCompleter(Offers(path, card), ignore_case=True, sentence=True)
    session = PromptSession[str]("> ", completer=completer, complete_while_typing=False)

    def read_line() -> str | None:
        with patch_stdout(raw=True), suppress(EOFError, KeyboardInterrupt):
            return session.prompt(handle_sigint=False)
        return None

    # A signal can end the command while its thread is still at the prompt, in raw mode.
    with session.input.cooked_mode():
        yield read_line
