"""The recogniser that is used when none is named."""

import json

import numpy as np
import pytest
import soundfile

from ressenti import predict
from ressenti.audio.checking import check_audio
from ressenti.audio.decoding import RATE, Clip, read_audio
from ressenti.recogniser import recogniser
from ressenti.recogniser.demo.live import open_demo
from ressenti.recogniser.margins import learn_framing
from ressenti.recogniser.storage import SHIPPED, read_recogniser
from tests.support.scoring import tone_table
from tests.support.speech import emodb


@pytest.fixture
def tones_shipped(tones, monkeypatch):
    monkeypatch.setattr(recogniser, "SHIPPED", tones("label"))


@pytest.mark.usefixtures("tones_shipped")
def test_each_command_falls_back_on_the_default(tones, tmp_path, cli):
    table, clip = tone_table(tmp_path / "audio/t.csv"), tmp_path / "audio/t-hugo-1.wav"
    ran = cli("predict", clip, "--json")
    assert json.loads(ran.out)[0]["label"] == "glad" and "shipped recogniser" in ran.err
    assert len(json.loads(cli("predict", tmp_path / "audio", "--json").out)) == 48
    assert "value" in json.loads(cli("predict", tones("value"), clip, "--json").out)[0]
    assert json.loads(cli("predict", "--task", table, "--json").out)["check"]["items"] == 48
    assert "Adapted to 48 clips" in cli("fit", "--adapt", tmp_path / "audio", "--out", tmp_path / "out").out
    assert "give the speech model" in cli("fit", "--task", table, "--out", tmp_path / "out").err
    assert open_demo(None).whisper is None


def test_what_ships_is_small_credited_and_finds_its_encoder(test_data):
    description, _ = read_recogniser(SHIPPED)
    assert [corpus.task for corpus in description.corpora if corpus.credit] == ["emodb", "cremad"]
    assert description.encoder.source == "ressenti/student-multilingual"
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
    found = predict(None, [emodb(test_data, name).path for name in ("16a01Wb", "16a02Tc")])
    assert [one["label"] for one in found] == ["anger", "sadness"]


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_sentences_between_dead_pauses_keep_their_emotions(test_data, tmp_path, hiss):
    sentences = {"16a01Wb": "anger", "16a02Tc": "sadness", "16a01Fc": "happiness", "16a01Nc": "neutral"}
    pause = np.random.default_rng(0).normal(0, hiss, RATE)
    waves = [np.concatenate([pause, read_audio(emodb(test_data, name)), pause]) for name in sentences]
    paths = [tmp_path / f"{name}.wav" for name in sentences]
    for path, wave in zip([*paths, tmp_path / "all.wav"], [*waves, np.concatenate(waves)], strict=True):
        soundfile.write(path, wave, RATE)
    (whole,) = predict(None, tmp_path / "all.wav")
    for found in (predict(None, paths), whole["segments"]):
        assert [one["label"] for one in found] == list(sentences.values())


def test_a_clip_with_dead_silence_has_one_answer_alone_and_in_a_task(test_data, tmp_path):
    soundfile.write(tmp_path / "gated.wav", np.pad(read_audio(emodb(test_data, "16a01Wb")), RATE // 2), RATE)
    clips = [Clip(tmp_path / "gated.wav"), emodb(test_data, "16a02Tc")]
    shipped = recogniser.load_recogniser()
    for clip, found in zip(clips, shipped.encode_clips(clips, check_audio(clips)), strict=True):
        assert found.moments == pytest.approx(shipped.encode(read_audio(clip)).moments, abs=1e-3)


@pytest.mark.parametrize(("padding", "fills"), [(0, True), (RATE // 2, False)])
def test_silence_is_filled_only_for_a_probe_that_never_met_it(test_data, tmp_path, padding, fills):
    soundfile.write(tmp_path / "clip.wav", np.pad(read_audio(emodb(test_data, "16a02Tc")), padding), RATE)
    clips = [Clip(tmp_path / "clip.wav")]
    assert learn_framing(clips, check_audio(clips)).fills_silence is fills
