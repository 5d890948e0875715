from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from ressenti.results.estimates import result_estimate, suite_estimate
from ressenti.stats.jackknife import class_scores, estimate, row_intervals, score_and_interval
from ressenti.stats.metrics import ccc_statistics, uar_statistics
from ressenti.stats.ranks import fisher_test, holm, paired_ps, rank_ranges
from tests.support.scoring import confusions, made_result


def errors(means):
    """MAE statistics of speakers with ten items each, where chance errs by 2."""
    return np.array([[10, 10 * mean, 20] for mean in means])


def test_the_jackknife_of_a_mean_is_students_interval_and_paired_test():
    a, b = np.random.default_rng(0).uniform(0.5, 1.5, (2, 8))
    first, second = (estimate("mae", errors(means)[None]) for means in (a, b))
    assert first.interval() == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    assert (first - second).p() == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_variances_add_across_corpora_as_in_welchs_test():
    random = np.random.default_rng(1)
    a, b = random.uniform(0.5, 1.5, 6), random.uniform(0.9, 1.3, 11)
    gap = estimate("mae", errors(a)[None], "one") - estimate("mae", errors(b)[None], "other")
    assert gap.p() == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_where_speakers_agree_the_test_is_students_over_seeds():
    a, b = np.random.default_rng(2).uniform(0.5, 1.5, (2, 4))
    first, second = (estimate("mae", np.array([errors([mean] * 6) for mean in means])) for means in (a, b))
    assert (first - second).p() == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert paired_ps([first, second])[0, 1] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    fewer = estimate("mae", np.array([errors([mean] * 6) for mean in b[:3]]))
    assert (first - fewer).p() == pytest.approx(stats.ttest_ind(a, b[:3], equal_var=False).pvalue)


@pytest.mark.parametrize("seed_effects", [0, 0.2, 0.5])
def test_lucky_seeds_do_not_pass_for_a_better_model(seed_effects):
    """Two equal models, three seeds, ten speakers. A run's luck is shared by all its speakers."""
    random, alarms = np.random.default_rng(0), []
    for _ in range(2000):
        means = 9 + random.normal(0, seed_effects, (2, 3, 1)) + random.normal(0, 0.5, (2, 1, 10))
        first, second = (estimate("mae", np.array([errors(row) for row in model])) for model in means)
        alarms.append([(first - second).p() < 0.05, replace(first - second, seed_effects={}).p() < 0.05])
    ours, speakers_alone = np.mean(alarms, axis=0)
    print(f"luck {seed_effects}: false alarms {ours:.1%}, or {speakers_alone:.1%} over speakers alone")
    assert 0.03 < ours < 0.09
    assert speakers_alone > 0.2 or seed_effects < 0.5


def test_a_files_interval_counts_the_variance_between_its_seeds_or_draws():
    means = np.array([0.2, 0.9, 0.5, 1.4, 0.7, 1.1])
    low, high = score_and_interval("mae", [errors(means + luck) for luck in (0, 1, 2)], False)[1]
    welch = stats.ttest_ind(means + 2, [0, 1, 2], equal_var=False).confidence_interval()
    assert (low, high) == pytest.approx((max(welch.low, 0), welch.high))


def test_accuracy_and_macro_f1_are_scikit_learns_with_students_interval():
    random = np.random.default_rng(0)
    truth = random.choice(4, (12, 2000), p=[0.1, 0.2, 0.3, 0.4])
    right = random.random(truth.shape) < random.uniform(0.3, 0.9, (12, 1))
    guess = np.where(right, truth, random.integers(0, 5, truth.shape))
    found = class_scores([[uar_statistics(*pair, 6) for pair in zip(truth, guess, strict=True)]], False)
    assert found["macro F1"][0] == pytest.approx(f1_score(truth.ravel(), guess.ravel(), average="macro"))
    assert found["accuracy"][0] == pytest.approx((truth == guess).mean())
    student = stats.ttest_1samp((truth == guess).mean(axis=1), 0).confidence_interval()
    assert found["accuracy"][1] == pytest.approx(student, abs=1e-3)


def test_four_speakers_give_no_interval_and_no_test():
    four = estimate("mae", errors([1, 2, 3, 4])[None])
    assert (four.interval(), four.p()) == (None, None)
    assert rank_ranges([four, four * 9]) == [(1, 2), (1, 2)]
    assert estimate("mae", errors([1, 2, 3, 4, 5])[None]).interval()


def test_an_interval_stays_within_the_metrics_range():
    statistics = confusions([1, 1, 1, 1, 0.5], np.random.default_rng(0))
    assert score_and_interval("uar", statistics[None])[1][1] == 1


def test_the_score_of_several_seeds_is_the_mean_of_their_scores_not_their_pooled_score():
    seeds = [[ccc_statistics([0, 1], [0, 1])], [ccc_statistics([0, 1], [9, 9])]]
    assert score_and_interval("ccc", seeds) == (0.5, None)


def test_holm_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert holm([]) == []


@pytest.mark.parametrize(("a", "b", "z", "p"), [(0.744, 0.732, 0.43, 0.67), (0.564, 0.555, 0.21, 0.83)])
def test_fishers_test_gives_the_published_values(a, b, z, p):
    assert fisher_test(a, b, 529) == pytest.approx((z, p), abs=0.005)


def test_a_suite_rescales_from_chance_and_weighs_corpora_equally():
    results = [
        made_result([[3, 1, 1, 3]] * 5, task="classes"),  # UAR 0.75 of two classes: 0.5
        made_result(errors([0.4] * 5), task="one", corpus="shared", metric="mae"),  # 0.8
        made_result(errors([2] * 5), task="other", corpus="shared", metric="mae"),  # 0
    ]
    assert suite_estimate(results).value == pytest.approx((0.5 + (0.8 + 0) / 2) / 2)


def test_a_task_repeated_on_one_corpus_narrows_nothing_but_a_second_corpus_does():
    statistics = errors([0.2, 0.9, 0.5, 1.4, 0.7, 1.1])

    def error(**second):
        results = [made_result(statistics, metric="mae"), made_result(statistics, task="u", metric="mae", **second)]
        return suite_estimate(results).spread()[0]

    alone = suite_estimate([made_result(statistics, metric="mae")]).spread()[0]
    assert error(corpus="t") == pytest.approx(alone)
    assert error(corpus="t", units=list("abcdef")) == pytest.approx(alone)
    assert error(corpus="another") == pytest.approx(alone / 2**0.5)


def test_speakers_are_paired_by_pseudonym_whatever_their_order_in_the_file():
    statistics, names = confusions(np.linspace(0.3, 0.9, 6), np.random.default_rng(0)), list("abcdef")
    a, b = made_result(statistics, units=names), made_result(statistics[::-1], units=names[::-1])
    assert not (result_estimate(a) - result_estimate(b)).leave_one_out["t"].any()


def test_all_pairs_at_once_agree_with_each_pair_alone():
    random = np.random.default_rng(2)
    models = [
        suite_estimate([made_result(confusions([level] * size, random), task=f"t{size}") for size in (6, 11)])
        for level in (0.5, 0.55, 0.6, 0.9)
    ]
    assert paired_ps(models) == pytest.approx(np.array([[(a - b).p() for b in models] for a in models]))


def test_models_that_cannot_be_told_apart_share_a_range_of_ranks():
    random = np.random.default_rng(3)
    models = [estimate("uar", confusions([level] * 10, random)[None]) for level in (0.6, 0.95, 0.3, 0.6)]
    assert rank_ranges(models) == [(2, 3), (1, 1), (4, 4), (2, 3)]
    assert rank_ranges(models[:1]) == [(1, 1)]
    assert rank_ranges([]) == []


def width(interval):
    return interval[1] - interval[0]


def test_cross_validation_triples_the_variance_of_a_mean_error_and_of_its_difference():
    a, b = np.random.default_rng(0).uniform(0.9, 1.1, (2, 8))
    first, second = (estimate("mae", errors(means)[None], cross_validated=True) for means in (a, b))
    assert first.spread() == pytest.approx((3**0.5 * stats.sem(a), 7))
    assert (first - second).spread() == pytest.approx((3**0.5 * stats.sem(a - b), 7))


@pytest.mark.parametrize(("speakers", "factor", "paired"), [(8, 2, 1.5), (39, 2, 1.5), (40, 1.5, 1.25)])
def test_cross_validation_widens_uar_less_with_more_speakers_of_every_class(speakers, factor, paired):
    a, b = np.random.default_rng(0).integers(6000, 9000, (2, speakers))
    counts = [np.array([[[right, 10_000 - right, 10_000 - right, right] for right in one]], float) for one in (a, b)]
    first, second = (estimate("uar", one, cross_validated=True) for one in counts)
    assert first.spread()[0] == pytest.approx(factor**0.5 * stats.sem(a / 10_000), rel=1e-5)
    assert (first - second).spread()[0] == pytest.approx(paired**0.5 * stats.sem((a - b) / 10_000), rel=1e-5)
    counts[0][0, 10:, 2:] = 0  # at most ten speakers are left with the second class
    assert estimate("uar", counts[0], cross_validated=True).corrections[""].factor == 2


def recognised(rare_right, rare_wrong=0, speakers=10):
    """Every speaker's 500 clips of a common class are recognised. The first few have one clip of a rare class."""
    rare = [[0, 1]] * rare_right + [[1, 0]] * rare_wrong + [[0, 0]] * (speakers - rare_right - rare_wrong)
    return np.array([[[500, 0, *own] for own in rare]], float)


@pytest.mark.parametrize("clips", [5, 10, 40])
def test_a_rare_class_that_is_always_recognised_gets_about_wilsons_lower_bound(clips):
    score, (low, high) = score_and_interval("uar", recognised(clips, speakers=max(clips, 10)))
    wilson = stats.binomtest(clips, clips).proportion_ci(method="wilson").low
    assert (score, high) == (1, 1)
    assert 2 * (1 - low) == pytest.approx(1 - wilson, rel=0.15)


def test_two_rare_clips_on_which_two_models_disagree_are_weak_evidence():
    assert (estimate("uar", recognised(2)) - estimate("uar", recognised(0, 2))).p() > 0.02


@pytest.mark.parametrize("seed", range(20))
def test_an_interval_of_uar_is_never_a_point(seed):
    random = np.random.default_rng(seed)
    counts = confusions([random.choice([0, 1])] * random.integers(5, 30), random, random.integers(4, 400))
    assert width(score_and_interval("uar", counts[None], bool(seed % 2))[1]) > 0


def test_speakers_who_hold_almost_nothing_add_no_degrees_of_freedom():
    large = [[1000, 1000 * mean, 2000] for mean in np.linspace(0.5, 1.5, 6)]
    assert estimate("mae", np.array([large + [[3, 3, 6]] * 20])).spread()[1] == pytest.approx(5, abs=0.01)


def test_tasks_on_other_items_of_one_corpus_are_never_surer_than_if_they_were_paired():
    random = np.random.default_rng(0)
    ease = random.uniform(0.3, 0.9, 8)
    first = made_result(confusions(ease, random), corpus="c")
    for _ in range(10):
        counts = confusions(np.clip(ease + random.normal(0, 0.1, 8), 0, 1), random)
        paired, apart = (made_result(counts, task="u", corpus="c", units=units) for units in (None, list("abcdefgh")))
        assert suite_estimate([first, apart]).spread()[0] >= suite_estimate([first, paired]).spread()[0]


@pytest.mark.parametrize("most", [10, 10**6])
def test_each_layers_interval_is_the_one_that_it_would_have_alone(monkeypatch, most):
    monkeypatch.setattr("ressenti.stats.jackknife.MOST_AT_ONCE", most)
    random = np.random.default_rng(0)
    layers = [confusions(random.uniform(low, 1, 7), random) for low in (0.3, 0.7, 0.99)]
    alone = [score_and_interval("uar", [layer])[1] for layer in layers]
    assert np.array(row_intervals("uar", layers, True)) == pytest.approx(np.array(alone))
    assert row_intervals("uar", [layer[:4] for layer in layers], True) == []
