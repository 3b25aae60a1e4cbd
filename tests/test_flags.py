"""What every command's flags and printing have in common."""

import pytest
from support import FIXTURES


@pytest.mark.parametrize(
    ("command", "flag"), [("score", "--references"), ("generate", "--input"), ("export", "--step")]
)
def test_a_repeated_flag_is_refused(cli, command, flag):
    assert cli(command, flag, "1", flag, "2").refused(f"{flag} is given twice")


def test_mine_spells_out_terminal_escapes(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Is it \x1b[31mred?\n" * 2)
    model = FIXTURES / "format-1" / "compare"
    out = cli("mine", "--model", model, "--input", tmp_path / "a.txt").out
    assert out == "1\tIs it \\x1b[31mred?\n2\tIs it \\x1b[31mred?\n\n"
