"""Writing output loses nothing and leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import FIXTURES, ROOT

from paraphrase_rl import files
from paraphrase_rl.cli import data
from paraphrase_rl.errors import UserError

GENERATE = ("generate", "--model", FIXTURES / "format-1" / "export", "--decode=greedy")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_text("text\nHow are you?\n")
    return tmp_path / "old.csv"


def untouched(old):
    return list(old.parent.iterdir()) == [old] and old.read_text() == "text\nHow are you?\n"


def run_audit_as(body, *arguments):
    """Runs the real entry point in a process of its own, with `body` for the command."""
    code = (
        "import os, resource, signal, sys, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # A background job ignores it.
        "from pathlib import Path\n"
        "from paraphrase_rl import files\n"
        "from paraphrase_rl.cli import data, main\n"
        "from paraphrase_rl.data_prep import writer\n"
        f"def audit(args):\n    path = Path(args.train)\n    {body}\n"
        "data.audit = audit\n"
        "sys.exit(main.main())"
    )
    command = [sys.executable, "-c", code, "audit", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(old, mode):
    old.chmod(mode)
    with files.atomic(old) as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o077 == 0
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", mode)


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(UserError, match="old.csv is read-only"):
        files.write_text(old, "new")
    assert untouched(old)


@pytest.mark.parametrize("source", ["{}", "parallel:a.txt,{}"])
def test_an_input_is_never_replaced(old, source):
    with pytest.raises(UserError, match="also an input"):
        files.write_text(old, "new", [source.format(old)])
    assert untouched(old)


@pytest.mark.parametrize("source", [["--input", "-"], ["-"]])
def test_nor_is_the_file_behind_standard_input(cli, old, monkeypatch, source):
    with old.open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert cli(*GENERATE, *source, "--out", old).refused("also an input")
    assert untouched(old)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.csv", "id,text\n", "a header and no"), ("a.txt", "", "empty")],
)
def test_an_input_without_rows_replaces_nothing(cli, old, tmp_path_factory, name, content, cause):
    source = tmp_path_factory.mktemp("input") / name
    source.write_text(content)
    assert cli(*GENERATE, "--input", source, "--out", old).refused(cause)
    assert untouched(old)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_command_leaves_nothing(old, number):
    body = (
        "with files.atomic(path) as scratch: "
        f"scratch.write_text('half'); os.kill(os.getpid(), {int(number)}); time.sleep(200)"
    )
    result = run_audit_as(body, old.parent / "new" / "folder" / "a.csv", "x")
    assert (result.returncode, result.stderr) == (128 + number, "") and untouched(old)


@pytest.mark.parametrize("rows", [1, 5000])
def test_xlsx_without_room_is_one_message(tmp_path, rows):
    body = (
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
        f"writer.write_table(path, [['some text', 1]] * {rows})"
    )
    result = run_audit_as(body, tmp_path / "a.xlsx", "x")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "a.xlsx" in result.stderr and not any(tmp_path.iterdir())


def test_urls_are_refused(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("prepare", "sample:test", "--out", "gs://bucket/x").refused("gs://bucket/x is a URL")
    assert cli("train", "--config=demo:tiny", "--workdir", "s3://b").refused("s3://b is a URL")
    assert cli("audit", "gs://bucket/a.csv", "sample:test").refused("is a URL")
    with pytest.raises(UserError, match="is a URL"):
        files.write_text(Path("gs://bucket/a.txt"), "")
    assert not any(tmp_path.iterdir())


def test_the_current_folder_is_filled_not_replaced(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("export", "--model", FIXTURES / "format-1" / "export", "--out", ".").status == 0
    assert "model.json" in os.listdir() and not list(Path().glob(".partial*"))


def test_a_folder_that_is_stopped_while_filled_is_left_empty(tmp_path, monkeypatch):
    def rename(source, target):
        if any(tmp_path.glob("[ab]")):
            raise KeyboardInterrupt
        os.rename(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt), files.atomic(tmp_path) as scratch:
        for name in "ab":
            files.write_text(scratch / name, name)
    assert not any(tmp_path.iterdir())


def test_messages_cannot_command_the_terminal(cli, tmp_path):
    (tmp_path / "a.csv").write_text("source,target,label\na b,c d,\x1b[2J\x07\n")
    assert cli("audit", tmp_path / "a.csv", "sample:test").refused(r"label '\x1b[2J\x07'")


def test_a_closed_pipe_needs_no_sigpipe(cli, monkeypatch):
    def audit(_):
        raise BrokenPipeError

    monkeypatch.setattr(data, "audit", audit)
    monkeypatch.delattr(signal, "SIGPIPE")
    with open(os.devnull, "w") as stdout, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stdout)
        assert cli("audit", "a", "b").status == 141
