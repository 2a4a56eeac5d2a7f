"""Learning curves as loggers export them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qviz
from qviz.data.curves import as_curves, to_table

RNG = np.random.default_rng(0)
FLOORS = np.where(np.arange(30) == 11, 0.1, RNG.uniform(0.3, 1, 30))
RATES = RNG.uniform(0.001, 0.1, 30).round(4)
NAMES = [f"exp-{n}" for n in range(30)]


def losses(epochs):
    return (FLOORS[:, None] + np.exp(-4 * np.divide(epochs, max(epochs)))).round(4)


def row_a_run(epochs, name="loss_{}"):
    scores = pd.DataFrame(losses(epochs), columns=map(name.format, epochs))
    return pd.DataFrame({"run": NAMES, "lr": RATES}).join(scores)


def column_a_run(epochs, name="{}", clock="epoch"):
    return pd.DataFrame({clock: epochs}).join(pd.DataFrame(losses(epochs).T, columns=map(name.format, NAMES)))


def row_a_measurement(epochs, run="run", clock="step", value="value"):
    long = column_a_run(epochs, clock=clock).melt(clock, var_name=run, value_name=value)
    return long.assign(lr=np.repeat(RATES, len(epochs)))


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "curves.csv", index=False)
        return tmp_path / "curves.csv"

    return save


@pytest.mark.parametrize("epochs", [range(5, 101, 5), [1, 2, 3, 4, 5, 10, 20, 50, 100, 200]])
def test_epochs_come_from_the_names(saved, epochs):
    search = qviz.replay_search(saved(row_a_run(epochs)), train=3, finish=3)
    assert (search.seen, search.name) == (20, "exp-11")
    assert search.saved == pytest.approx(1 - (6 * epochs[-1] + 24 * 20) / (30 * epochs[-1]))


def test_a_column_for_each_run_is_not_read_transposed(saved):
    table = column_a_run(range(20)).rename(columns=lambda name: name.replace("exp-", "version_"))
    search = qviz.replay_search(saved(table))
    assert (search.curves.scores.shape, search.name) == ((30, 20), "version_11")
    assert as_curves(table.drop(columns="epoch")).names == search.curves.names


def test_the_long_form_offers_each_tag_as_a_score(saved):
    loss = row_a_measurement(range(20)).assign(tag="loss", wall_time=np.arange(600.0))
    assert qviz.replay_search(saved(loss)).name == "exp-11"
    both = saved(pd.concat([loss, loss.assign(tag="accuracy", value=2 - loss.value)]))
    with pytest.raises(ValueError, match="curves of loss and accuracy"):
        as_curves(both)
    search = qviz.replay_search(both, score="accuracy")
    assert (search.name, search.curves.minimize, search.hyperparameters) == (
        "exp-11",
        False,
        {"lr": RATES[11]},
    )


FORMS = [
    row_a_run,
    lambda epochs: row_a_run(epochs, "epoch_{}_f1"),
    lambda epochs: row_a_run(epochs, "{}").assign(epochs=max(epochs), model="net").set_index("run"),
    lambda epochs: row_a_run(epochs, "val/loss (step {})").assign(units_1=3, units_2=2, units_3=1),
    lambda epochs: row_a_run(epochs).assign(iteration=range(30)),
    lambda epochs: row_a_run(epochs, "loss_{}_epochs"),
    lambda epochs: pd.concat([pd.DataFrame({f"loss_{epochs[0]}": ["nats"]}), row_a_run(epochs)]),
    column_a_run,
    lambda epochs: column_a_run(epochs).assign(mean=1.0, lr=0.1),
    lambda epochs: column_a_run(epochs, "val_loss/{}").set_index("epoch")[::-1],
    lambda epochs: column_a_run(epochs, "{} - loss", "Step").merge(
        column_a_run(epochs, "{} - loss__MIN", "Step")
    ),
    row_a_measurement,
    lambda epochs: row_a_measurement(epochs, "Trial ID", "Epoch", "val_loss").sample(frac=1, random_state=0),
    lambda epochs: row_a_measurement(epochs, "run_id").assign(key="loss", timestamp=lambda rows: rows.index),
    lambda epochs: row_a_measurement(epochs, "network", "trainer/global_step"),
]


@pytest.mark.parametrize("form", FORMS)
@given(st.sets(st.integers(1, 100_000), min_size=3, max_size=12).map(sorted))
def test_every_form_gives_the_same_curves_and_so_does_their_table(form, epochs):
    curves = as_curves(form(epochs), minimize=True)
    for read in (curves, as_curves(to_table(curves), minimize=True)):
        assert (read.epochs.tolist(), read.unit) == (epochs, curves.unit)
        np.testing.assert_array_equal(pd.DataFrame(read.scores, read.names).loc[NAMES], losses(epochs))


def test_counting_from_zero_adds_an_epoch_but_a_score_before_training_does_not():
    assert as_curves(row_a_run(range(4))).epochs.tolist() == [1, 2, 3, 4]
    assert as_curves(row_a_run([0, 5, 10, 15])).epochs.tolist() == [5, 10, 15]


def test_seeds_of_one_model_are_runs_and_other_repeats_are_refused():
    long = row_a_measurement(range(5), run="model")
    assert as_curves(pd.concat([long.assign(seed=1), long.assign(seed=2)])).names[-1] == "exp-29 seed 2"
    with pytest.raises(ValueError, match="one score for each model and whole step"):
        as_curves(pd.concat([long.assign(batch=1), long.assign(batch=2)]), score="value")


def test_scores_written_as_percentages_are_numbers(saved):
    table = row_a_run(range(1, 5))
    written = table.assign(**{name: table[name].map("{}%".format) for name in table.filter(like="loss")})
    np.testing.assert_array_equal(as_curves(saved(written)).scores, losses(range(1, 5)))


def test_neither_a_missing_value_code_nor_a_summary_row_passes_for_the_best_run(saved):
    table = row_a_run(range(1, 11))
    summaries = table.drop(columns="run").agg(["min", "mean"]).reset_index(names="run")
    table.loc[3, "loss_10"] = -9999
    search = qviz.replay_search(saved(pd.concat([summaries, table])), train=28)
    assert (search.curves.names, search.curves.left_out) == (NAMES, ("min", "mean"))
    assert (search.name, search.hyperparameters) == ("exp-11", {"lr": RATES[11]})


def test_a_resumed_run_keeps_its_later_score():
    long = row_a_measurement(range(5))
    assert as_curves(pd.concat([long, long[4:5].assign(value=0.01)])).scores[0, -1] == 0.01


def numbered(name, numbers, values):
    return pd.DataFrame(values, columns=map(name.format, numbers))


RISING = np.sort(RNG.random((30, 8)), axis=1)
ONE_RUN = ["loss", "accuracy", "val_loss", "val_accuracy", "lr", "top1", "top3", "top5"]


@pytest.mark.parametrize(
    "table",
    [
        numbered("params_n_units_l{}", range(3), RNG.integers(4, 128, (30, 3))).assign(value=FLOORS),
        numbered("top{}", [1, 3, 5], RISING[:, :3]).assign(epoch=range(30), loss=FLOORS),
        numbered("top_{}", range(1, 9), RISING).assign(epoch=range(30)),
        numbered("acc_top{}", range(1, 9), RISING).assign(run=NAMES),
        numbered("loss_fold_{}", range(8), RISING),
        numbered("x{}", range(8), RNG.random((30, 8))),
        pd.DataFrame(RISING, columns=ONE_RUN).assign(epoch=range(30)),
    ],
)
def test_numbered_columns_that_are_no_curves_are_refused(saved, table):
    with pytest.raises(ValueError, match="no curve for each run"):
        as_curves(saved(table), minimize=True)


def test_a_score_of_any_name_is_known_by_its_shape():
    assert as_curves(row_a_run(range(1, 9), "Verlust_{}")).score_name == "Verlust"


def test_runs_that_stop_early_get_the_remedy_that_works(saved):
    table = row_a_run(range(1, 21))
    table.iloc[:29, -3:] = np.nan
    for said in ({}, {"ended_early": False, "train": 2, "finish": 1}):
        with pytest.raises(ValueError, match=r"29 of 30 runs stop before epoch 20.*Short runs are complete"):
            qviz.replay_search(saved(table), **said)
    assert qviz.replay_search(saved(table), ended_early=True).name == "exp-11"
