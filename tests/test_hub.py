"""What goes wrong between Hugging Face and a model gets one line that names the cause."""

import hashlib
import http.server
import json
import shutil
import socket
import threading

import pytest
from support import FIXTURES, GENERATORS, TRANSFORMER, finish, start

T5 = GENERATORS / "t5"


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the tiny T5 as acme/whole, and with wrong weights as acme/broken."""

    def do_HEAD(self):
        _, _, model, _, _, name = self.path.split("/")
        status = 401 if model not in ("whole", "broken") else 200 if (T5 / name).exists() else 404
        body = (T5 / name).read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body[:-4] + b"oops" if (model, name) == ("broken", "model.safetensors") else body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def environment(port, cache):
    own = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_CACHE": str(cache)}
    return own | {"no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@pytest.fixture
def online(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield environment(server.server_port, tmp_path / "cache")
        server.shutdown()


@pytest.fixture
def offline(tmp_path):
    with socket.socket() as closed:  # Bound, and not listening.
        closed.bind(("127.0.0.1", 0))
        yield environment(closed.getsockname()[1], tmp_path / "cache")


def generate(env, *flags, status=0):
    out, err = finish(start("generate", "--json", *flags, "How do I fix my tent?", env=env), status)
    assert "Traceback" not in err
    return out, err


def test_a_model_is_downloaded_once(online, offline):
    flags = "--model=acme/whole", "--decode=greedy"
    first = generate(online, *flags)[0]
    assert json.loads(first)["model"] == "acme/whole" and generate(offline, *flags)[0] == first


@pytest.mark.parametrize(
    ("model", "cause"), [("acme/whoel", "check the spelling"), ("acme/broken", "is damaged")]
)
def test_a_misspelt_name_or_a_broken_download(online, model, cause):
    (line,) = generate(online, "--model", model, status=2)[1].splitlines()
    assert model in line and cause in line


def test_without_a_network_only_the_default_falls_back(offline):
    out, err = generate(offline)
    assert json.loads(out)["model"] == "english-generator" and json.loads(out)["paraphrases"]
    assert err.count("\n") == 1 and "no connection" in err and "using english-generator" in err
    (line,) = generate(offline, "--model=general-generator", status=2)[1].splitlines()
    assert "facebook/bart-base" in line and "no connection" in line


def test_without_a_network_the_quick_detector_serves(offline, tmp_path):
    (tmp_path / "faq.txt").write_text("How do I fix my tent?\nWhere is Oslo?\n")
    pair, faq = ("How do I fix my tent?", "How can I fix a tent?"), tmp_path / "faq.txt"
    for command in (("detect", *pair), ("match", pair[1], "--against", faq)):
        out, err = finish(start(*command, "--json", env=offline))
        assert json.loads(out)["model"] == "english-detector"
        assert err.count("\n") == 1 and "no connection" in err
    assert [own["id"] for own in json.loads(out)["matches"]] == [1]
    err = finish(start("detect", "--model=general-detector", *pair, env=offline), 2)[1]
    assert "nli-MiniLM2" in err and err.count("\n") == 1


def test_a_slip_in_a_bundled_name_asks_no_hub(cli):
    assert cli("generate", "--model=general-generater", "x").refused("'general-generator'")


def test_another_architecture_is_refused(cli):
    assert cli("generate", "--model", FIXTURES / "encoders" / "bert", "x").refused("BART and T5")


def test_a_base_that_changed_is_refused(cli, tmp_path):
    base = shutil.copytree(T5, tmp_path / "base")
    flags = f"--config.model.base={base}", "--config.train.steps=1", "--config.rl.rewards="
    assert cli("train", *TRANSFORMER, *flags, "--workdir", tmp_path / "run").status == 0
    weights = base / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    assert cli("generate", "--model", tmp_path / "run", "x").refused("has changed", "hash")
