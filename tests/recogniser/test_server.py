import base64
import json
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
import soxr

from ressenti.audio.decoding import RATE, Clip, read_audio
from ressenti.audio.utterances import split
from ressenti.base.errors import InputError
from ressenti.recogniser.demo.live import open_demo
from ressenti.recogniser.prediction import predict
from tests.support.speech import emodb

BYTES = {"Content-Type": "application/octet-stream"}
LISTEN = f"/listen?stream=a&rate={RATE}&offset=0"


def ask(server, path, body=None, headers=BYTES):
    connection = HTTPConnection(*server.server_address)
    content = body.astype("<f4").tobytes() if isinstance(body, np.ndarray) else body
    connection.request("GET" if body is None else "POST", path, content, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def events(server, path, body):
    return [json.loads(line) for line in ask(server, path, body)[1].splitlines()]


@pytest.mark.parametrize(("rate", "tolerance"), [(RATE, 1e-9), (44_100, 1e-3)])
def test_a_stream_is_answered_as_it_comes_and_as_predict_answers(rate, tolerance, moods, talk, serve):
    server, wave, answers = serve(moods), soxr.resample(read_audio(Clip(talk[0])), RATE, rate), []
    for offset in range(0, len(wave), rate // 4):
        found = events(server, f"/listen?stream=a&rate={rate}&offset={offset}", wave[offset : offset + rate // 4])
        answers += [(offset / rate, one) for one in found if one["event"] == "emotion"]
    assert [one["label"] for _, one in answers] == [one["label"] for one in predict(moods, talk[0])[0]["segments"]]
    for (when, answer), expected in zip(answers, predict(moods, wave, rate=rate)[0]["segments"], strict=True):
        assert answer["probabilities"] == pytest.approx(expected["probabilities"], abs=tolerance)
        assert expected["end"] < when < expected["end"] + 0.55


def test_a_short_sentence_with_a_pause_gets_the_one_answer_of_predict(moods, serve, test_data):
    clip = emodb(test_data, "13a04Ta")
    assert len(split(read_audio(clip), 10)) > 1
    found = events(serve(moods), "/file?name=a.wav", clip.path.read_bytes())
    assert [one["event"] for one in found] == ["levels", "segment", "emotion", "done"]
    assert found[2]["probabilities"] == pytest.approx(predict(moods, clip.path)[0]["probabilities"])
    played = np.frombuffer(base64.b64decode(found[1]["sound"]), "<i2")
    np.testing.assert_allclose(played, soundfile.read(clip.path, dtype="int16")[0], atol=1)


def test_a_long_file_gets_predicts_segments_from_any_of_them_on_and_is_not_kept(
    moods, talk, serve, tmp_path, monkeypatch
):
    server, path = serve(moods), tmp_path / "long.ogg"
    soundfile.write(path, soxr.resample(np.tile(read_audio(Clip(talk[0])), 3), RATE, 8000), 8000)
    expected = predict(moods, path)[0]["segments"]
    assert len(expected) == 9
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    for after, rest in ((0, expected), (expected[6]["end"], expected[7:])):
        found = events(server, f"/file?name=../long.ogg&after={after}", path.read_bytes())[1:-1]
        for segment, emotion, own in zip(found[::2], found[1::2], rest, strict=True):
            assert (segment["start"], segment["end"]) == (own["start"], own["end"])
            assert emotion["probabilities"] == pytest.approx(own["probabilities"])
    assert list((tmp_path / "temporary").iterdir()) == []
    monkeypatch.setattr("ressenti.recogniser.demo.uploads.MAX_SAMPLES", 40 * RATE)
    assert "this page's limit" in events(server, "/file?name=long.ogg", path.read_bytes())[0]["error"]


def test_ctrl_c_ends_the_command_cleanly_while_it_is_answering(moods, talk):
    command = [sys.executable, "-m", "ressenti", "demo", moods, "--port", "0", "--whisper", "none"]
    with ExitStack() as stack:
        # A shell's background job ignores Ctrl-C, and the command would inherit that.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGINT, previous)
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        connection = HTTPConnection(urlsplit(process.stdout.readline().split()[1]).netloc)
        wave = np.tile(read_audio(Clip(talk[0])), 9)
        connection.request("POST", LISTEN, wave.tobytes(), BYTES)
        with connection.getresponse() as response:
            assert b"segment" in response.readline()
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, "")


def test_it_answers_only_its_own_page(tones, serve):
    server, wave = serve(tones("label")), np.ones(100)
    port = server.server_address[1]
    assert ask(server, LISTEN, wave, BYTES | {"Origin": f"http://127.0.0.1:{port}"})[0] == 200
    assert ask(server, "/about", headers={"Host": f"localhost:{port}"})[0] == 200
    for headers in (
        BYTES | {"Origin": "https://other.example"},
        BYTES | {"Origin": f"http://127.0.0.1:{port + 1}"},
        BYTES | {"Origin": "null"},
        BYTES | {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Content-Type": "text/plain"},
    ):
        assert ask(server, LISTEN, wave, headers)[0] == 403
    assert ask(server, "/about", headers={"Host": "other.example"})[0] == 403
    assert [ask(server, path)[0] for path in ("/", "/../server.py", "/recogniser.json")] == [200, 404, 404]


def test_bad_requests_get_a_reason_and_the_server_goes_on(tones, serve, capsys):
    server, wave = serve(tones("label")), np.ones(100)
    tone = tones("label").parent / "tones-hugo-1.wav"
    for path, body, reason in [
        (LISTEN, b"abc", "malformed"),
        (LISTEN, wave * np.nan, "not finite"),
        ("/file?name=a.wav", b"", "the file is empty"),
        ("/file?name=turns.csv", f"path\n{tone}\n".encode(), "cannot be read as audio"),
        ("/listen?stream=a", wave, "malformed"),
        ("/listen?stream=a&rate=0&offset=0", wave, "not a sampling rate"),
        ("/listen?stream=a&rate=16000&offset=100", wave, "lost track"),
        ("/text", b"hello", "reads no text"),
        ("/text", b"a" * 10_001, "10,000 characters"),
    ]:
        assert reason in events(server, path, body)[0]["error"]
    assert "may hold" in ask(server, LISTEN, b"", BYTES | {"Content-Length": str(1 << 30)})[1]
    assert events(server, "/file?name=a.wav", tone.read_bytes())[2]["label"] == "glad"
    assert "Traceback" not in capsys.readouterr().err


def test_the_command_listens_on_loopback_and_names_a_busy_port(tones, cli, monkeypatch):
    bound = []
    monkeypatch.setattr("socketserver.BaseServer.serve_forever", lambda server: bound.append(server.server_address[0]))
    assert "Serving http://127.0.0.1:" in cli("demo", tones("label"), "--port", 0, "--whisper", "none").out
    assert bound == ["127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("demo", tones("label"), "--port", taken.getsockname()[1])
    assert ran.status == 2
    assert "another --port" in ran.err


def test_without_the_default_whisper_it_says_so_and_goes_on(tones, monkeypatch, capsys):
    def offline(name):
        raise InputError(f"the hub did not give {name.source}")

    monkeypatch.setattr("ressenti.models.locating.download_settings", offline)
    assert open_demo(tones("label"), device="cpu").about()["whisper"] is None
    assert "no transcript: the hub did not give openai/whisper-tiny" in capsys.readouterr().err
    with pytest.raises(InputError, match="whisper-base"):
        open_demo(tones("label"), whisper="openai/whisper-base")
