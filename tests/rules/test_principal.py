"""What holds for all the rules that find principal components, with the rate left out."""

import numpy as np
import pytest
from principal import spec_for
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from support import outcome, spec_of, values

SOFT = {"name": "similarity-matching", "form": "soft-threshold", "alpha": 1}
ANY_RANK = [
    {"name": "subspace"},
    {"name": "sanger"},
    {"name": "sga"},
    {"name": "linsker-infomax", "output_noise": 1},
    SOFT,
    SOFT | {"form": "hard-threshold"},
]
A_COMPONENT_AN_OUTPUT = [
    {"name": "foldiak"},
    {"name": "ccipca"},
    {"name": "similarity-matching"},
    {"name": "similarity-matching", "form": "whitening"},
]


def label(rule):
    return rule.get("form", rule["name"])


def of_rank(rule, rank):
    spec = spec_for(rule)
    spec["input"]["sources"]["variances"] = [5, 3, 2, 1][:rank] + [0] * (6 - rank)
    spec["schedule"]["steps"] = 200_000
    return spec


@pytest.mark.parametrize("rule", ANY_RANK, ids=label)
def test_surplus_outputs_do_no_harm(rule):
    result = outcome(of_rank(rule, 2))
    assert result.verdict == "reached", result.cause


@pytest.mark.parametrize("rule", A_COMPONENT_AN_OUTPUT, ids=label)
def test_a_deficient_rank_is_enough_or_named(rule):
    result = outcome(of_rank(rule, 3))
    assert result.verdict == "reached", result.cause
    with pytest.raises(ValueError, match="outputs: the input has rank 2"):
        spec_of(of_rank(rule, 2))


def test_more_outputs_than_channels():
    spec = spec_for({"name": "subspace", "outputs": 8})
    assert outcome(spec).verdict == "reached"


def test_a_near_tie_is_named():
    variances = {"input.sources.0.variances": [5, 3, 2, 1.99, 0.3, 0.1], "schedule.steps": 2000}
    assert "differ by only 0.5%" in outcome(spec_for({"name": "subspace"}), variances).cause


def test_one_outlier_in_a_file_does_not_blow_up_the_weights(tmp_path):
    x = np.random.default_rng(0).standard_normal((20_000, 6)) * [5, 3, 2, 1, 1, 1]
    x[1000] *= 150
    np.save(tmp_path / "x.npy", x)
    spec = spec_for({"name": "subspace"})
    spec["input"] = {"sources": {"kind": "array", "file": "x.npy", "order": "sequential"}}
    automatic = outcome(spec, folder=tmp_path)
    assert automatic.status == "done"
    unclipped = outcome(spec, {"schedule.rate": automatic.chosen["schedule.rate"]}, tmp_path)
    assert unclipped.status == "diverged"


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    """Handwritten digits of 8 x 8 pixels, three of which never vary."""
    path = tmp_path_factory.mktemp("digits") / "digits.npy"
    np.save(path, load_digits().data)
    return path


@pytest.mark.parametrize(
    ("rule", "ordered"),
    [
        ({"name": "sanger"}, True),
        ({"name": "subspace"}, False),
        ({"name": "similarity-matching"}, False),
        # The first two variances differ by 9%, too little for the default amnesia to order them.
        ({"name": "ccipca"}, False),
        ({"name": "ccipca", "amnesia": 20}, True),
    ],
)
def test_agrees_with_scikit_learn_on_digits(rule, ordered, digits):
    spec = {
        "rule": rule | {"outputs": 4},
        "input": {"sources": {"kind": "array", "file": str(digits)}},
        "schedule": {"steps": 300_000},
    }
    result, x = outcome(spec), np.load(digits)
    reference = PCA(4, svd_solver="full").fit(x)
    overlap = values(result, "final/filter") @ reference.components_.T
    cosines = np.abs(overlap.diagonal()) if ordered else np.linalg.svdvals(overlap)
    np.testing.assert_allclose(cosines, 1, atol=0.01)
    variances = reference.explained_variance_ * (1 - 1 / len(x))
    np.testing.assert_allclose(values(result, "theory/output_eigenvalues"), variances, rtol=1e-9)
    np.testing.assert_allclose(values(result, "curves/output_eigenvalues")[-1], variances, 0.02)
