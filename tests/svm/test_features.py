import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import qviz
from qviz.regression.comparison import comparisons
from qviz.regression.experiment import Experiment
from qviz.runtime import last
from qviz.svm.baselines import least_squares

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=90), "b": RNG.normal(size=90), "soil": ["clay", "sand", "peat"] * 30})
Y = X.a - X.b + X.soil.map({"clay": 0, "sand": 3, "peat": -2})
GAPS = X.assign(a=X.a.mask(X.index % 7 == 0))


def kept_model(features, **options):
    return last(comparisons(Experiment.of(features, Y, splits=1, baselines=[], **options))).model


def test_gaps_and_categories_are_treated_as_by_a_scikit_learn_pipeline():
    steps = make_column_transformer((SimpleImputer(), ["a", "b"]), (OneHotEncoder(), ["soil"]))
    theirs = make_pipeline(steps, LinearRegression()).fit(GAPS[:30], Y[:30]).predict(GAPS[30:])
    np.testing.assert_allclose(least_squares().fit(GAPS[:30], Y[:30]).predict(GAPS[30:]), theirs, atol=1e-8)


@pytest.mark.parametrize("estimator", [qviz.QSVR, qviz.QSVREnsemble])
def test_an_estimator_learns_from_a_frame_with_categories_and_gaps(estimator):
    assert estimator(random_state=0).fit(GAPS[:40], Y[:40]).score(GAPS[40:], Y[40:]) > 0.75


@pytest.mark.parametrize("features", [X[["a", "b"]], GAPS], ids=["numbers", "mixed"])
def test_a_comparisons_model_finds_its_columns_by_name(features):
    model = kept_model(features)
    assert isinstance(model, qviz.QSVR)
    assert list(model.feature_names_in_) == list(features)
    np.testing.assert_allclose(
        model.predict(features.iloc[:, ::-1].assign(y=Y)), model.predict(features.values)
    )


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match="column 'b'"):
        kept_model(X[["a", "b"]]).predict(X.rename(columns={"b": "c"}))


def test_a_gap_or_sentinel_in_a_new_row_takes_the_training_mean():
    model = qviz.QSVR(random_state=0).fit(X[:21], Y[:21])
    predicted = model.predict(X.iloc[[50] * 3].assign(a=[X.a[:21].mean(), np.nan, -9999]))
    np.testing.assert_allclose(predicted, predicted[0])


def test_an_unseen_category_predicts_between_the_known_ones():
    model = qviz.QSVR(random_state=0).fit(X[:30], Y[:30])
    peat, silt, sand = model.predict(pd.DataFrame({"a": 0, "b": 0, "soil": ["peat", "silt", "sand"]}))
    assert peat < silt < sand


def test_ids_and_free_text_change_no_prediction():
    named = X.assign(remark=[f"plot {row} was fine" for row in X.index])
    plain, noisy = (qviz.QSVR(random_state=0).fit(f[:20], Y[:20]).predict(f[20:]) for f in (X, named))
    np.testing.assert_allclose(noisy, plain, atol=1e-6)


def test_truth_is_the_same_as_text_and_as_a_boolean():
    wet = X.a > 0
    model = qviz.QSVR(random_state=0).fit(X.assign(wet=wet.map({True: "TRUE", False: "FALSE"}))[:20], Y[:20])
    expected = (
        qviz.QSVR(random_state=0).fit(X.assign(wet=1.0 * wet)[:20], Y[:20]).predict(X.assign(wet=1.0 * wet))
    )
    np.testing.assert_allclose(model.predict(X.assign(wet=wet)), expected)


def test_gaps_are_filled_from_the_training_rows_alone():
    experiment = Experiment.of(GAPS, Y, splits=1, baselines=[])
    imputer = last(comparisons(experiment)).model.encoder_.imputer
    assert imputer.statistics_[0] == pytest.approx(GAPS.a[experiment.splits[0].train].mean())


def test_a_table_of_categories_alone_is_learnt():
    target = X.soil.map({"clay": 0, "sand": 3, "peat": -2}) + X.a / 10
    assert qviz.compare(X[["soil"]], target, "anneal", splits=2).query("sampler == 'anneal'").r2.min() > 0.9


@pytest.mark.parametrize("options", [{"tune": True}, {"protocol": "report"}, {"block_size": 10}])
def test_every_kind_of_comparison_gains_from_a_category(options):
    tables = GAPS, GAPS[["a", "b"]]
    mixed, numbers = (qviz.compare(f, Y, "anneal", splits=1, baselines=[], **options).r2[0] for f in tables)
    assert mixed > numbers + 0.1


@pytest.mark.parametrize("estimator", ["QSVR", "QSVREnsemble", "QSVC", "QSVCEnsemble", "QMSVM"])
def test_num_reads_among_the_sampler_options_equals_the_parameter(estimator):
    features, target = X[["a", "b"]].to_numpy()[:20], (X.a[:20] > 0).astype(int)
    by_option, by_parameter = (
        getattr(qviz, estimator)(random_state=0, **reads).fit(features, target).expansion_.decision(features)
        for reads in ({"sampler_options": {"num_reads": 5}}, {"num_reads": 5})
    )
    np.testing.assert_array_equal(by_option, by_parameter)
