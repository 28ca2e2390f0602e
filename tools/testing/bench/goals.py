# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks must show."""
import math
from typing import NamedTuple


class Goal(NamedTuple):
    """Bounds on a median, or on its ratio to the best rival's. The names are patterns."""

    bench: str
    load: str
    metric: str
    least: float = 0
    most: float = math.inf
    rival: str = ''
    any_protocol: bool = False
    contender: str = 'ib_mpath'

    def __str__(self) -> str:
        bound = f'at least {self.least}' if self.least else f'at most {self.most}'
        return f'{bound} x {self.rival.strip(".*/")}' if self.rival else bound


SWITCH = 'three-spine|two-switch'
LANE = '.*-adapter|roce-link'
DM = 'dm-multipath/.*'

GOALS = [
    Goal('cost|cost-roce', 'depth 32', 'initiator', most=0.9, rival='stock'),
    Goal('cost|cost-roce', 'depth 32', 'initiator', most=0.6, rival=DM),
    Goal('cost', 'depth 32', 'iops', least=1, rival='stock'),
    Goal('cost', 'depth 32', 'iops', least=1.1, rival=DM),
    Goal('cost', '', 'latency_us', most=1, rival='stock'),
    Goal('cost', '', 'mib_s', least=1, rival='stock'),
    Goal('variants', '', 'guest', most=1.01, rival='unprotected'),
    Goal('variants', '', 'initiator', most=1.03, rival='ib_mpath', contender='16-lanes'),
    Goal('saturation', '', 'replays', most=0),
    Goal('memory', '', 'initiator_kib', most=1, rival='stock'),
    Goal('memory', '', 'target_kib', most=1, rival='stock'),
    # Linear, with room for noise.
    Goal('scale', '', 'ms_each', most=1.25, rival='few', contender='many'),
    Goal('scale', '', 'kib_each', most=1.25, rival='few', contender='many'),

    Goal(SWITCH, '^(?!.*floor)', 'stall_ms', most=50),
    Goal(SWITCH, 'floor 268', 'stall_ms', most=268 + 50),
    Goal(SWITCH, '', 'stall_ms', most=0.1, rival='.*multipath', any_protocol=True),
    Goal(SWITCH, '', 'replays', most=0),
    Goal(LANE, 'reads|range', 'stall_ms', most=250),
    Goal(LANE, 'strict', 'stall_ms', most=500),

    Goal('spines', 'depth 32', 'ratio', least=2.85),
    Goal('spines', 'depth 1$', 'ratio', least=2.5),
    Goal('spines', 'one spine', 'ratio', least=0.9),
    Goal('ports', '', 'ratio', least=1.9),
]
