import itertools

import numpy as np

from negfb_cli.inputs.sources.bars import Bars
from negfb_cli.kernels.random.stream import Stream


def test_moments_equal_a_sum_over_every_picture():
    signal = Bars(size=3, probability=0.3).open()
    lit = np.array(list(itertools.product([0, 1], repeat=6)))
    chance = np.where(lit, 0.3, 0.7).prod(axis=1)
    pictures = (lit[:, :3, None] | lit[:, None, 3:]).reshape(-1, 9)
    np.testing.assert_allclose(signal.mean, chance @ pictures)
    np.testing.assert_allclose(signal.covariance, pictures.T * chance @ pictures)
    centred = pictures - signal.mean
    kurtosis = chance @ centred**4 / (chance @ centred**2) ** 2 - 3
    np.testing.assert_allclose(signal.kurtosis, kurtosis)


def test_samples_have_those_moments_and_depend_on_position_alone():
    signal = Bars().open()
    draw = signal.sampler(Stream((0,)))
    x = draw(0, 40_000)
    assert np.unique(x).tolist() == [0, 1]
    np.testing.assert_allclose(x.T @ x / len(x), signal.covariance, atol=0.01)
    np.testing.assert_array_equal(draw(123, 5), x[123:128])
