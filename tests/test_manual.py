"""The README and the general pages stay true."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib

import pytest

import vagus
from docs import generate
from tests.support import REPOSITORY, examples

DOCS = sorted((REPOSITORY / "docs").glob("*.md"))
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("examples/*/*.md"), *DOCS])


def output_of(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_readmes_example_prints_what_its_comments_say(tmp_path):
    (code,) = examples("README.md")
    promised = [said.removesuffix(" ...") for said in re.findall(r"print.*  # (.*)", code)]
    printed = output_of(code, tmp_path)
    assert len(promised) == 2
    assert [line[: len(said)] for line, said in zip(printed, promised, strict=True)] == promised


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_tutorial_goes_as_it_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    page = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
    names = re.findall(r"Save this\sas `(\S+)`", page)
    for name, code in zip(names, examples("docs/tutorial.md"), strict=True):
        (tmp_path / name).write_text(code, "utf-8")

    shell = 'vagus() { python -m vagus "$@"; }\n'
    _, meet, chat, why = (
        subprocess.check_output(["sh", "-ec", shell + script], cwd=tmp_path, text=True, timeout=120)
        for script in examples("docs/tutorial.md", "sh")
    )
    assert [meet, chat] == examples("docs/tutorial.md", "text")
    assert "blame (4 times" in why


@pytest.mark.parametrize("page", ["bonds-and-manners", "memory", "own-senses"])
def test_a_pages_programs_print_what_it_says(page, tmp_path):
    path = f"docs/{page}.md"
    printed = [line for code in examples(path) for line in output_of(code, tmp_path)]
    assert printed == examples(path, "text")[0].splitlines()


def test_the_example_of_a_nudge_prints_what_its_comment_says(tmp_path):
    (code,) = examples("docs/coding-agents.md")
    assert output_of(code, tmp_path) == [code.rpartition("# ")[2].strip()]


def test_the_examples_of_settings_are_valid():
    for page in ("docs/settings.md", "docs/from-dsh.md", "CHANGELOG.md"):
        for example in examples(page, "toml"):
            vagus.Config(**tomllib.loads(example))


def test_the_sense_of_ones_own_runs_from_the_pages_settings_and_scenario(tmp_path):
    files = {"python": "my_senses.py", "toml": "vagus.toml", "json": "life.jsonl"}
    for kind, name in files.items():
        (tmp_path / name).write_text(*examples("docs/own-senses.md", kind), "utf-8")
    with (tmp_path / "life.jsonl").open("a") as scenario:
        scenario.write('{"at": "2026-03-02 09:01", "type": "prompt"}\n')
    command = [sys.executable, "-m", "vagus", "simulate", "life.jsonl", "--config", "vagus.toml"]
    assert "3 GB of disk left" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_the_reference_is_current():
    assert generate.PAGE.read_text("utf-8") == generate.page(), "run `make docs`"


def test_the_api_page_names_everything_public():
    page = (REPOSITORY / "docs/api.md").read_text("utf-8") + generate.page()
    members = [name for name in vars(vagus.Being) if not name.startswith("_")]
    assert [n for n in (*vagus.__all__, *members) if not re.search(rf"`(await )?{n}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_to_headings_lead_somewhere(page):
    def anchors(path):
        prose = re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))
        headings = re.findall(r"(?m)^#+ (.*)", prose)
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [(to, at) for to, at in links if at not in anchors(page.parent / (to or page))] == []


def test_the_source_names_only_pages_that_exist():
    folders = ("actors", "bench", "bus", "examples", "persistence", "runtime")
    files = [file for folder in folders for file in (REPOSITORY / folder).rglob("*")]
    texts = (file.read_text("utf-8") for file in files if file.suffix in (".py", ".toml", ".txt"))
    named = {page for text in texts for page in re.findall(r"docs/[\w-]+\.md", text)}
    assert named and [page for page in named if not (REPOSITORY / page).exists()] == []


def test_install_commands_work_from_a_clone():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    extras = ",".join(re.findall(r'pip install "\.\[(.*?)\]"', text)).split(",")
    assert set(extras) <= project["optional-dependencies"].keys()
    assert re.findall(r"pip install \W?vagus.*", text) == []


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in readme] == []
