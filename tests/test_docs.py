"""The manual's commands run, and its generated parts are up to date."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from experiments import results_page

BIN = Path(sys.executable).parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def shell(script, folder):
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-euc", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_readme(tmp_path):
    """`make demo` as the Makefile spells it, in this environment and outside the checkout."""
    demo = shell("make --dry-run --no-print-directory --assume-old=env demo RL=paraphrase-rl", ROOT)
    assert "The meeting was postponed" in demo.splitlines()[-1]
    script = "".join(blocks("README.md", "sh")).replace("make demo", demo)
    lines = [line for line in script.splitlines() if line.startswith(("paraphrase-rl", "printf"))]
    out = shell("\n".join(dict.fromkeys(lines)), tmp_path)
    assert "Colombo" in out and re.search(r"^P\tP=", out, re.MULTILINE)
    assert len(re.findall(r"^.*meeting.*manager.*$|^.*manager.*meeting.*$", out, re.MULTILINE)) >= 3
    assert "[Oslo](city)" in (tmp_path / "more.csv").read_text().splitlines()[-1]
    (code,) = blocks("README.md", "python")
    assert "general-generator" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


@pytest.mark.parametrize(
    ("job", "shown"),
    [
        ("paraphrase", r"\{name\}"),
        ("augment", r"added [1-4] examples to 2"),
        ("rewrite", r"^3: .*\{\+"),
        ("detect", r"^1\tHow can I learn to swim\?\n3\t"),
    ],
)
def test_each_job_s_page(tmp_path, job, shown):
    out = shell("".join(blocks(f"docs/{job}.md", "sh")), tmp_path)
    assert re.search(shown, out, re.MULTILINE), out


def test_the_tutorial(tmp_path):
    shell("".join(blocks("docs/tutorial.md", "sh")), tmp_path)
    assert (tmp_path / "augmented.csv").read_text().startswith("id,source,paraphrase")
    assert [line[:2] for line in (tmp_path / "distinct.tsv").open()] == ["id", "a1", "a2"]
    assert [row["match_id"] for row in csv.DictReader((tmp_path / "answers.csv").open())] == [
        "a1",
        "a2",
        "",
    ]
    assert "Worst errors" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("page", results_page.PAGES)
def test_tables_agree_with_the_result_files(page):
    text = (ROOT / page).read_text("utf-8")
    assert "<!-- table:" in text and results_page.fill(text) == text, "run `make results`"


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))  # A slot is no link.
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
