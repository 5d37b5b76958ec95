import json
import signal

from tests.runtime.api.cards.cards import edit, files_in, write, write_card
from tests.runtime.api.cards.characters import as_png, drop, text_chunk, v2
from tests.runtime.cli.terminal import terminal
from tests.support import refusal, running, vagus, vagus_json


def played(*arguments, lines, **options):
    done = vagus("card", "play", *arguments, "--json", input=lines, **options)
    assert done.returncode == 0, done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


def test_a_new_card_is_clean_plays_and_is_never_overwritten(tmp_path):
    assert vagus_json("card", "new", "cards/fern", cwd=tmp_path)["card_id"] == "fern"
    before = files_in(tmp_path)
    clean = {"errors": 0, "warnings": 0, "problems": []}
    assert vagus_json("card", "check", cwd=tmp_path) == clean
    (result,) = played("cards/fern", lines="/water\n", cwd=tmp_path)
    assert result["text"] and result["state_diff"]
    assert "already there" in refusal(vagus("card", "new", "cards/fern", cwd=tmp_path))
    assert files_in(tmp_path) == before


def test_check_fails_on_errors_only_and_names_each_place(tmp_path):
    folder = write_card(tmp_path)
    done = vagus("card", "check", folder)
    assert done.returncode == 0 and "warning: interaction/commands.json: $[1]" in done.stdout
    edit(folder / "interaction/commands.json", '"modifier": "heat"', '"modifier": "\\u001b[2Jx"')
    write(folder / "engine/thresholds.json", "{,}")
    done = vagus("card", "check", folder)
    assert done.returncode == 1 and "\x1b" not in done.stdout
    assert "error: engine/thresholds.json" in done.stdout and "2 errors" in done.stdout
    assert "thresholds.json" in refusal(vagus("card", "play", folder, input=""))
    assert "no card at" in refusal(vagus("card", "check", tmp_path / "nothing"))


def test_a_pipe_is_played_to_its_end_and_card_text_stays_text(tmp_path):
    folder = write_card(tmp_path)
    edit(folder / "engine/narratives.json", "Heat is", "[bold]:fire:[/x]\\u001b]0;t\\u0007\\u009b")
    lines = "\ufeff/heat\r\n\r\nnonsense\n/boil\n/quit\n/heat\n"
    done = vagus("card", "play", folder, input=lines, cwd=tmp_path)
    assert done.returncode == 0 and "Unknown command 'nonsense'" in done.stderr
    assert done.stdout.splitlines() == [
        "> /heat",
        "[bold]:fire:[/x]]0;t 60.",
        "  heat 50 → 60 (+10)",
        "> nonsense",
        "> /boil",
        "(action.boil)",
        "  steam 0 → 9 (+9)",
        "  lid on",
    ]


def test_state_is_thrown_away_unless_it_is_kept(tmp_path):
    folder = write_card(tmp_path)
    write(tmp_path / "vagus.toml", '[dlc]\ntick = "command"\n')
    place = ("--workspace", tmp_path)
    texts = [
        played(*arguments, *place, lines="/heat")[0]["text"]
        for arguments in ([folder], [folder, "--keep"], ["--keep"], ["pot"])
    ]
    assert texts == ["Heat is 60.", "Heat is 60.", "Heat is 69.", "Heat is 60."]


def test_the_prompt_completes_tells_of_time_and_picks_up_an_edit(tmp_path):
    folder = write_card(tmp_path)
    write(tmp_path / "vagus.toml", "[dlc]\ntick = 1\n")
    edit(folder / "engine/entities.json", '"initial": 50', '"initial": 43')
    with terminal("card", "play", folder, "--workspace", tmp_path) as screen:
        screen.see("Nothing is saved", "Only 40 now.")
        edit(folder / "engine/modifiers.json", "{", "{,")
        screen.see("modifiers.json")
        edit(folder / "interaction/commands.json", "cmd_boil", "cmd_simmer")
        edit(folder / "engine/modifiers.json", "{,", "{")
        screen.child.send("/si\t")
        screen.see("> /simmer")
        for _ in range(100):  # the being looks at its cards once a second
            screen.child.send("\x15/simmer\r")
            screen.read()
            if "lid on" in screen.output:
                break
        assert "lid on" in screen.output
        screen.child.sendeof()
        assert screen.finish() == 0


def test_a_signal_at_the_prompt_restores_the_terminal():
    with terminal("card", "play", "ember") as screen:
        screen.see("Ember", "\n> ")
        screen.child.kill(signal.SIGTERM)
        assert screen.finish() == 0


def test_state_travels_beside_a_running_being(tmp_path):
    write_card(tmp_path, "a")
    write_card(tmp_path, "b")
    write(tmp_path / "vagus.toml", '[dlc]\ntick = "command"\n')
    file = tmp_path / "b.dlc-state"

    def card(*arguments):
        return vagus_json("card", *arguments, "--workspace", tmp_path)

    def heat():
        return card("export", "--card", "b")["entities"]["pot"]["channels"]["heat"]

    with running(tmp_path):
        card("export", file, "--card", "b")
        played("b", "--keep", "--workspace", tmp_path, lines="/heat")
        name = card("backup", "--card", "b")["backup"]
        card("import", file)
        assert heat() == 50
        assert card("backup", "--list", "--card", "b")["backups"][0] == name
        assert card("restore", name, "--card", "b") == {"restored": name}
        wrong = vagus("card", "import", file, "--card", "a", "--workspace", tmp_path)
        assert "for the card 'b'" in refusal(wrong)
    damaged = vagus("card", "import", "-", "--workspace", tmp_path, input=file.read_text()[:-9])
    assert "not valid JSON" in refusal(damaged)
    assert heat() == 59


def test_wait_lets_time_pass_at_once_and_the_mood_is_shown(tmp_path):
    lines = "/status\n/pet\n/wait 10h 60m\n/feed\n/wait soon\n"
    status, pet, wait, feed, wrong = played("ember", lines=lines, cwd=tmp_path)
    assert pet["mood"]["valence"] > status["mood"]["valence"]
    assert wait["narrative_ids"] == ["threshold.hungry"] and wait["state_diff"]
    assert feed["narrative_ids"] == ["action.feed"] and "such as" in wrong["error"]
    shown = vagus("card", "play", "ember", input="/pet\n/wait 11h\n", cwd=tmp_path).stdout
    assert shown.count("Ember is hungry") == 1 and shown.count("  mood: ") == 2
    (kept,) = played("ember", "--keep", lines="/wait 1h\n", cwd=tmp_path)
    assert "without --keep" in kept["error"]


def test_a_converted_character_card_is_whole_and_can_be_built_on(tmp_path):
    card = v2(3, extensions={"theirs": 1})
    file = drop(tmp_path, "a.png", as_png(text_chunk(b"ccv3", card)))
    assert vagus_json("card", "convert", file, "mira", cwd=tmp_path)["card_id"] == "mira"
    assert json.loads((tmp_path / "mira/character/character.json").read_bytes()) == card
    (unused,) = vagus_json("card", "check", "mira", cwd=tmp_path)["problems"]
    assert (unused["severity"], unused["path"]) == ("warning", "$.data.extensions.theirs")
    write(tmp_path / "mira/interaction/commands.json", [{"id": "cmd_wave"}])
    assert played("mira", lines="/wave", cwd=tmp_path)[0]["narrative_ids"] == ["action.wave"]
    photo = drop(tmp_path, "photo.png", as_png())
    assert vagus_json("card", "check", cwd=tmp_path)["warnings"] == 2  # that, and the photo
    for arguments in (["check", photo], ["convert", photo, "other"]):
        assert "it is no card" in refusal(vagus("card", *arguments, cwd=tmp_path))
    assert not (tmp_path / "other").exists()
