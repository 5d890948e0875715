import json

import numpy as np
import pytest
import soundfile
import soxr

from ressenti.audio.checking import check_audio
from ressenti.audio.decoding import RATE, Clip, read_audio
from ressenti.audio.utterances import Utterance
from ressenti.recogniser import sources
from ressenti.recogniser.description import Framing
from ressenti.recogniser.fitting import fit
from ressenti.recogniser.formats import as_csv
from ressenti.recogniser.margins import framed, learn_framing, splitter
from ressenti.recogniser.prediction import predict
from tests.support.encoders import write_clip
from tests.support.scoring import save_table
from tests.support.speech import emodb, laid_out, ravdess, tiny_whisper
from tests.support.texts import save_text_model


def test_files_come_back_in_their_order_and_leave_no_trace(tones, cli, home):
    files = [tones("label").parent / f"tones-hugo-{take}.wav" for take in (2, 0, 1, 2)]
    found = json.loads(cli("predict", tones("label"), *files, "--json").out)
    assert [one["file"] for one in found] == list(map(str, files))
    assert [one["label"] for one in found] == ["cross", "calm", "glad", "cross"]
    for one in found:
        assert sum(one["probabilities"].values()) == pytest.approx(1)
        assert 0.8 < one["probabilities"][one["label"]] < 1
    assert not home.exists()


def test_a_file_is_decoded_once_if_there_is_room_to_keep_it(tones, monkeypatch):
    files = [tones("label").parent / f"tones-hugo-{take}.wav" for take in range(2)]
    decoded, stream = [], sources.stream_audio
    monkeypatch.setattr(sources, "stream_audio", lambda clip: decoded.append(clip.path) or stream(clip))
    found = predict(tones("label"), files)
    assert decoded == files
    decoded.clear()
    monkeypatch.setattr(sources, "KEPT_SAMPLES", soundfile.info(files[0]).frames)
    assert predict(tones("label"), files) == found
    assert decoded == [*files, files[1]]


def test_a_long_recording_is_judged_sentence_by_sentence(moods, talk, cli):
    (found,) = predict(moods, talk[0])
    assert [one["label"] for one in found["segments"]] == ["anger", "sadness", "anger"]
    np.testing.assert_allclose([(one["start"], one["end"]) for one in found["segments"]], talk[1], atol=0.3)
    seconds = np.diff(talk[1])[:, 0]
    each = [one["probabilities"]["sadness"] for one in found["segments"]]
    assert found["probabilities"]["sadness"] == pytest.approx(np.average(each, weights=seconds), abs=0.03)
    assert cli("predict", moods, talk[0]).out.count("\n  0:") == 3
    assert "\n  0:" not in cli("predict", moods, talk[0], "--whole").out


def test_a_stereo_copy_at_another_rate_is_judged_the_same(moods, test_data, tmp_path):
    clip = emodb(test_data, "16a02Tc")
    soundfile.write(tmp_path / "été 1.FLAC", np.tile(soxr.resample(read_audio(clip), RATE, 44_100), (2, 1)).T, 44_100)
    original, copy = predict(moods, [clip.path, tmp_path])
    assert copy["probabilities"] == pytest.approx(original["probabilities"], abs=0.03)


def test_sounds_that_are_not_speech_are_split_by_loudness(tones, tmp_path):
    clips = [Clip(tones("label").parent / f"tones-hugo-{take}.wav") for take in (1, 2, 0)]
    (found,) = predict(tones("label"), write_clip(tmp_path / "long.wav", laid_out(clips, [2, 7, 40], 45)[0]).path)
    assert [one["label"] for one in found["segments"]] == ["glad", "cross", "calm"]
    assert [one["start"] for one in found["segments"]] == pytest.approx([2, 7, 40], abs=0.04)


def test_no_speech_gets_no_emotion_whatever_its_length(moods, tmp_path, cli):
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * RATE)
    tone, hiss = 0.3 * np.sin(2 * np.pi * 440 * np.arange(3 * RATE) / RATE), np.cumsum(noise[: 3 * RATE]) / 300
    for name, wave in enumerate([np.zeros(RATE), noise, 20 * noise[:RATE], noise[:3], tone, hiss]):
        write_clip(tmp_path / f"{name}.wav", wave)
    found = predict(moods, tmp_path)
    assert [(one["label"], one["familiar"], one["segments"]) for one in found] == [(None, None, [])] * 6
    assert found[0]["probabilities"] == {"anger": 0.5, "sadness": 0.5}
    assert not any(one["speech"] for one in found)
    assert all("no speech" in line for line in cli("predict", moods, tmp_path).out.splitlines())


def test_a_trace_covers_a_long_recording_on_its_own_clock(tones, tmp_path, cli):
    times = np.arange(70 * RATE) / RATE
    level = np.sin(1.1 * times) + np.sin(0.4 * times)
    wave = 0.03 * np.exp(level) * (np.sin(600 * np.pi * times) + np.random.default_rng(0).normal(0, 0.3, len(times)))
    path = write_clip(tmp_path / "long.wav", wave).path
    trace = predict(tones("trace"), path)[0]["trace"]
    assert trace["time"] == np.arange(0, 70, 0.25).tolist()
    # These raters give 50 + 10 x the level, a second late.
    assert np.abs(trace["value"][8:] - (50 + 10 * level[:: RATE // 4][4:-4])).max() < 2
    assert len(cli("predict", tones("trace"), path).out.splitlines()) == 71


def test_every_unusable_file_is_named_and_nothing_is_printed(tones, tmp_path, cli):
    (tmp_path / "notes.wav").write_text("not audio")
    ran = cli("predict", tones("label"), tmp_path / "notes.wav", tmp_path / "absent.wav", "--json")
    assert (ran.status, ran.out) == (2, "")
    assert all(name in ran.err for name in ("notes.wav", "absent.wav"))
    assert "reads no text" in cli("predict", tones("label"), "--text", "hello").err
    assert "not a recogniser" in cli("predict", tmp_path, "--task", tones("label").parent / "tones.csv").err


def test_it_learns_the_quiet_that_a_corpus_leaves_around_speech(test_data):
    clips = [ravdess(test_data, f"03-01-0{emotion}-01-01-01-0{emotion}") for emotion in range(1, 9)]
    framing = learn_framing(clips, check_audio(clips))
    assert (framing.before, framing.after) == pytest.approx((1, 0.9), abs=0.15)
    wave = read_audio(clips[0])
    (segment,) = splitter(framing).feed(wave, last=True)
    assert len(framed(segment, framing)) == pytest.approx(len(wave), abs=0.2 * RATE)


def test_quiet_is_made_from_the_pause_and_never_from_the_speech():
    pause, edge, speech = np.full(3000, 0.01), np.full(2400, 0.5), np.ones(5000)
    wave = framed(
        Utterance(0, 5000, 0, np.concatenate([speech, edge, pause])), Framing(longest=10, before=0.1, after=1)
    )
    np.testing.assert_array_equal(wave, np.concatenate([speech, edge, np.full(13_600, 0.01)]))


def test_a_recogniser_fitted_on_whispers_words_listens_for_them(test_data, tmp_path):
    """The label is which of RAVDESS's two sentences is said."""
    clips = {(n, a): ravdess(test_data, f"03-01-01-01-0{n}-01-0{a}").path for n in (1, 2) for a in (1, 2, 3, 4)}
    rows = [{"path": path, "speaker": a, "label": ["kids", "dogs"][n - 1]} for (n, a), path in clips.items() if a < 4]
    model = save_text_model(tmp_path / "text", ["Kids", "Dogs", "are", "talking", "sitting", "by", "the", "door", "."])
    description = fit(
        "mel", save_table(tmp_path / "said.csv", rows), tmp_path / "out", text_model=model, whisper=tiny_whisper()
    )
    (found,) = predict(tmp_path / "out", clips[2, 4])
    assert description.checks["text"].score == 1
    assert (found["text"], found["label"]) == ("Dogs are sitting by the door.", "dogs")


def test_the_name_of_a_class_is_no_formula_in_the_header():
    printed = as_csv([{"file": "a.wav", "label": "calm", "probabilities": {"calm": 0.75, "glad;=1+1": 0.25}}])
    assert printed.splitlines()[0] == "file,label,p(calm),p(glad;'=1+1)"
