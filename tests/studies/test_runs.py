"""What a run may see, and when it is reused."""

import json

import numpy as np
import pytest

from ressenti.base.errors import InputError
from ressenti.benchmark.runner import evaluate
from ressenti.studies import run_cache, train_one
from ressenti.studies.context import open_context
from ressenti.studies.data import study_folds
from ressenti.studies.spec import load_study
from ressenti.studies.train_one import Method
from ressenti.tasks.loading import load_task
from tests.support.encoders import save_model
from tests.support.miniatures import add_miniatures
from tests.support.studies import pitched, raw_wave, scores, split_of, write_study, write_table
from tests.support.texts import save_text_model, save_word2vec

BRIEF = {"network": {"cell": "gru", "widths": [4]}, "training": {"seeds": [0], "epochs": 2, "batch": 8}}


def noisy(seed=0, target="label", speakers=6):
    random, rows = np.random.default_rng(seed), []
    for speaker in range(speakers):
        for take in range(8):
            wave = raw_wave(random, [take % 2 + random.normal()], frames=random.integers(2, 6))
            label = ["sadness", "happiness"][take % 2] if target == "label" else 10 + take % 2 + random.normal(0, 0.1)
            rows.append({"speaker": f"s{speaker}", target: label, "text": ["no", "yes"][take // 4], "wave": wave})
    return rows


@pytest.mark.parametrize("target", ["label", "value"])
def test_the_audio_baseline_is_the_published_protocol(study, tmp_path, target):
    table = write_table(tmp_path / "clips.csv", noisy(target=target))
    settings = BRIEF | {"training": {"seeds": [3, 4], "epochs": 6, "batch": 8, "learning_rate": 0.05}}
    report = study(study="speakers", task=str(table), model="raw", split="published", methods="joint", **settings)
    (scored,) = evaluate("raw", table, protocol=write_study(tmp_path, "protocol", **settings))
    ours = scores(report.sections[0])["speaker-blind"]
    assert ours.score == pytest.approx(scored.result.score, abs=1e-6)
    assert [run["epoch"] for run in ours.runs] == [choice["epoch"] for choice in scored.result.choices]
    assert report.sections[0].comparisons[0].verdict == "untested"
    assert "'split: folds' tests more" in " ".join(report.remarks)


@pytest.mark.parametrize("split", ["folds", "leave-one-out"])
def test_every_speaker_is_tested_once_and_has_one_role_in_each_fold(tmp_path, split):
    task = load_task(write_table(tmp_path / "clips.csv", noisy(speakers=7)))
    folds = study_folds(task, split)
    assert len(folds) == {"folds": 5, "leave-one-out": 7}[split]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(56))
    for fold in folds:
        roles = [{task.items[item].speaker for item in side} for side in (fold.train, fold.dev, fold.test)]
        assert all(roles)
        assert sum(map(len, roles)) == 7


def test_held_out_sentences_are_new_to_the_head_however_they_are_written(tmp_path):
    rows = noisy()
    for place, row in enumerate(rows):
        text = ["oui", "non", "si", "bien sûr"][place % 8 // 2]
        row["text"] = text if place % 2 else f"{text.upper()} !"
    task = load_task(write_table(tmp_path / "clips.csv", rows))
    folds = study_folds(task, "sentences")
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(48))
    for fold in folds:
        learnt, tested = ([task.items[item] for item in side] for side in ([*fold.train, *fold.dev], fold.test))
        assert not {item.speaker for item in learnt} & {item.speaker for item in tested}
        assert not {item.text.lower().strip(" !") for item in learnt} & {
            item.text.lower().strip(" !") for item in tested
        }


def test_two_sentences_are_too_few_to_hold_out(tmp_path):
    with pytest.raises(InputError, match="0 items with none, and 2 sentences"):
        study_folds(load_task(write_table(tmp_path / "clips.csv", noisy())), "sentences")


def test_a_sentence_that_one_task_tests_is_not_learnt_from_another(tmp_path):
    def opened(*sentences):
        tables = []
        for seed, own in enumerate(sentences):
            rows = [row | {"text": own[place % 8 // 2]} for place, row in enumerate(noisy(seed))]
            tables.append(str(write_table(tmp_path / f"table{seed}.csv", rows)))
        file = write_study(tmp_path, study="corpora", tasks=tables, model="mel", split="sentences")
        return open_context(load_study(file), "cpu", again=False)

    with pytest.raises(InputError, match="table0 holds out sentences that the shared head would learn from table1"):
        opened("abcd", "bcde")
    for apart in ("abcd", "efgh"):  # the same sentences fall in the same groups
        assert [len(corpus.folds) for corpus in opened("abcd", apart).corpora] == [15, 15]


def test_nothing_about_a_test_speaker_reaches_any_method(tmp_path):
    """With other sounds, words and labels for the test speakers, every model says the same of everyone else."""
    save_model(tmp_path / "model", num_hidden_layers=1)
    words, found = save_word2vec(tmp_path / "words.txt", {"a": [1, 0], "b": [0, 1], "c": [9, 9]}), []
    both = ("audio", "text")
    methods = [Method(both, "time-attention"), Method(both, tuned=True)]
    methods += [Method(both, speaker=strategy) for strategy in ("separate", "fine-tuned", "joint")]
    for version in range(2):
        tables = []
        for corpus in range(2):
            rows = pitched(corpus, speakers=4, takes=2)
            rows = [row | {"text": "ab"[at % 2], "split": split_of(at // 4, 2)} for at, row in enumerate(rows)]
            for row in rows[12:] if version else ():
                row |= {"wave": row["wave"][::-1] * 9, "text": "c", "label": "anger"}
            tables.append(str(write_table(tmp_path / f"v{version}" / f"corpus{corpus}.csv", rows)))
        settings = {"study": "fine-tuning", "model": "model", "text": str(words)} | BRIEF
        alone, together = (
            open_context(load_study(write_study(tmp_path, tasks=tasks, **settings)), "cpu", again=True)
            for tasks in (tables[:1], tables)
        )
        found.append([])
        for context, method in [*((alone, method) for method in methods), (together, Method(both))]:
            context.add_streams()
            found[-1] += run_cache.run_method(context, "", method)[0][0].outputs.values()
    for before, after in zip(*found, strict=True):
        np.testing.assert_allclose(before[:12], after[:12], atol=1e-6)
        assert np.abs(before[12:] - after[12:]).max() > 1e-3


def test_the_speaker_classifier_tells_apart_the_two_voices_of_a_session(tmp_path, monkeypatch):
    add_miniatures(tmp_path, monkeypatch, ["iemocap"])
    context = open_context(
        load_study(write_study(tmp_path, study="speakers", task="iemocap", model="mel")), "cpu", False
    )
    (corpus,) = context.corpora
    target = train_one.voice_target(corpus, corpus.folds[0])
    assert target.classes == 6
    assert sorted([*target.train, *target.dev]) == list(corpus.folds[0].train)
    assert set(target.truth[target.train]) == set(target.truth[target.dev]) == set(range(6))


@pytest.fixture
def trained(monkeypatch):
    """The description of each run that was really trained."""
    seen = []
    monkeypatch.setattr(
        run_cache, "train_on_clips", lambda *given: seen.append(given[-1]) or train_one.train_on_clips(*given)
    )
    return seen


def test_a_run_is_reused_until_anything_that_shapes_it_changes(study, trained, tmp_path, home):
    rows, words = noisy(), save_word2vec(tmp_path / "words.txt", {"no": [0], "yes": [1]})
    settings = {"study": "fusion", "task": "clips.csv", "model": "raw", "text": "words.txt", "split": "published"}
    settings |= BRIEF | {"methods": "decisions"}

    def retrained(**changes):
        write_table(tmp_path / "clips.csv", rows)
        trained.clear()
        report = study(**settings | changes)
        return [description.split(", ")[1] for description in trained], [row.score for row in report.sections[0].scores]

    first = retrained()
    assert first[0] == ["audio", "text"]
    assert retrained() == ([], first[1])
    assert retrained(again=True) == first
    (shelf,) = (path.parent for path in home.rglob("model.json") if "studies" in path.read_text())
    entry = next(shelf.glob("*/*"))
    entry.write_bytes(entry.read_bytes()[:-9])
    assert len((mended := retrained())[0]) == 1
    assert mended[1] == first[1]
    assert retrained(training=BRIEF["training"] | {"seeds": [0, 1]})[0] == ["audio", "text"]
    assert retrained(training=BRIEF["training"] | {"learning_rate": 0.1})[0] == ["audio", "text"]
    assert retrained(pool_seconds=0.002)[0] == ["audio"]
    save_word2vec(words, {"no": [0], "yes": [2]})
    assert retrained()[0] == ["text"]
    rows[0]["text"] = "yes"
    assert retrained()[0] == ["text"]
    rows[0]["label"] = "happiness"
    assert retrained()[0] == ["audio", "text"]
    rows[0]["wave"] = -rows[0]["wave"]
    assert "audio" in retrained()[0]


@pytest.mark.parametrize(
    ("file", "change"),
    [("tokenizer.json", {"normalizer": {"type": "Lowercase"}}), ("config.json", {"num_attention_heads": 4})],
)
def test_a_text_model_with_other_settings_reads_the_texts_again(study, trained, tmp_path, home, file, change):
    write_table(tmp_path / "clips.csv", [row | {"text": row["text"].upper()} for row in noisy()])
    model = save_text_model(tmp_path / "text", ["no", "yes"])
    settings = {"study": "fusion", "task": "clips.csv", "model": "raw", "text": "text", "split": "published"}
    settings |= BRIEF | {"methods": "decisions"}
    before = study(**settings)

    (model / file).write_text(json.dumps(json.loads((model / file).read_text()) | change))
    trained.clear()
    after = study(**settings)
    assert [description.split(", ")[1] for description in trained] == ["text"]
    assert sum('"text"' in shelf.read_text() for shelf in home.rglob("model.json")) == 2
    assert after.settings["digests"] != before.settings["digests"]


def test_corpora_with_different_folds_are_each_tested_once_and_share_their_baselines(study, trained, tmp_path):
    tables = [
        str(write_table(tmp_path / "few.csv", noisy(1, speakers=4))),
        str(write_table(tmp_path / "many.csv", noisy(2))),
        str(write_table(tmp_path / "rated.csv", noisy(3, "value", speakers=4))),
    ]
    report = study(study="corpora", tasks=tables, model="raw", umap=False, polarity={"sadness": "negative"}, **BRIEF)
    (own,) = report.sections
    assert [(row.items, len(row.runs), row.metric) for row in own.scores[1::2]] == [
        (32, 4, "uar"),
        (48, 5, "uar"),
        (32, 4, "ccc"),
    ]
    assert "say which of happiness are" in " ".join(report.remarks)
    trained.clear()
    aware = study(study="speakers", task=tables[1], model="raw", methods="joint", **BRIEF)
    assert all("joint" in description for description in trained)
    assert scores(aware.sections[0])["speaker-blind"].score == scores(own, "many")["single-corpus"].score


def test_across_corpora_as_worked_by_hand(study, tmp_path, monkeypatch):
    """Of each speaker's four clips, one classifier says anger, fear, joy, fear. The other always says calm."""
    said = {"first": np.eye(3)[[0, 1, 2, 1] * 3], "second": np.eye(4)[[0] * 12]}

    def answer(round_, *_):
        outputs = {(trained.name, name): said[trained.name] for trained, _ in round_.parts for name in said}
        return train_one.HeadRun(outputs, {"epoch": 1, "epochs": 1})

    monkeypatch.setattr(run_cache, "train_on_clips", answer)
    classes = {"first": ["anger", "fear", "joy", "joy"], "second": ["sadness", "neutral", "pride", "calm"]}
    tables = [
        str(write_table(tmp_path / f"{name}.csv", pitched(seed, 3, 1, names)))
        for seed, (name, names) in enumerate(classes.items())
    ]
    polarity = dict.fromkeys(["anger", "fear", "sadness"], "negative") | dict.fromkeys(
        ["joy", "pride", "calm"], "positive"
    )
    _, across, means = study(study="corpora", tasks=tables, model="mel", umap=False, polarity=polarity).sections
    # The first says negative, negative, positive, negative; the second, always positive.
    assert {row.subject: row.score for row in across.scores} == pytest.approx(
        {
            "first on first": (1 + 1 / 2) / 2,
            "first on second": (1 + 0 + 1 / 2) / 3,
            "second on first": (0 + 1) / 2,
            "second on second": (0 + 0 + 1) / 3,
        }
    )
    expected = {"own corpus": (3 / 4 + 1 / 3) / 2, "other corpora": 1 / 2}
    assert {row.subject: row.score for row in means.scores} == pytest.approx(expected)
