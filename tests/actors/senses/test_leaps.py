"""A leap over missed marks ends in the state that the marks give one by one."""

from datetime import UTC
from random import Random

import msgspec
import pytest
from msgspec.structs import replace

from vagus.actors.locale import DAY, HOUR, Locale
from vagus.actors.senses.affect_core import AffectCore, AffectSettings, AffectState
from vagus.actors.senses.residue_trace import ResidueSettings, ResidueState, ResidueTrace, Trace
from vagus.actors.senses.workspace_pulse import PulseSettings, PulseState, WorkspacePulse
from vagus.bus.messages import Files, Sample, Started, WorkOutcome

LOCALE = Locale(UTC, "en")
START = 1_767_603_600.0


def marks(rules, since, now):
    numbers = range(int(since // rules.period) + 1, int(now // rules.period) + 1)
    return [float(number * rules.period) for number in numbers]


def mark_by_mark(rules, state, since, now, seen_at=lambda _: ()):
    for mark in marks(rules, since, now):
        state, _ = rules.catch_up(state, mark, seen_at(mark))
    return state


def reloaded(pulse, state, now):
    files = msgspec.json.decode(
        msgspec.json.encode(pulse.codec.dump(state, pulse.view(state, now, ()), now))
    )
    return pulse.codec.load(files, now)


@pytest.mark.parametrize("seed", range(40))
def test_the_pulse_keeps_the_samples_that_a_plain_list_would(seed):
    """Its life has files that come and go, holes, changes of period and shifts of the clock."""
    random = Random(seed)
    state, rows, now, pulse = PulseState(), [], START + random.random(), None
    for _ in range(12):
        if not pulse or random.random() < 0.1:
            period = random.choice([120, 601, 1_000, 3_600, 50_000, 86_400])
            weight = random.choice([0, 0.001, 0.2, 1])
            pulse = WorkspacePulse(PulseSettings(period, baseline_weight=weight), LOCALE)
        if random.random() < 0.1:
            seconds = -round(random.uniform(0, 2 * DAY), 3)
            state, rows = pulse.shift(state, seconds), [(t + seconds, *row) for t, *row in rows]
            now += seconds
        now += random.choice([0, 0, 0, 0, 0, -HOUR, 5 * HOUR, 3 * DAY])
        edited = (now // 60 * 60,) if random.random() < 0.2 else ()
        state = replace(state, files=Files(edited))
        since, now = now, now + random.choice([0, 120, HOUR, DAY, 1.5 * DAY]) * random.random()
        before, rebuilt = state, random.random() < 0.6
        for mark in marks(pulse, since, now):
            state, _ = pulse.tick(state, mark, (), rebuilt)
            while rows and rows[0][0] <= mark - DAY:
                del rows[0]
            rows.append((mark, state.activity, (mark - edited[0]) / 60 if edited else 0, rebuilt))
        assert list(state.samples.rows()) == rows
        assert state.samples.extent() == (len(rows), rows[-1][0] - rows[0][0] if rows else 0)
        stored = pulse.codec.unpack(memoryview(pulse.codec.pack(state)), now).samples
        assert stored == state.samples
        assert (list(stored.rows()), stored.expired, stored.latest) == (rows, 0, b"")
        assert pulse.can_leap(before) == (not edited and not before.activity)
        if rebuilt and pulse.can_leap(before):
            leapt = pulse.leap(before, since, now, lambda _: ())
            assert leapt.usual == pytest.approx(state.usual, abs=1e-9)
            assert replace(leapt, usual=state.usual) == state


@pytest.mark.parametrize("period", [120, 77, 86_400])
def test_a_pulse_with_no_workspace_stays_small_and_loads_as_it_was(period):
    pulse, random = WorkspacePulse(PulseSettings(period), LOCALE), Random(period)
    state, _ = pulse.receive(PulseState(), Started(), START, ())
    assert state == mark_by_mark(pulse, PulseState(), START - DAY, START)
    for mark in marks(pulse, START, START + 2 * DAY):
        state, _ = pulse.tick(state, mark, (), rebuilt=random.random() < 0.5)
        assert len(msgspec.msgpack.encode(state)) < 300
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=PulseState) == state
    assert reloaded(pulse, state, mark) == state


def test_a_pulse_whose_files_are_gone_loads_as_it_was():
    pulse = WorkspacePulse(PulseSettings(), LOCALE)
    state = mark_by_mark(pulse, PulseState(files=Files((START + HOUR,))), START, START + 2 * HOUR)
    state = pulse.leap(replace(state, files=Files()), START + 2 * HOUR, START + DAY, lambda _: ())
    assert reloaded(pulse, state, START + DAY) == state


@pytest.mark.parametrize(("period", "hours"), [(120, 1), (77, 77), (2_400, 2), (7_200, 2)])
def test_the_pulse_repeats_its_sample_on_the_marks_that_fall_on_the_hour(period, hours):
    pulse = WorkspacePulse(PulseSettings(period), LOCALE)
    assert pulse.repeats == hours * HOUR
    sent = {
        mark: pulse.tick(PulseState(), mark, ())[1] for mark in marks(pulse, 0, 2 * hours * HOUR)
    }
    assert {mark: news for mark, news in sent.items() if news} == {
        hours * HOUR: (Sample(0.0),),
        2 * hours * HOUR: (Sample(0.0),),
    }


def odd_mood(random):
    """Affect and residue, with settings that are often the defaults and often extreme."""

    def some(**choices):
        return {key: random.choice(of) for key, of in choices.items() if random.random() < 0.4}

    taus = [0.01, 1, 20, 45, 180, 360, 2_000, 1e7]
    pushes, shares = [0, 0, 0.005, -0.1, 1], [0, 0.3, 1]
    settings = some(valence_tau=taus, arousal_tau=taus, dominance_tau=taus)
    settings |= some(valence_push=pushes, arousal_push=pushes, dominance_push=pushes)
    settings |= some(
        valence_baseline=[-1, 0, 0.9], arousal_baseline=shares, neutral_activity=shares
    )
    affect = AffectCore(AffectSettings(**settings), LOCALE)
    settings = some(strong_tau=taus, medium_tau=taus, slight_tau=taus)
    settings |= some(period=[97, 600, 7_000, 86_400], full_shock_drift=[0.01, 0.1, 0.3, 1e7])
    return affect, ResidueTrace(ResidueSettings(**settings), LOCALE)


@pytest.mark.parametrize("seed", range(20))
def test_the_residue_leaps_to_the_very_traces_that_its_marks_leave(seed):
    random = Random(seed)
    for _ in range(40):
        affect, residue = odd_mood(random)
        rest = affect.start(START)
        mood = AffectState(
            random.choice([rest.valence, random.uniform(-1, 1)]),
            random.choice([rest.arousal, random.random()]),
            random.choice([rest.dominance, random.random()]),
            START + random.choice([0, 0, 0, -HOUR, -DAY, -9 * DAY, HOUR]),
            random.choice([0, 0, random.random()]),
        )
        state = ResidueState()
        for _ in range(random.randrange(4)):
            at = START + random.choice([0, 0, -HOUR, -DAY, HOUR]) * random.random()
            state = residue.with_trace(state, Trace(at, 0.0, 0.0, 0.0, random.random()))
        since = START + random.choice([0, random.uniform(0, 300)])
        now = since + random.choice([DAY, DAY, DAY * random.random(), random.uniform(0, 900)])

        def seen_at(at, affect=affect, mood=mood):
            return {"affect_core": affect.view(mood, at, ())}

        assert residue.can_leap(state)
        expected = mark_by_mark(residue, state, since, now, seen_at)
        assert residue.leap(state, since, now, seen_at) == expected


@pytest.mark.parametrize("push", [0, 0.02])
@pytest.mark.parametrize(
    ("outcomes", "most"), [([], 4), (["success"], 8), (["setback"], 8), (["setback"] * 9, 48)]
)
def test_the_residue_looks_at_few_of_a_days_288_marks(outcomes, most, push):
    affect = AffectCore(AffectSettings(valence_push=push), LOCALE)
    residue, mood, looks = ResidueTrace(ResidueSettings(), LOCALE), affect.start(START), []
    for kind in outcomes:
        mood, _ = affect.receive(mood, WorkOutcome(kind), START, ())

    def seen_at(at):
        looks.append(at)
        return {"affect_core": affect.view(mood, at, ())}

    leapt = residue.leap(ResidueState(), START, START + DAY, seen_at)
    assert len(looks) <= most
    assert leapt == mark_by_mark(residue, ResidueState(), START, START + DAY, seen_at)
