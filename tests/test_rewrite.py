"""`rewrite` changes a document's prose, and no other byte."""

import pytest
from support import ROOT, replacing

from paraphrase_rl import Paraphraser
from paraphrase_rl.editing import prose, rewriting

QUICK = "--model=english-generator"
PAGE = """\
---
title: The old way is here.
---

# The old guide

The old tool costs 2.5 dollars, e.g. for Dr. Lee. It reads **old files** and
writes `old` names to [an old page](https://example.org/old).

- The first old item is short.
  1. A nested old item follows it.

> An old quotation runs over
> two old lines here.

```sh
echo The old code stays as it is.
```

    The old indented code stays too.

| old | The old cell stays as it is. |
|---|---|

[ref]: https://example.org/old "The old title stays here."
"""
NEW_PAGE = (
    PAGE.replace("old tool", "new tool")
    .replace("first old", "first new")
    .replace("nested old", "nested new")
    .replace("old quotation", "new quotation")
    .replace("two old", "two new")
)


def rewritten(text, paraphrase=None, markdown=True):
    return rewriting.rewrite(text, paraphrase or replacing(old="new"), markdown, "mock")


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_only_prose_changes(mark, newline):
    result = rewritten(mark + PAGE.replace("\n", newline))
    assert result.text == mark + NEW_PAGE.replace("\n", newline)
    assert [(own.line, bool(own.replacement)) for own in result.sentences] == [
        (7, True), (7, False), (10, True), (11, True), (13, True)
    ]  # fmt: skip
    assert result.sentences[0].source == "The old tool costs 2.5 dollars, e.g. for Dr. Lee."


def test_a_long_sentence_is_split_at_its_clauses():
    text = "The old door was left open; the old cat walked right in, and we kept it for years.\n"
    result = rewritten(text, replacing(longest=8, old="new"))
    assert result.text == text.replace("old", "new")


def test_a_sentence_without_a_paraphrase_stays_with_the_reason():
    result = rewritten("Nothing here will be changed. Too old.\n")
    assert [own.reason for own in result.sentences] == [
        "no change",
        "it has fewer than 4 words of its own",
    ]


def test_plain_text_has_no_code_blocks():
    assert (
        rewritten("    An old indented paragraph.\n", markdown=False).text
        == "    An new indented paragraph.\n"
    )


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_the_manual_keeps_its_structure(page):
    text = page.read_text("utf-8")
    new = rewritten(text, replacing(the="thy", a="o")).text
    assert new != text and len(new) == len(text) and prose.structure(new) == prose.structure(text)


def test_the_command(cli, tmp_path):
    old, page, out = "How can I improve my English?", tmp_path / "in.md", tmp_path / "out.md"
    page.write_bytes(f"# Café\r\n\r\n- {old}\r\n".encode("utf-16"))
    record = cli("rewrite", page, QUICK, "--out", out, "--json").json
    new = record["replacement"]
    assert (record["line"], record["source"]) == (3, old) and "English" in new and new != old
    assert out.read_bytes() == f"# Café\r\n\r\n- {new}\r\n".encode("utf-16")
    diff = cli("rewrite", page, QUICK, "--diff").out
    assert diff.startswith("3: ") and "[-" in diff and "{+" in diff and "\x1b" not in diff
    assert Paraphraser.load("english-generator").rewrite(f"> {old}").text == f"> {new}"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"%PDF-1.7 text", "not a text file"),
        ("a.md", bytes(range(256)), "a.md"),
        ("a.docx", b"PK", "plain text (.txt) and Markdown"),
        ("a.yml", b"nlu: []", "use `augment`"),
    ],
)
def test_other_files_are_refused_by_name(cli, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cli("rewrite", tmp_path / name, QUICK).refused(name, cause)


def test_the_input_is_never_the_output(cli, tmp_path):
    (page := tmp_path / "a.md").write_text("How can I improve my English?")
    assert cli("rewrite", page, QUICK, "--out", page).refused("also an input")
    assert cli("generate", "--input", page).refused("paraphrase-rl rewrite")
