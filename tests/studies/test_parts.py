from dataclasses import replace

import numpy as np
import pytest
import torch

from ressenti.downstream.fusion_network import Feed, FusionNetwork, pooled
from ressenti.downstream.sequence import pad
from ressenti.downstream.stream import Stream
from ressenti.encoders.loading import load_encoder
from ressenti.studies import scores
from ressenti.studies.kinds.fusion import audio_weight
from ressenti.studies.multitask import oversampled
from ressenti.studies.tuning import Blocks, Tunable
from ressenti.tasks.protocols import Network
from tests.support.encoders import LARGE_STYLE, noise, save_model

DEVICES = ["cpu", *["cuda:0"] * torch.cuda.is_available()]


def test_pooling_averages_real_frames_only():
    batch = pad([torch.tensor([[1.0], [2], [3], [4], [6]]), torch.tensor([[7.0], [9]])])
    batch.frames[1, 2:] = torch.nan
    found = pooled(batch, 3)
    assert found.lengths.tolist() == [2, 1]
    assert found.frames[found.mask].tolist() == [[2], [5], [8]]


def test_oversampling_repeats_items_evenly():
    counts = np.bincount(oversampled(np.arange(4), 10, np.random.default_rng(0)))
    assert sorted(counts) == [2, 2, 3, 3]


@pytest.mark.parametrize("join", ["concatenation", "time-attention", "modality-attention"])
def test_a_clip_has_the_same_embedding_alone_and_among_longer_ones(join):
    random, feeds = np.random.default_rng(0), []
    for width in (3, 5):
        rows = [random.normal(size=(length, width)).astype(np.float32) for length in (2, 9, 5)]
        feeds.append(Feed(Stream(rows.__getitem__, range(3), "cpu"), width))
    torch.manual_seed(0)
    reader = FusionNetwork(feeds, Network(cell="gru", widths=(4,), bidirectional=True), join)
    even = reader(np.arange(3))
    for query in reader.queries:
        torch.nn.init.normal_(query, std=3)
    torch.testing.assert_close(reader(np.arange(3))[:1], reader(np.array([0])))
    assert torch.allclose(reader(np.arange(3)), even) == (join == "concatenation")


def test_the_weight_of_decisions_is_searched_from_a_tenth_to_nine_tenths_by_hundredths():
    audio, text = np.random.default_rng(0).normal(size=(2, 50, 1))
    for mixed, found in [(0.37, 0.37), (0.63, 0.63), (0, 0.1), (1, 0.9)]:
        assert audio_weight("ccc", (mixed * audio + (1 - mixed) * text)[:, 0], audio, text) == found
    assert audio_weight("uar", np.arange(2.0), np.eye(2), np.eye(2)) == 0.5


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("kind", "style"), [("wav2vec2", {}), ("wav2vec2", LARGE_STYLE), ("hubert", {}), ("wavlm", {})]
)
def test_before_it_learns_a_tuned_encoder_is_the_frozen_one_whatever_the_batch(tmp_path, kind, style, device):
    save_model(tmp_path, kind, **style)
    encoder, waves = (
        load_encoder(tmp_path, device=device),
        [noise(size, size) for size in (4000, 300, 9000, 2000, 7000)],
    )
    last = [pooled(pad([layers[-1]]), 4).frames[0].cpu().numpy() for layers in encoder.encode(waves)]
    frozen, tunable = Stream(last.__getitem__, range(5), device), Tunable(str(tmp_path), encoder.info)
    blocks = Blocks(tunable, frozen, 4).to(device).eval()
    batch = pad([layers[0] for layers in tunable.encode(waves)])
    found, expected = blocks(batch), frozen.batch(range(5))
    torch.testing.assert_close(found.frames[found.mask], expected.frames[expected.mask], atol=2e-3, rtol=0)
    # A clip longer than the encoder's window is read in pieces, after the shorter clips have ended.
    blocks.piece = 12
    pieced = blocks(batch)
    pieced.frames[pieced.mask].square().sum().backward()
    torch.testing.assert_close(pieced.frames[0, :3], found.frames[0, :3], atol=2e-3, rtol=0)
    assert all(parameter.grad.isfinite().all() for parameter in blocks.parameters())
    assert all(parameter.grad is None for parameter in tunable.model.parameters())


def errors(values):
    """An MAE from each speaker's error: folds x seeds x speakers of that fold."""
    folds, seeds, speakers = values.shape
    rows = np.stack([np.ones_like(values), values, np.ones_like(values)], axis=3)
    by_speaker = rows.transpose(1, 0, 2, 3).reshape(seeds, folds * speakers, 3)
    return scores.MethodScore("task", "method", "mae", folds * speakers, by_speaker, rows.sum(axis=2))


def difference(method, baseline):
    return method.estimate - baseline.estimate


def test_where_speakers_agree_the_test_is_students_over_seeds():
    from scipy import stats

    seeds = np.array([0.1, 0.4, 0.3])
    gap = difference(errors(np.tile(1 + seeds[:, None], (1, 1, 8))), errors(np.ones((1, 3, 8))))
    assert gap.p() == pytest.approx(stats.ttest_1samp(seeds, 0).pvalue)


def test_where_seeds_agree_the_test_is_students_over_speakers():
    from scipy import stats

    first, second = np.random.default_rng(0).uniform(size=(2, 3, 1, 4))
    gap = difference(errors(first.repeat(2, axis=1)), errors(second.repeat(2, axis=1)))
    assert gap.p() == pytest.approx(stats.ttest_rel(first.ravel(), second.ravel()).pvalue)


@pytest.mark.parametrize("shape", [(6, 2, 4), (1, 3, 30)])
def test_lucky_runs_do_not_pass_for_a_better_method(shape):
    """Two equal methods. Each run is lucky or not for all its speakers, which misleads a test over speakers alone."""
    random, ours, speakers_alone = np.random.default_rng(0), [], []
    for _ in range(400):
        runs = 9 + random.normal(size=(2, *shape[:2], 1)) + random.normal(0, 0.5, (2, *shape))
        gap = difference(*map(errors, runs))
        ours.append(gap.p() < 0.05)
        speakers_alone.append(replace(gap, seed_effects={}).p() < 0.05)
    assert np.mean(ours) < 0.08
    assert np.mean(speakers_alone) > 0.2


def test_a_verdict_knows_that_lower_errors_are_better_and_corrects_for_its_neighbours():
    base = np.full((1, 1, 6), 5.0)
    lower = errors(base - np.array([0.2, 1.9, 0.1, 1, 1.5, 0.5]))  # Student's t gives p = 0.033
    (alone,) = scores.section("", [], [(lower, errors(base))]).comparisons
    among, _ = scores.section("", [], [(lower, errors(base)), (errors(base), errors(base))]).comparisons
    assert (alone.verdict, among.verdict) == ("better", "no clear difference")
    assert among.p_holm == pytest.approx(2 * alone.p)
