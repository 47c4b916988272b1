"""Sizes past which a spec is refused, before anything large is allocated."""

SPEC_BYTES = 2**23
SPEC_VALUES = 1_000_000  # counted with aliases expanded
SPEC_DEPTH = 32
RUNS = 1_000_000
PHASES = 100_000  # counted with cycles expanded
CHANNELS = 4096  # also of sources, and of outputs
RECORD_POINTS = 1_000_000
BATCH_VALUES = 2**24  # batch_size times channels
RUN_RESULT_BYTES = 2**31
