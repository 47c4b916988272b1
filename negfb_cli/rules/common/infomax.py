"""What the rules that maximise the likelihood of independent sources share."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec, vecmat
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.separability import typical_samples


class InfomaxRule(PriorRule):
    """A rule that climbs the information in its outputs."""

    def cost(self, net: Fields, data: Statistics) -> Array:
        """<E> - log |det W|, up to a constant: the negative log-likelihood of a sample."""
        x = typical_samples(data).T
        volumes = np.linalg.slogdet(data.output_covariance(net.W)).logabsdet / 2
        return np.asarray([self.energy(W @ x).mean() for W in net.W] - volumes)


@kernel
def natural_gradient(net: Fields, W: Array, x: Array, p: Fields, rate: Fields) -> None:
    """dW = rate (I - g(u) u^T) W, for u = W x, without forming a product of matrices."""
    matvec(W, x, net.u)
    scores(net.u, p, net.g)
    vecmat(net.u, W, net.back)
    for i in range(len(net.g)):
        net.g[i] = -net.g[i]
    hebb(W, post=net.g, pre=net.back, rate=rate, decay=-1.0)
