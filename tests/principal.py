"""The input on which the rules for principal components are tested."""

VARIANCES = [5, 3, 2, 0.6, 0.3, 0.1]


def spec_for(rule, rate=None, halving=1000):
    schedule = {"steps": 40_000}
    if rate:
        schedule |= {"rate": rate, "decay": {"kind": "inverse-time", "steps": halving}}
    sources = {"kind": "gaussian", "variances": VARIANCES}
    input = {"sources": sources, "mixing": {"kind": "orthogonal"}}
    return {"rule": {"outputs": 3} | rule, "input": input, "schedule": schedule}
