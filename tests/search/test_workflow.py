from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import qviz
from qviz.data.curves import as_curves
from qviz.data.datasets import load_curves
from qviz.regression.comparison import reproduce
from qviz.search import figures
from qviz.search.predictor import PREDICTORS
from qviz.search.published import HYBRID, extrapolation
from qviz.search.replay import Ledger, successive_halving
from qviz.search.workflow import Workflow, compare_searches, rivals


def decays(seed=0, runs=100, epochs=30):
    """Losses whose order at the start says much, but not all, about the end."""
    rng = np.random.default_rng(seed)
    floor, height = rng.uniform(0.1, 0.6, (runs, 1)), rng.uniform(1, 2, (runs, 1))
    power = rng.uniform(0.7, 1.5, (runs, 1))
    return floor + height * np.arange(1, epochs + 1) ** -power + rng.normal(0, 0.005, (runs, epochs))


def test_mlpf_is_searched_with_a_seventh_of_the_epochs(shared):
    curves = load_curves("mlpf")
    searches = [
        qviz.replay_search(curves, random_state=s, fraction=0.05, train=10, finish=20) for s in range(50)
    ]
    final = curves.scores[:, -1]
    assert max(search.epochs for search in searches) <= 0.15 * curves.scores.size
    assert np.mean([final[search.best] <= 1.001 * final.min() for search in searches]) >= 0.9


@pytest.mark.parametrize(("runs", "epochs"), [(40, 12), (100, 30), (400, 75)])
def test_defaults_save_most_epochs_and_typically_choose_among_the_best_three(runs, epochs):
    places = []
    for seed in range(10):
        losses = decays(seed, runs, epochs)
        search = qviz.replay_search(losses, minimize=True, random_state=seed)
        assert search.epochs <= 0.4 * losses.size
        places.append((losses[:, -1] < losses[search.best, -1]).sum())
    assert np.mean(np.less(places, 3)) >= 0.8


def test_every_epoch_is_charged():
    search = qviz.replay_search(decays(), fraction=0.1, train=7, finish=4)
    assert search.epochs == search.paid.sum() == 100 * 3 + (7 + 4) * 27


@pytest.mark.parametrize("predictor", PREDICTORS)
def test_no_method_sees_an_epoch_that_it_did_not_pay_for(predictor):
    """Garbage in every unpaid epoch changes no prediction and no decision."""

    def spoil(search):
        garbage = np.random.default_rng(0).normal(0, 100, (100, 30))
        return replace(curves, scores=np.where(np.arange(30) < search.paid[:, None], curves.scores, garbage))

    curves, workflow = as_curves(decays()), Workflow(predictor=predictor)
    honest = workflow.run(curves)
    blind = workflow.run(spoil(honest))
    assert np.isfinite(honest.predicted).sum() == 90
    np.testing.assert_array_equal(blind.predicted, honest.predicted)
    np.testing.assert_array_equal(blind.paid, honest.paid)
    for name, rival in rivals(honest, 0).items():
        np.testing.assert_array_equal(rivals(replace(honest, curves=spoil(rival)), 0)[name].paid, rival.paid)


def test_the_search_names_the_run_that_it_chose():
    losses = decays(runs=60)
    losses[52] -= 1
    table = pd.DataFrame(losses).add_prefix("loss_")
    table = table.assign(run=[f"exp-{n}" for n in range(1, 61)], lr=np.arange(60) / 100, solver="adam")
    search = qviz.replay_search(table)
    assert (search.name, search.score) == ("exp-53", losses[52, -1])
    assert search.hyperparameters == {"lr": 0.52, "solver": "adam"}
    assert f"exp-53 (lr = 0.52, solver = adam). Its final loss is {losses[52, -1]:.6g}, the best" in repr(
        search
    )
    assert "chooses exp-53" in figures.curves_figure(search)["layout"]["meta"]["caption"]


def test_sparse_logging_is_charged_in_epochs_for_every_method():
    epochs = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200]
    table = pd.DataFrame(decays(epochs=200)[:, np.subtract(epochs, 1)], columns=epochs).add_prefix("loss_")
    search = qviz.replay_search(table, train=7, finish=4)
    assert (search.seen, search.epochs) == (20, 100 * 20 + 11 * 180)
    assert search.saved == 1 - search.epochs / 20_000
    for rival in rivals(search, 0).values():
        # Only the run on which the budget ends may stop between two scores.
        assert rival.epochs == search.epochs and (~np.isin(rival.paid, [0, *epochs])).sum() <= 1
    assert figures.curves_figure(search)["data"][-1]["x"][:-1].tolist() == epochs


def test_a_billion_seeds_are_refused():
    with pytest.raises(ValueError, match="seeds are more than the limit"):
        compare_searches(decays(), seeds=10**9)


def test_the_ledger_refuses_to_show_an_unpaid_epoch():
    ledger = Ledger(as_curves(decays()))
    ledger.train([0], 3)
    with pytest.raises(LookupError):
        ledger.losses(0, 4)


def test_rivals_get_every_epoch_even_beside_one_long_run():
    runs = [decays(epochs=400)[0], *decays(epochs=10)[1:20]]
    frame = compare_searches(runs, seeds=3, fraction=0.005, predictor="svr").frame
    assert (frame.groupby("repeat").epochs.nunique() == 1).all()


def test_a_users_regressor_is_compared_on_their_hyperparameters():
    comparison = compare_searches(
        decays(), seeds=1, predictor=LinearRegression(), hyperparameters=decays()[:, :2]
    )
    assert figures.regret_figure(comparison)["data"][0]["name"] == "Your predictor"


def test_halving_keeps_a_third_at_each_rung():
    ledger = Ledger(as_curves(np.arange(9)[:, None] - np.arange(9.0)), budget=9 + 3 * 2 + 6)
    successive_halving(ledger, np.arange(9)[::-1])
    assert ledger.paid.tolist() == [9, 3, 3, 1, 1, 1, 1, 1, 1]


def test_maximising_mirrors_minimising_and_the_direction_is_read_from_the_trend():
    down, up = qviz.replay_search(decays(), minimize=True), qviz.replay_search(-decays())
    assert (up.best, up.epochs, up.score) == (down.best, down.epochs, -down.score)


def test_scores_that_move_both_ways_need_a_direction():
    with pytest.raises(ValueError, match="neither clearly rise nor clearly fall"):
        qviz.replay_search(np.vstack([decays(), -decays()]))


def test_a_run_that_fails_is_not_chosen_but_one_that_ends_early_can_be():
    losses = decays()
    losses[0] -= 5
    for tail in (np.nan, np.inf, -np.inf):
        losses[0, 20:] = tail
        assert qviz.replay_search(losses).best != 0
    losses[0, 20:] = np.nan
    assert qviz.replay_search(losses).paid[0] == 21
    ragged = [losses[0, :20], *losses[1:]]
    for search in (qviz.replay_search(ragged), qviz.replay_search(losses, ended_early=True)):
        assert (search.best, search.paid[0], search.score) == (0, 20, losses[0, 19])


@given(st.integers(0, 999), st.integers(5, 40), st.integers(3, 20), st.floats(0, 0.8), st.booleans())
def test_any_damaged_curves_give_a_finished_run_within_the_budget(seed, runs, epochs, damage, ended_early):
    rng, losses = np.random.default_rng(seed), decays(seed, runs, epochs)
    for row in np.flatnonzero(rng.random(runs) < damage):
        losses[row, rng.integers(epochs) :] = rng.choice([np.nan, np.inf, 1e30])
    losses[rng.random(losses.shape) < damage / 10] = np.nan
    try:
        comparison = compare_searches(
            as_curves(losses, True, ended_early=ended_early), seeds=1, predictor="qsvr"
        )
    except ValueError as error:
        assume(not str(error).startswith("No run"))
        raise
    [search] = comparison.searches["qsvr"]
    assert search.score == losses[search.best][~np.isnan(losses[search.best])][-1] < np.inf
    assert comparison.frame.epochs.max() == search.epochs
    drawn = figures.curves_figure(search)["data"][-1]["y"]
    assert drawn[np.isfinite(drawn)][-1] == pytest.approx(search.score, rel=1e-6)
    for dots in figures.prediction_figure(search)["data"][1:]:
        rows = [search.curves.names.index(name) for name in dots["text"]]
        assert dots["y"] == pytest.approx(search.predicted[rows], rel=1e-6)
    assert figures.regret_figure(comparison)["data"][0]["y"][-1] == pytest.approx(search.regret, rel=1e-6)


def test_hyperparameters_reveal_what_the_partial_curve_hides():
    decay = np.random.default_rng(0).random((100, 1))
    losses = decays() / 100 + decay * (np.arange(30) > 15)
    settings = {"minimize": True, "predictor": LinearRegression(), "train": 10, "finish": 5}
    assert qviz.replay_search(losses, hyperparameters=decay, **settings).rank == 1
    assert qviz.replay_search(losses, **settings).rank > 1


def test_the_verdict_says_when_a_rival_wins(shared):
    assert "a simple rival wins. Last value seen" in figures.verdict(
        compare_searches(load_curves("mlpf"), seeds=3)
    )


def test_the_verdict_says_when_the_predictor_wins():
    rate = np.geomspace(0.01, 1, 150)[:, None]
    slow_learners_end_best = rate / 2 + 2 * np.exp(-rate * np.arange(1, 51))
    comparison = compare_searches(slow_learners_end_best, seeds=3, fraction=0.05, train=20, finish=10)
    assert "the predictor wins" in figures.verdict(comparison)


def test_a_sampler_that_cannot_take_the_problem_says_so_while_the_others_run():
    comparison = compare_searches(decays(), seeds=1, sampler="exact")
    assert set(comparison.skipped) == {"qsvr", "ensemble"}
    assert "limit of 20" in comparison.skipped["qsvr"] and "svr" in comparison.searches


def test_a_table_is_split_into_epochs_and_hyperparameters(tmp_path):
    frame = pd.DataFrame(decays(), columns=[f"val_loss_{epoch}" for epoch in range(30)])
    frame.assign(name=frame.index.map("net {}".format), l2=0.1)[["name", "l2", *sorted(frame)]].to_csv(
        tmp_path / "runs.csv", index=False
    )
    curves = as_curves(tmp_path / "runs.csv")
    np.testing.assert_allclose(curves.scores, decays())
    assert (list(curves.hyperparameters), curves.score_name) == (["l2"], "val_loss")
    both = frame.join(frame.add_prefix("old_") + 1)
    with pytest.raises(ValueError, match="curves of val_loss and old_val_loss"):
        as_curves(both)
    np.testing.assert_allclose(as_curves(both, score="old_val_loss").scores, decays() + 1)


@pytest.mark.parametrize(
    ("curves", "settings", "message"),
    [
        (decays()[0], {}, "runs × epochs"),
        (decays()[:3], {}, "at least 5 runs"),
        (pd.DataFrame({"run": [1], "epoch": [1], "loss": [1]}), {}, "a row a run"),
        (np.ones((9, 9, 2)), {}, "runs × epochs"),
        (np.full((9, 9), np.nan), {"minimize": True}, "No run has a score"),
        (decays(), {"train": 100}, "from 2 to 99"),
        (decays(), {"fraction": 25}, "between 0 and 1"),
        (decays(), {"use_hyperparameters": True}, "no numeric hyperparameters"),
        (decays(), {"predictor": "oracle"}, "Choose from qsvr"),
    ],
)
def test_bad_input_is_refused_with_the_cause(curves, settings, message):
    with pytest.raises(ValueError, match=message):
        qviz.replay_search(curves, **settings)


def test_figure_4_adds_pqsvr_and_the_hybrid_solver_to_the_regression_preset():
    result, preset = (
        run(splits=2, samplers=["anneal"]) for run in (extrapolation, partial(reproduce, "figure4"))
    )
    for method in preset.experiment.methods:
        assert result.values(method) == preset.values(method)
    assert (
        result.values("pQSVR, qviz annealer")
        == preset.values("anneal", rule="pqsvr")
        != preset.values("anneal")
    )
    splits, hybrid = result.experiment.splits, result.first[HYBRID]
    assert [len(rows) for rows in splits[0]] == [20, 20, 20] and hybrid.model.reads_.counts.sum() == 1
    assert result.values(HYBRID)[0] == pytest.approx(r2_score(splits.y[splits[0].test], hybrid.predicted))
    assert result.summary().splits.tolist() == [2] * 6
    assert min(map(result.mean, ("tuned-svr", "anneal", HYBRID))) > 0.6
    assert result.mean("anneal", "energy") < result.mean("random", "energy")
