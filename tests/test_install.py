import shutil
import subprocess
import sys
import zipfile

from support import ROOT


def test_the_wheel_holds_every_module_and_asset(tmp_path):
    source = tmp_path / "source"
    for folder in ("paraphrase_rl", "configs", "data_prep"):
        shutil.copytree(
            ROOT / folder,
            source / folder,
            symlinks=True,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        str(path.relative_to(source))
        if folder == "paraphrase_rl"
        else f"paraphrase_rl/{path.relative_to(source)}"
        for folder in ("paraphrase_rl", "configs", "data_prep")
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_help_and_import_load_no_heavy_library():
    code = (
        "import sys, paraphrase_rl.cli.main as m; m.flags.parse(['audit', 'a', 'b']);"
        "print(sorted({'jax', 'numpy', 'tensorflow_datasets'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"
