"""Adapting a recogniser to a user's recordings."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest

from ressenti import adapt, evaluate, fit, predict, score_recogniser
from ressenti.audio.decoding import Clip
from ressenti.corpora.items import Item
from ressenti.downstream.centring import corpus_offset, expected_outputs, speaker_offsets
from ressenti.recogniser.class_names import with_class_names
from ressenti.recogniser.storage import read_recogniser
from tests.support.encoders import save_model, write_clip
from tests.support.scoring import save_table, tone_table
from tests.support.speech import laid_out
from tests.test_stored import RELEASES

MOODS = ("sadness", "anger")


def voices(folder, name, gains=(1,) * 5, takes=8, moods=MOODS, column="label"):
    """Return a table of noise, a speaker for each gain. Anger is 12 dB above sadness, and a value is the decibels."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, gain in enumerate(gains):
        for take in range(takes):
            random = np.random.default_rng([*name.encode(), number, take])
            mood = moods[take % len(moods)]
            decibels = 12 * (mood != "sadness") + random.uniform(-2, 2)
            wave = random.normal(0, 0.002 * gain * 10 ** (decibels / 20), 4000)
            path = write_clip(folder / f"{name}{number}-{take}.wav", wave).path
            rows.append({"path": path, "speaker": f"{name}{number}", column: mood if column == "label" else decibels})
    return save_table(folder.with_suffix(".csv"), rows)


def changed(table, name, change):
    change(pandas.read_csv(table)).to_csv(table.with_name(name), index=False)
    return table.with_name(name)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Recognisers by their column. The audio and the cache that they were fitted on are gone."""
    folder = tmp_path_factory.mktemp("originals")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESSENTI_HOME", str(folder / "corpus/home"))
        for column in ("label", "value"):
            fit("mel", voices(folder / "corpus/audio", "actor", column=column), folder / column, as_recorded=True)
    shutil.rmtree(folder / "corpus")
    return {column: folder / column for column in ("label", "value")}


@pytest.fixture
def loud(tmp_path):
    """A microphone that is 26 dB louder, so that all speech sounds angry."""
    return voices(tmp_path / "loud", "user", gains=[20] * 5)


def test_offsets_worked_by_hand():
    assert expected_outputs([False, True]) == pytest.approx([0.45, 0.55])
    assert corpus_offset(np.array([[3.0], [5.0]]), np.array([2])) == pytest.approx([1.8])
    # Each has five clips, so half of their distance from the mean of 4 is removed.
    outputs = np.repeat([[1.0], [3.0], [8.0]], 5, axis=0)
    assert speaker_offsets(outputs, [*"aaaaabbbbb", *[""] * 5]) == {"a": [-1.5], "b": [-0.5]}


def test_a_folder_with_no_labels_removes_its_offset_and_becomes_familiar(originals, loud, tmp_path, cli, home):
    ran = cli("fit", originals["label"], "--adapt", tmp_path / "loud", "--out", tmp_path / "out")
    assert [line.split() for line in ran.out.splitlines() if line.startswith("anger")] == [["anger", "100.0", "50.0"]]
    assert not list(home.glob("cache/features/*"))
    new = voices(tmp_path / "new", "new", gains=[20] * 5)
    before, after = (score_recogniser(folder, new).check for folder in (originals["label"], tmp_path / "out"))
    assert (before.score, after.score) == (0.5, 1)
    assert before.unfamiliar > 0.5 > 0.25 > after.unfamiliar
    assert predict(tmp_path / "out", voices(tmp_path / "quiet", "q", takes=1).with_suffix(""))[0]["familiar"] is False


@pytest.mark.parametrize(("gain", "named"), [(1, "anger"), (0.25, "sadness"), (0.5, None)])
def test_recordings_of_one_emotion_are_not_centred_in_silence(gain, named, originals, tmp_path, capsys):
    """All are angry. A quieter microphone hides that: at half the gain, they lie between the two classes."""
    voices(tmp_path / "angry", "user", gains=[gain * 0.75, gain / 0.75], takes=10, moods=["anger"])
    adapt(originals["label"], tmp_path / "angry", tmp_path / "out")
    said = capsys.readouterr().err
    assert "warning: with no label, adapting assumes a mix of emotions" in said
    assert f"sounded like {named}" in said if named else "sounded like" not in said


def test_a_call_counts_whole_though_a_table_labels_its_first_turn(originals, loud, tmp_path):
    frame = pandas.read_csv(loud)[:8]
    starts = 2 * np.arange(8)
    call = write_clip(tmp_path / "call.wav", laid_out([Clip(Path(path)) for path in frame["path"]], starts, 16)[0]).path
    turns = frame.assign(path=call, start=starts, end=starts + 0.25)
    assert adapt(originals["label"], [turns, call], tmp_path / "out").adaptation.clips == 8 + 8


def test_a_long_recording_counts_for_each_of_its_segments(originals, loud, tmp_path):
    clips = [Clip(path) for path in sorted((tmp_path / "loud").iterdir())]
    call = write_clip(tmp_path / "call.wav", laid_out(clips, 1 + 2 * np.arange(40), 82)[0]).path
    assert adapt(originals["label"], call, tmp_path / "out").adaptation.clips == 40


def test_a_speaker_is_centred_where_a_table_names_them(originals, tmp_path):
    table = voices(tmp_path / "audio", "Person", gains=[1, 9], takes=30)
    turns = changed(table, "turns.csv", lambda frame: frame[["path", "speaker"]])
    adapt(originals["label"], turns, tmp_path / "out")
    truth = pandas.read_csv(table)["label"]
    retyped = changed(turns, "retyped.csv", lambda frame: frame.assign(speaker=frame["speaker"].str.upper()))
    strangers = changed(turns, "strangers.csv", lambda frame: frame.assign(speaker="nobody here"))
    right = [np.mean([one["label"] for one in predict(tmp_path / "out", one)] == truth) for one in (retyped, strangers)]
    assert right[0] == 1 and right[1] < 0.7
    score = score_recogniser(tmp_path / "out", table)
    assert (score.check.score, score.fitted_speakers, score.held_out) == (1, 2, None)
    assert not any(b"erson" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_with_labels_it_reports_on_the_users_own_speakers(originals, loud, tmp_path, cli):
    names = {"anger": "Angry", "sadness": "sad"}
    table = changed(loud, "mine.csv", lambda frame: frame.assign(label=frame["label"].map(names)))
    ran = cli("fit", originals["label"], "--adapt", table, "--adapt", tmp_path / "loud", "--out", tmp_path / "out")
    assert "assumes a mix" not in ran.err
    assert "angry is taken for anger, sad is taken for sadness" in ran.err
    assert "40 clips, of which 40 are labelled" in ran.out and "your labels alone" in ran.out
    checks = read_recogniser(tmp_path / "out")[0].adaptation.checks
    assert [checks[method].score for method in ("original", "centred", "labels", "both")] == [0.5, 1, 1, 1]
    assert checks["original"].unfamiliar > 0.5 > 0.25 > checks["both"].unfamiliar
    score = score_recogniser(tmp_path / "out", table)
    assert (score.check.score, score.fitted_clips) == (1, 40)


def test_its_figures_are_those_of_evaluate_and_of_adapting_without_each_speaker(originals, loud, tmp_path):
    def noisy(frame):
        flipped = np.random.default_rng(0).random(len(frame)) < 0.3
        return frame.assign(label=np.where((frame["label"] == "anger") ^ flipped, "anger", "sadness"))

    table = changed(loud, "noisy.csv", noisy)
    checks = adapt(originals["label"], table, tmp_path / "out").adaptation.checks
    assert checks["labels"].score == pytest.approx(evaluate("mel", table)[0].result.score)
    assert checks["original"].confidence == pytest.approx(score_recogniser(originals["label"], table).check.confidence)
    frame = pandas.read_csv(table)
    for speaker, own in frame.groupby("speaker"):
        adapt(originals["label"], frame[frame["speaker"] != speaker], tmp_path / "out")
        found = predict(tmp_path / "out", list(own["path"]))
        frame.loc[own.index, "confidence"] = [max(one["probabilities"].values()) for one in found]
    assert checks["both"].confidence == pytest.approx(frame.groupby("label")["confidence"].mean().mean(), abs=1e-4)
    assert checks["both"].confidence == pytest.approx(checks["both"].score, abs=0.15)


def test_ratings_on_another_scale_give_a_narrow_interval_on_that_scale(originals, tmp_path):
    def on_own_scale(name):
        table = voices(tmp_path / name, name, gains=[5] * 5, takes=16, column="value")
        errors = np.random.default_rng([*name.encode()]).normal(0, 3, 80)
        return changed(table, table.name, lambda frame: frame.assign(value=100 + 5 * frame["value"] + errors))

    mine, new = on_own_scale("mine"), on_own_scale("new")
    adapted = adapt(originals["value"], mine, tmp_path / "out")
    assert adapted.mixes["speech"].margin == pytest.approx(1.645 * 3, rel=0.3)
    check = score_recogniser(tmp_path / "out", new).check
    assert check.score > 0.98 and check.coverage > 0.8 and check.unfamiliar < 0.25


def test_with_no_rating_values_are_centred_on_the_training_ratings(originals, loud, tmp_path, cli):
    (before,) = predict(originals["value"], tmp_path / "loud/user0-0.wav")
    ran = cli("fit", originals["value"], "--adapt", tmp_path / "loud", "--out", tmp_path / "out", "--json")
    adaptation = json.loads(ran.out)["adaptation"]
    assert [*adaptation["before"], *adaptation["after"]] == pytest.approx([6 + 26, 6 + 2.6], abs=1)
    (after,) = predict(tmp_path / "out", tmp_path / "loud/user0-0.wav")
    assert np.ptp(after["interval"]) < 2 < 15 < np.ptp(before["interval"])


def test_one_speakers_labels_are_used_and_give_no_figure(originals, tmp_path, cli):
    table = voices(tmp_path / "me", "me", gains=[5], takes=12)
    assert (
        "no figure for a new speaker" in cli("fit", originals["label"], "--adapt", table, "--out", tmp_path / "a").out
    )
    assert score_recogniser(tmp_path / "a", voices(tmp_path / "new", "new", gains=[5])).check.score == 1


def test_a_tables_test_clips_change_nothing(originals, loud, tmp_path):
    frame = pandas.read_csv(loud)
    tested = frame["speaker"] == "user4"
    split = frame.assign(split=np.where(tested, "test", "train"))
    with_test = adapt(originals["label"], [split, tmp_path / "loud"], tmp_path / "a")
    assert with_test.weights == adapt(originals["label"], frame[~tested], tmp_path / "b").weights


def test_it_keeps_the_classes_that_are_labelled(tones, tmp_path, cli):
    table = changed(tone_table(tmp_path / "t.csv"), "two.csv", lambda frame: frame.replace({"glad": "bored"}))
    ran = cli("fit", tones("label"), "--adapt", table, "--out", tmp_path / "out")
    assert all(part in ran.err for part in ("does not know them: bored", "no clip is labelled glad", "then too high"))
    (found,) = predict(tmp_path / "out", tmp_path / "t-hugo-2.wav")
    assert (found["label"], list(found["probabilities"])) == ("cross", ["calm", "cross"])


def test_a_fit_is_adapted_in_one_command_and_finds_its_local_encoder(loud, tmp_path, cli, monkeypatch):
    save_model(tmp_path / "work/model")
    corpus = voices(tmp_path / "corpus", "actor")
    fitting = ["fit", tmp_path / "work/model", "--task", corpus]
    assert cli(*fitting, "--adapt", loud, "--out", tmp_path / "work/at-once").status == 0
    assert cli(*fitting, "--out", tmp_path / "work/original").status == 0
    adapt(tmp_path / "work/original", loud, tmp_path / "work/deep/later")
    monkeypatch.setenv("RESSENTI_HOME", str(tmp_path / "another machine"))
    clip = tmp_path / "loud/user0-0.wav"
    assert predict(tmp_path / "work/at-once", clip) == predict(tmp_path / "work/deep/later", clip)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_a_stored_recogniser_is_adapted(release, test_data, tmp_path):
    files = sorted((test_data / "speech/emodb/wav").iterdir())[:20]
    adapt(RELEASES / release / "recogniser", files, tmp_path / "out")
    assert predict(tmp_path / "out", files[0])[0]["familiar"] is True


def test_what_cannot_be_adapted_is_refused(originals, tones, worded, loud, tmp_path, cli):
    original = originals["label"]
    adapt(original, loud, tmp_path / "adapted")
    shutil.copy(tmp_path / "loud/user0-0.wav", tmp_path / "loud/user1-0.wav")
    refusals = [
        (tones("trace"), loud, "is continuous"),
        (worded, loud, "reads text"),
        (tmp_path / "adapted", loud, "adapted already"),
        ("mel", loud, "not a recogniser"),
        (original, tmp_path / "loud/user0-0.wav", "needs 20 or more"),
        (original, tmp_path / "absent", "absent"),
        (original, changed(loud, "few.csv", lambda frame: frame[:4]), "Label 8 clips or more"),
        (original, changed(loud, "odd.csv", lambda frame: frame.replace({"anger": "cross"})), "anger, sadness."),
        (original, loud, "are the same audio"),
    ]
    for folder, recordings, message in refusals:
        ran = cli("fit", folder, "--adapt", recordings, "--out", tmp_path / "out")
        assert ran.status == 2 and message in ran.err
    assert "Give another --out" in cli("fit", original, "--adapt", loud, "--out", original).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["happy", "disappointed"], ["joy", "disappointed"]),
        (["happy", "joyful"], ["happy", "joyful"]),
        (["colère", "joy"], ["anger", "joy"]),
    ],
)
def test_another_word_for_a_class_is_taken_for_it_unless_the_table_has_two(labels, expected):
    items = [Item(label, None, "a", label) for label in labels]
    assert [item.label for item in with_class_names(items, ["anger", "disgust", "joy"], "t", print)] == expected


def test_tables_are_fitted_together_under_the_first_ones_class_names(loud, tmp_path):
    other = changed(voices(tmp_path / "b", "b"), "other.csv", lambda frame: frame.replace({"anger": "angry"}))
    assert fit("mel", [loud, other], tmp_path / "out").classes == ("anger", "sadness")
