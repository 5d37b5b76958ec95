"""Sends what came of a wave to the subscribers."""

from collections.abc import Sequence

from msgspec.structs import replace

from vagus.actors.rules import Deferred
from vagus.bus.publications import Publication, ReadingChange, Urge
from vagus.core.engine.state import EngineState
from vagus.core.wave import Wave


class Publishing(EngineState):
    def finish(self, wave: Wave) -> None:
        """Publishes what came of a wave, in the order of the actors."""
        self.dirty |= wave.called
        bus, readings, news = self.bus, wave.readings, wave.news
        if news and not (bus.audiences["urge"] or self.urges_are_heard):
            own = news.get(self.topology.index["silence_gate"], ())
            self._urge_unheard |= any(type(one) is Urge for one in own)
        if not (bus.has_subscribers and (readings or news)):
            return
        at, topics = wave.at or self.locale.local(wave.now), self.graph.reading_topics
        seq, messages = bus.seq, []
        for index in sorted(readings | news if news else readings):
            if index in news:
                for publication in self._heard(wave, index):
                    messages.append(replace(publication, at=at, seq=(seq := seq + 1)))
            if index in readings:
                seq += 1
                change = ReadingChange(topic=topics[index], at=at, seq=seq, reading=readings[index])
                messages.append(change)
        if messages:
            bus.deliver(messages)

    def _heard(self, wave: Wave, index: int) -> list[Publication]:
        """Those of an actor's publications that have a subscriber."""
        heard: list[Publication] = []
        for news in wave.news[index]:
            if self.bus.audiences[news.topic]:
                heard += self._made(news, wave, index) if type(news) is Deferred else [news]
        return heard

    def _made(self, news: Deferred, wave: Wave, index: int) -> Sequence[Publication]:
        try:
            return news.make()
        except Exception as error:
            self.actors[index].fail(wave, error)
            return ()

    def publish(self, message: Publication) -> None:
        self.bus.publish(message, self.locale.local(self.now))

    def _count_listeners(self) -> None:
        topics = enumerate(self.graph.reading_topics)
        self._listened = sum(1 << i for i, topic in topics if topic and self.bus.audiences[topic])
