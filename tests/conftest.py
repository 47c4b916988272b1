import pytest

from negfb_cli.inputs.source import SOURCES
from negfb_cli.metrics.metric import METRICS
from negfb_cli.rules.common.rule import RULES

pytest.register_assert_rewrite("contract", "support")


@pytest.fixture(autouse=True)
def forget_plugins():
    """One test's rules and sources must not show in another's lists."""
    yield
    for catalogue in RULES, SOURCES, METRICS:
        for name, entry in list(catalogue._entries.items()):
            if not entry.__module__.startswith("negfb_cli."):
                del catalogue._entries[name]
