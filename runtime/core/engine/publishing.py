"""Sends what came of a wave to the subscribers."""

from collections.abc import Sequence

from vagus.actors.rules import Deferred, Reading
from vagus.bus.publications import Publication, ReadingChange
from vagus.core.actor import Actor
from vagus.core.engine.state import EngineState
from vagus.core.wave import Wave


class Publishing(EngineState):
    def finish(self, wave: Wave) -> None:
        """Publishes what came of a wave, in the order of the actors."""
        self.dirty |= wave.called
        if not wave.news:
            return
        bus, at = self.bus, wave.at or self.locale.local(wave.now)
        topics = self.graph.reading_topics
        for index in sorted(wave.news):
            for news in wave.news[index]:
                if isinstance(news, Reading):
                    seq = bus.seq + 1
                    bus.deliver(ReadingChange(topic=topics[index], at=at, seq=seq, reading=news))
                elif not isinstance(news, Deferred):
                    bus.publish(news, at)
                elif bus.audiences[news.topic]:
                    for publication in self._made(news, wave, self.actors[index]):
                        bus.publish(publication, at)

    def _made(self, news: Deferred, wave: Wave, actor: Actor) -> Sequence[Publication]:
        try:
            return news.make()
        except Exception as error:
            actor.fail(wave, error)
            return ()

    def publish(self, message: Publication) -> None:
        self.bus.publish(message, self.locale.local(self.now))

    def _count_listeners(self) -> None:
        topics = enumerate(self.graph.reading_topics)
        self._listened = sum(1 << i for i, topic in topics if topic and self.bus.audiences[topic])
