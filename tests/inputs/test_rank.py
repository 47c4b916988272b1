"""Rank counts real components: in any units, however faint, and without rounding noise."""

from fractions import Fraction

import numpy as np
import pytest
from data_support import opened
from PIL import Image
from support import outcome, values

from negfb_cli.inputs.spectrum import Spectrum

RNG = np.random.default_rng(0)
SOURCES = RNG.laplace(size=(5000, 8))
MIXING = RNG.normal(size=(8, 8))
FULL = SOURCES @ MIXING
REFERENCED = FULL - FULL.mean(axis=1, keepdims=True)
COUNTS = np.rint(20 * FULL)


def table(folder, data, **keys):
    np.save(folder / "x.npy", data)
    return opened(folder, {"kind": "array", "file": "x.npy"}, **keys)


def written(data, format):
    return np.char.mod(format, data).astype(float)


def assert_rank(folder, data, rank):
    """The rank, the eigenvalues and both forms of whitening all agree."""
    raw = table(folder, data).raw
    assert raw.rank == np.count_nonzero(raw.eigenvalues) == rank
    np.testing.assert_allclose(raw.eigenvectors.T @ raw.eigenvectors, np.eye(raw.channels), 0, 1e-9)
    for step in "whiten", {"whiten": {"components": rank}}:
        input = table(folder, data, preprocess=step)
        white = (data - input.mean) @ input.whitening.T
        np.testing.assert_allclose(white.T @ white / len(data), np.eye(rank), atol=1e-6)
        assert input.seen.rank == rank


@pytest.mark.parametrize("ratio", [1e4, 1e6, 1e8, 1e20])
@pytest.mark.parametrize(("data", "rank"), [(FULL, 8), (REFERENCED, 7), (REFERENCED.round(2), 7)])
def test_rank_does_not_depend_on_units(tmp_path, data, rank, ratio):
    assert_rank(tmp_path, data * ratio ** np.array([0, -1, 0, -1, -0.5, 0, -1, 0]), rank)


def test_small_eigenvalues_are_accurate(tmp_path):
    """Exactly as many lie below each value as elimination in fractions finds negative pivots."""
    raw = table(tmp_path, FULL * np.tile([1e-13, 1e-5], 4)).raw

    def count_below(value):
        rest = np.vectorize(Fraction)(raw.covariance) - Fraction(value) * np.eye(8, dtype=object)
        count = 0
        while len(rest):
            count += rest[0, 0] < 0
            rest = rest[1:, 1:] - np.outer(rest[1:, 0], rest[0, 1:]) / rest[0, 0]
        return count

    for below, value in enumerate(raw.eigenvalues[::-1]):
        assert [count_below(value * (1 + side)) for side in (-1e-9, 1e-9)] == [below, below + 1]


def test_an_ill_conditioned_mixing_of_like_channels_takes_one_decomposition(tmp_path, monkeypatch):
    monkeypatch.delattr(Spectrum, "_standardized")
    mixing = {"kind": "gaussian", "condition": 1e5}
    raw = opened(tmp_path, {"kind": "laplace", "count": 64}, mixing=mixing).raw
    expected = np.geomspace(1, 1e-10, 64)
    np.testing.assert_allclose(raw.eigenvalues, expected / expected.mean(), rtol=1e-4)


def test_known_sources_keep_their_rank_in_any_units(tmp_path):
    mixing = (MIXING * np.tile([1e-8, 1], 4)[:, None]).tolist()
    input = opened(tmp_path, {"kind": "laplace", "count": 8}, mixing=mixing, preprocess="whiten")
    assert input.raw.rank == 8
    np.testing.assert_allclose(input.seen.covariance, np.eye(8), atol=1e-10)


SAVED = {
    "two decimals": lambda x: x.round(2),
    "few rows": lambda x: x[:60].round(3),
    "decimals in single precision": lambda x: x.round(2).astype(np.float32),
    "four significant digits": lambda x: written(x, "%.3e"),
    "single precision": lambda x: x.astype(np.float32),
    "single precision on an offset": lambda x: (x + 1e5).astype(np.float32),
    "half precision": lambda x: x.astype(np.float16),
    "integers": lambda x: np.rint(30 * x).astype(np.int16),
    "truncated integers": lambda x: (30 * x).astype(np.int16),
    "a converter's counts in volts": lambda x: np.rint(30 * x) * 0.02235e-6 + 1e-3,
    "a gain for each channel": lambda x: (np.rint(300 * x) * MIXING[0]).astype(np.float32),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_rounding_noise_is_no_component(tmp_path, saved):
    assert_rank(tmp_path, saved(REFERENCED), 7)
    assert_rank(tmp_path, saved(SOURCES[:, :3] @ MIXING[:3]), 3)
    assert_rank(tmp_path, saved(FULL), 8)


@pytest.mark.parametrize("rounded", [np.asarray, np.rint, np.floor])
def test_an_average_reference_of_whole_numbers(tmp_path, rounded):
    assert_rank(tmp_path, COUNTS - rounded(COUNTS.mean(axis=1, keepdims=True)), 7)


@pytest.mark.parametrize(("size", "decimals"), [(0.01, 2), (1e-4, 5), (1e-4, 16)])
def test_a_faint_component_is_kept(tmp_path, size, decimals):
    faint = size * SOURCES[::-1, :1] * np.sqrt(1 / 16)
    assert_rank(tmp_path, (REFERENCED + faint).round(decimals), 8)


def test_a_faint_channel_is_kept_beside_coarse_ones(tmp_path):
    assert_rank(tmp_path, np.c_[REFERENCED.round(1), 1e-9 * SOURCES[::-1, 0]], 8)
    pair = SOURCES[::-1, :2] @ [[1, 1], [0, 1e-3]]
    assert_rank(tmp_path, np.c_[REFERENCED.round(1), pair], 9)


def test_values_that_are_discrete_by_nature_are_not_rounding_noise(tmp_path):
    for data in SOURCES > 3, np.sign(SOURCES), np.random.default_rng(1).poisson(0.05, (5000, 8)):
        assert_rank(tmp_path, data.astype(float), 8)


@pytest.mark.parametrize("preprocess", [[], ["difference"]])
def test_three_mixtures_of_two_pictures_have_rank_two(tmp_path, preprocess):
    pictures = opened(tmp_path, {"kind": "images", "files": ["sample:grass", "sample:coins"]})
    recording = pictures.signal.recording
    levels = 255 * recording.rows(np.arange(recording.length))
    for share in 0.23, 0.51, 0.87:
        mixed = np.rint(levels @ [share, 1 - share]).reshape(recording.medium.frame)
        Image.fromarray(mixed.astype(np.uint8)).save(tmp_path / f"{share}.png")
    assert (
        opened(tmp_path, {"kind": "images", "files": "*.png"}, preprocess=preprocess).seen.rank == 2
    )


def test_channels_in_tesla_and_in_volts_separate(tmp_path):
    data = FULL * np.repeat([1e-13, 1e-5], 4)
    np.save(tmp_path / "x.npy", data)
    input = {"sources": {"kind": "array", "file": "x.npy"}, "preprocess": "whiten"}
    tree = {"rule": {"name": "amari"}, "input": input, "schedule": {"steps": 2e5}}
    outputs = data @ values(outcome(tree, folder=tmp_path), "final/filter").T
    assert np.abs(np.corrcoef(outputs.T, SOURCES.T)[:8, 8:]).max(axis=0).min() > 0.98


@pytest.mark.parametrize("sources", [40, 31])
def test_a_large_spectrum_is_found_in_stages(monkeypatch, tmp_path, sources):
    monkeypatch.setattr("negfb_cli.inputs.eigen.IN_STAGES_FROM", 40)
    monkeypatch.setattr("negfb_cli.inputs.statistics.IN_STAGES_FROM", 40)
    monkeypatch.setattr(np.linalg, "eigh", None)
    variances = np.linspace(3, 1, sources)
    source = {"kind": "gaussian", "variances": variances.tolist()}
    data = opened(tmp_path, source, mixing={"kind": "gaussian", "channels": 40}).seen
    roots = data.mixing * np.sqrt(variances)
    assert data.rank == sources
    assert "vectors" not in vars(data.spectrum)
    np.testing.assert_allclose(data.eigenvalues[:sources], np.linalg.svdvals(roots) ** 2)
    vectors = data.eigenvectors
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(40), atol=1e-12)
    np.testing.assert_allclose(vectors * data.eigenvalues @ vectors.T, roots @ roots.T, atol=1e-12)


@pytest.mark.parametrize(
    ("variances", "channels", "known"),
    [([2] * 6, 6, True), ([2] * 6, 4, True), ([2] * 6, 8, False), ([2] * 5 + [1], 6, False)],
)
def test_white_sources_under_a_given_condition_need_no_matrix(tmp_path, variances, channels, known):
    mixing = {"kind": "gaussian", "condition": 7, "channels": channels}
    source = {"kind": "laplace", "variances": variances}
    data = opened(tmp_path, source, mixing=mixing, noise=0.1).seen
    found = data.eigenvalues
    assert ("matrix" not in vars(data.mixer)) == known
    covariance = data.mixing * variances @ data.mixing.T + 0.1 * np.eye(channels)
    np.testing.assert_allclose(
        data.eigenvectors * found @ data.eigenvectors.T, covariance, 0, 1e-12
    )
