import numpy as np
import pytest
from scipy.special import softmax

from ressenti.recogniser.calibration import answers, calibrate, calibration_error, mixed, with_trust
from ressenti.recogniser.description import Calibration


def test_calibration_error_worked_by_hand():
    # Class 0's three items weigh 1/6 each, and class 1's item 1/2. At confidence 0.95 two of three are right, which
    # leaves 3 x 0.95 - 2 sixths. At confidence 0.65 the one item is right, which leaves 0.35 halves.
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.05, 0.95], [0.35, 0.65]])
    assert calibration_error(probabilities, np.array([0, 0, 0, 1])) == pytest.approx(0.85 / 6 + 0.35 / 2)


def test_the_weights_that_made_the_labels_are_recovered():
    draw = np.random.default_rng(0)
    outputs = draw.normal(0, 0.3, (2, 20_000, 4))
    truth = (6 * outputs[0] + 2 * outputs[1] + draw.gumbel(size=(20_000, 4))).argmax(axis=1)
    mix = calibrate(outputs, truth)
    assert mix.weights == pytest.approx((6, 2), abs=0.15)
    assert calibration_error(mixed(mix, outputs), truth) < 0.01
    assert calibration_error(softmax(outputs.sum(axis=0), axis=1), truth) > 0.2


def test_a_few_right_answers_do_not_make_certainty():
    truth = np.arange(18) % 2
    outputs = np.eye(2)[truth][None]
    assert mixed(calibrate(outputs, truth), outputs)[0, 0] == pytest.approx(19 / 20)  # Laplace's rule of succession


def test_a_misleading_probe_gives_equal_probabilities():
    truth = np.arange(60) % 3
    outputs = np.eye(3)[(truth + 1) % 3][None]
    np.testing.assert_allclose(mixed(calibrate(outputs, truth), outputs), 1 / 3, atol=1e-3)


def test_values_are_blended_by_their_precision_and_the_interval_is_the_normal_one():
    draw = np.random.default_rng(0)
    truth = draw.normal(0, 5, 20_000)
    mix = calibrate((truth + draw.normal(0, [[1], [2]], (2, 20_000)))[..., None], truth)
    assert mix.weights == pytest.approx((0.8, 0.2), abs=0.01)
    assert mix.margin == pytest.approx(1.645 * 0.8**0.5, rel=0.02)


def test_unfamiliar_answers_are_tempered_and_keep_their_label():
    mix, outputs = Calibration(weights=[np.log(8)], trust=0.25), np.array([[[1.0, 0, 0]] * 2])
    np.testing.assert_allclose(answers(mix, outputs, np.array([0, np.inf])), [[0.8, 0.1, 0.1], [0.45, 0.275, 0.275]])
    found = answers(Calibration(weights=[1], margin=0.5), np.array([[[2.0], [2.0]]]), np.array([1, 1.01]), (1, 5))
    assert found.tolist() == [[2, 1.5, 2.5], [2, 1, 5]]


def test_trust_makes_confidence_equal_accuracy_on_corpora_left_out():
    """Every answer is given at 90%, and 60% are right: a quarter of the lead over chance is real."""
    truth = np.arange(100) % 2
    outputs = np.eye(2)[np.where(np.arange(100) < 60, truth, 1 - truth)][None]
    found = with_trust(Calibration(weights=[np.log(9)]), outputs, truth, np.full(100, np.inf), np.zeros(100, int))
    assert found.trust == pytest.approx(0.25)


def test_tempering_grows_steadily_with_remoteness():
    """Untempered, each answer is 90%: a lead of 40 points over chance."""
    remoteness, outputs = np.array([-3, 0.5, 0.75, 1, 1.5, 2, 9]), np.array([[[1.0, 0]] * 7])
    found = answers(Calibration(weights=[np.log(9)], trust=0.2), outputs, remoteness)
    np.testing.assert_allclose(found[:, 0], [0.9, 0.9, 0.81, 0.72, 0.65, 0.58, 0.58])


def test_trust_allows_for_clips_that_are_tempered_only_in_part():
    random = np.random.default_rng(0)
    truth, remoteness = np.arange(600) % 3, random.uniform(0.8, 4, 600)
    outputs = (0.5 * np.eye(3)[truth] + random.normal(size=(600, 3)))[None]
    mix = with_trust(Calibration(weights=[4]), outputs, truth, remoteness, np.arange(600) // 300)
    found = answers(mix, outputs, remoteness)
    assert found.max(axis=1).mean() == pytest.approx(np.mean(found.argmax(axis=1) == truth))


def test_a_perfect_score_on_one_corpus_earns_little_trust_abroad():
    truth = np.arange(200) % 4
    outputs = np.eye(4)[truth][None]
    assert answers(calibrate(outputs, truth), outputs, np.inf).max() < 0.44


@pytest.mark.parametrize("classes", [2, 3, 4, 12])
def test_unfamiliar_speech_never_gets_80_percent(classes):
    truth = np.arange(240) % classes
    outputs, remoteness = np.eye(classes)[truth][None], np.linspace(1, 3, 240)
    mix = with_trust(Calibration(weights=[99]), outputs, truth, remoteness, np.zeros(240, int))
    assert answers(mix, outputs, remoteness).max() < 0.8


def test_one_clip_past_the_limit_does_not_set_the_trust():
    truth, remoteness = np.arange(600) % 2, np.append(np.zeros(599), 1.01)
    mix = Calibration(weights=[2], trust=0.25)
    assert with_trust(mix, np.eye(2)[truth][None], truth, remoteness, np.arange(600) // 300) == mix
