"""The README and the general pages stay true."""

import re
import subprocess
import sys

import pytest

import vagus
from tests.support import REPOSITORY, examples

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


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


def test_the_example_of_virtual_time_runs(tmp_path):
    (code,) = examples("docs/api.md")
    assert output_of(code, tmp_path)[0].startswith("[hormone] boredom")


def test_the_api_page_names_everything_public():
    page = (REPOSITORY / "docs/api.md").read_text("utf-8")
    members = [name for name in vars(vagus.Being) if not name.startswith("_")]
    assert [n for n in (*vagus.__all__, *members) if not re.search(rf"`(await )?{n}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
