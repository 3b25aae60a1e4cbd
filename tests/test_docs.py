"""The manual's commands run, and its generated parts are up to date."""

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
    script = "".join(blocks("README.md", "sh")).replace("make demo", demo)
    lines = [line for line in script.splitlines() if line.startswith("paraphrase-rl")]
    out = shell("\n".join(lines), tmp_path)
    assert "Colombo" in out and re.search(r"^P\tP=", out, re.MULTILINE)
    (code,) = blocks("README.md", "python")
    assert "English" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


def test_the_tutorial(tmp_path):
    shell("".join(blocks("docs/tutorial.md", "sh")), tmp_path)
    assert (tmp_path / "augmented.csv").read_text().startswith("id,source,paraphrase")
    assert "Worst errors" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("page", results_page.PAGES)
def test_tables_agree_with_the_result_files(page):
    text = (ROOT / page).read_text("utf-8")
    assert "<!-- table:" in text and results_page.fill(text) == text, "run `make results`"


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
