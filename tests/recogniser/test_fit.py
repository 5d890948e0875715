import json
import shutil

import numpy as np
import pytest

from ressenti.base.errors import InputError
from ressenti.benchmark.runner import evaluate
from ressenti.recogniser.fitting import fit
from ressenti.recogniser.prediction import predict
from ressenti.recogniser.storage import read_recogniser
from ressenti.results import schema
from ressenti.submissions.export import export
from tests.support.encoders import save_model
from tests.support.miniatures import add_miniatures
from tests.support.scoring import Bands, predictions, tone_table
from tests.test_stored import RELEASES


@pytest.mark.parametrize("column", ["label", "value", "trace"])
def test_its_check_is_the_benchmarks_score(column, tmp_path):
    table = tone_table(tmp_path / "tones.csv", column, relabelled=("alice", "hugo"))
    check, result = fit(Bands(), table, tmp_path / "out").checks["speech"], evaluate(Bands(), table)[0].result
    assert (check.score, *check.interval) == pytest.approx((result.score, *result.interval))
    assert 0.3 < check.score < 0.95


def test_on_speech_only_a_fit_without_altered_copies_has_the_benchmarks_score(cli, tmp_path):
    assert cli("corpus", "fetch", "demo").status == 0
    benchmark = pytest.approx(evaluate("mel", "demo")[0].result.score)
    assert fit("mel", "demo", tmp_path / "out", as_recorded=True).checks["speech"].score == benchmark
    assert fit("mel", "demo", tmp_path / "out").checks["speech"].score != benchmark


@pytest.mark.parametrize(("column", "model"), [("label", "mel"), ("value", "mel"), ("trace", "mel"), ("trace", "mfcc")])
def test_with_a_split_it_predicts_what_the_benchmark_predicted(column, model, tmp_path):
    table = tone_table(tmp_path / "tones.csv", column, split=True)
    fit(model, table, tmp_path / "out")
    found = predict(tmp_path / "out", sorted([*tmp_path.glob("*gaelle*.wav"), *tmp_path.glob("*hugo*.wav")]))
    expected = [row["prediction"] for row in predictions(evaluate(model, table)[0])]
    if column == "label":
        assert [one["label"] for one in found] == expected
    else:
        values = np.hstack([one["trace"]["value"] if column == "trace" else one["value"] for one in found])
        np.testing.assert_allclose(values, np.array(expected, float), rtol=1e-4, atol=1e-4)


def test_a_tables_test_speakers_change_nothing_in_it(tmp_path):
    plain = fit(Bands(), tone_table(tmp_path / "a/tones.csv", split=True), tmp_path / "a/out")
    table = tone_table(tmp_path / "b/tones.csv", split=True, relabelled=["gaelle"], revoiced=["hugo"])
    other = fit(Bands(), table, tmp_path / "b/out")
    assert (plain.weights, plain.mixes, plain.framing) == (other.weights, other.mixes, other.framing)
    assert plain.checks["speech"].score > 0.9 > other.checks["speech"].score


def test_a_recogniser_of_conversations_needs_no_turn_files(tmp_path, monkeypatch):
    add_miniatures(tmp_path, monkeypatch, ["sewa"])
    description = fit("mel", "sewa-arousal", tmp_path / "out")
    (found,) = predict(tmp_path / "out", min(tmp_path.rglob("Devel*.wav")))
    assert description.timing.turns
    assert found["trace"]["time"][:3] == [0, 0.1, 0.2]
    assert np.ptp(found["trace"]["value"]) > 0.1 * np.ptp(description.span)


def test_words_and_voice_together_tell_what_neither_does(worded, cli):
    checks = read_recogniser(worded)[0].checks
    assert checks["both"].score > 0.95 > 0.7 > max(checks["speech"].score, checks["text"].score)
    good, bad = json.loads(cli("predict", worded, "--text", "it is lovely", "--text", "it is awful", "--json").out)
    assert good["probabilities"]["glad"] + good["probabilities"]["content"] > 0.8
    assert bad["probabilities"]["glad"] + bad["probabilities"]["content"] < 0.2


def test_it_finds_its_own_encoder_and_refuses_any_other(tmp_path, cli, monkeypatch):
    work = tmp_path / "work"
    table, clip = tone_table(tmp_path / "tones.csv"), tmp_path / "tones-hugo-0.wav"
    save_model(work / "model")
    assert cli("fit", work / "model", "--task", table, "--out", work / "out").status == 0
    assert sorted(path.name for path in (work / "out").iterdir()) == ["recogniser.json", "recogniser.safetensors"]
    stored = (work / "out/recogniser.json").read_text()
    assert not any(private in stored for private in (tmp_path.name, "hugo"))
    expected = cli("predict", work / "out", clip, "--json").out

    alone = shutil.copytree(work / "out", tmp_path / "deep/er/copy")
    assert cli("predict", alone, clip, "--json").out == expected
    monkeypatch.setenv("RESSENTI_HOME", str(tmp_path / "another machine"))
    work = work.rename(tmp_path / "moved")
    assert cli("predict", work / "out", clip, "--json").out == expected
    assert "no longer where it was. Give that model with --model" in cli("predict", alone, clip).err
    assert cli("predict", alone, clip, "--json", "--model", work / "model").out == expected

    for changes, cause in (({"seed": 1}, "other weights"), ({"normalize": False}, "other settings")):
        save_model(work / "model", **changes)
        ran = cli("predict", work / "out", clip)
        assert (ran.status, ran.out) == (2, "")
        assert cause in ran.err


def test_a_tokenizer_with_other_settings_is_refused_where_they_were_recorded(worded, tmp_path, cli):
    model = shutil.copytree(worded.parent / "text", tmp_path / "text")
    out = shutil.copytree(worded, tmp_path / "out")
    command = ["predict", out, "--text", "it is lovely", "--text-model", model]
    assert cli(*command).status == 0
    tokenizer = json.loads((model / "tokenizer.json").read_text())
    (model / "tokenizer.json").write_text(json.dumps(tokenizer | {"normalizer": {"type": "Lowercase"}}))
    assert "has other settings" in cli(*command).err

    description = json.loads((out / "recogniser.json").read_text())
    description["text_encoder"]["settings"] = ""  # as releases up to 0.2.0 wrote it
    (out / "recogniser.json").write_text(json.dumps(description))
    assert cli(*command).status == 0


def test_a_recogniser_of_other_features_is_refused_until_it_is_fitted_again(tones, tmp_path, cli, monkeypatch):
    table, clip = (tones("label").parent / name for name in ("tones.csv", "tones-hugo-0.wav"))
    with monkeypatch.context() as patch:
        patch.setattr(schema, "FEATURES", schema.FEATURES + 1)
        for earlier in (tones("label"), RELEASES / "0.2.0/recogniser"):
            ran = cli("predict", earlier, clip)
            assert ran.status == 2 and "of the features" in ran.err and "Fit it again." in ran.err
        fit("mel", table, tmp_path / "out")
        assert cli("predict", tmp_path / "out", clip).status == 0
    assert "Upgrade Ressenti, or fit it again" in cli("predict", tmp_path / "out", clip).err


def test_a_checkpoint_and_its_export_are_one_encoder(test_data, tmp_path):
    checkpoint, clip = test_data / "checkpoints/tiny_large.pt", tmp_path / "tones-hugo-1.wav"
    fit(checkpoint, tone_table(tmp_path / "tones.csv"), tmp_path / "out")
    exported = export(checkpoint, tmp_path / "export")
    assert predict(tmp_path / "out", clip, model=exported) == predict(tmp_path / "out", clip)


def test_an_encoder_object_must_be_given_again(tmp_path):
    fit(Bands(), tone_table(tmp_path / "tones.csv"), tmp_path / "out")
    assert predict(tmp_path / "out", tmp_path / "tones-hugo-1.wav", model=Bands())[0]["label"] == "glad"
    with pytest.raises(InputError, match="other weights"):
        predict(tmp_path / "out", tmp_path / "tones-hugo-1.wav", model=Bands(tilt=2))


def test_it_replaces_a_recogniser_and_nothing_else(tones, tmp_path, cli):
    table = tones("value").parent / "tones.csv"
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    for out in (tmp_path / "mine", tmp_path / "mine/notes.txt", tmp_path / "mine/notes.txt/under"):
        assert cli("fit", "mel", "--task", table, "--out", out).status == 2
    shutil.copytree(tones("label"), tmp_path / "mine", dirs_exist_ok=True)
    assert "within its 90% interval" in cli("fit", "mel", "--task", table, "--out", tmp_path / "mine").out
    assert read_recogniser(tmp_path / "mine")[0].kind == "value"
    assert (tmp_path / "mine/notes.txt").read_text() == "keep"


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("label", ["--text-model", "x"], "48 of tones's 48 clips have no text"),
        ("label", ["--whisper", "x"], "Add --text-model"),
        ("trace", ["--text-model", "x"], "cannot read text"),
    ],
)
def test_text_that_cannot_be_had_is_refused_before_any_work(column, options, message, tones, tmp_path, cli):
    ran = cli("fit", "mel", "--task", tones(column).parent / "tones.csv", "--out", tmp_path / "out", *options)
    assert ran.status == 2
    assert message in ran.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        ("json", lambda old: old.replace(b'"format": ', b'"new": 0, "format": 9'), "Upgrade Ressenti"),
        ("json", lambda old: old[:100], "is damaged"),
        ("json", lambda old: old.replace(b'"calm",', b""), "does not fit its description"),
        ("json", lambda old: old.replace(b'"categorical"', b'"continuous"'), "not the parts of a continuous"),
        ("safetensors", lambda old: old[:-1] + b"\x01", "damaged"),
    ],
)
def test_a_damaged_or_newer_recogniser_is_refused(suffix, change, message, tones, tmp_path, cli):
    path = shutil.copytree(tones("label"), tmp_path / "copy") / f"recogniser.{suffix}"
    path.write_bytes(change(path.read_bytes()))
    ran = cli("predict", path.parent, tones("label").parent / "tones-hugo-0.wav")
    assert ran.status == 2
    assert message in ran.err
