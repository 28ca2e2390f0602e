# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks must show."""
import math
from typing import NamedTuple


class Goal(NamedTuple):
    """Bounds on a median, or on its ratio to the best rival's. The names are patterns."""

    bench: str
    load: str
    metric: str
    least: float = -math.inf
    most: float = math.inf
    rival: str = ''
    rival_protocol: str = ''    # by default the contender's own
    contender: str = 'ib_mpath'

    @property
    def is_floor(self) -> bool:
        return self.least > -math.inf

    def __str__(self) -> str:
        bound = f'at least {self.least}' if self.is_floor else f'at most {self.most}'
        if not self.rival:
            return bound
        rival = 'the best peer' if self.rival == PEER else self.rival.strip('.*/')
        over = {'': '', ANY: ' over any protocol'}.get(self.rival_protocol,
                                                       f' over {self.rival_protocol}')
        return f'{bound} x {rival}{over}'


SWITCH = 'three-spine|spine-.*|two-switch'
LANE = '.*-adapter|roce-link'
ROUGH = 'congestion.*|loss.*'
DM = 'dm-multipath/.*'
PEER = 'stock|.*-multipath/.*'
ANY = '.*'

GOALS = [
    Goal('cost|cost-roce', 'depth 32', 'initiator', most=1, rival='stock'),
    Goal('cost', 'depth 32', 'iops', least=1.1, rival='stock'),
    Goal('cost', 'depth 32$', 'iops', least=1.2, rival=DM),
    # One, with room for the probes and for the requests in flight at a window's ends.
    Goal('cost', '4 KiB', 'send_wrs', most=1.05),
    Goal('cost', 'batches', 'send_doorbells', most=0.5, rival='stock'),
    Goal('cost', 'batches', 'doorbells', most=0.5, rival='stock'),
    Goal('cost', 'batches', 'interrupts', most=0.5, rival='stock'),
    Goal('cost', '', 'latency_us', most=1, rival='stock'),
    Goal('cost', '', 'mib_s', least=1, rival='stock'),
    Goal('poll', '', 'latency_us', most=0.9, rival='stock', contender='ib_mpath/polled'),
    Goal('contention.*', '', 'waits_per_1000', most=1, rival='stock', rival_protocol='srp'),
    Goal('delay', '', 'mb_s', least=1, rival=PEER),
    Goal('delay', '', 'mb_s', least=1, rival=PEER, rival_protocol=ANY),
    Goal('variants', '', 'guest', most=1.01, rival='unprotected'),
    Goal('variants', '', 'initiator', most=1.03, rival='ib_mpath', contender='16-lanes'),
    Goal('saturation', '', 'replays', most=0),
    Goal('memory', '', 'initiator_kib', most=1, rival='stock'),
    Goal('memory', '', 'target_kib', most=1, rival='stock'),
    # Linear, with room for noise.
    Goal('scale', '', 'ms_each', most=1.25, rival='few', contender='many'),
    Goal('scale', '', 'kib_each', most=1.25, rival='few', contender='many'),

    Goal(SWITCH, '4 KiB|plain', 'stall_ms', most=50),
    # A fence, or a target in mid-transfer, waits out the floor under the ACK timeout.
    Goal(SWITCH, 'MiB.*connectx', 'stall_ms', most=268 + 50),
    Goal(SWITCH, '', 'stall_ms', most=0.1, rival='.*multipath', rival_protocol=ANY),
    Goal(SWITCH, '', 'replays', most=0),
    Goal(LANE, 'reads|range', 'stall_ms', most=100),
    Goal(LANE, 'reads', 'stall_ms', most=0.999, rival='.*multipath', rival_protocol=ANY),
    Goal(LANE, 'strict', 'stall_ms', most=500),

    Goal('glitch.*', '', 'beyond_ms', most=300),
    Goal('outage.*', '', 'resume_ms', most=1000),
    Goal(ROUGH, '', 'mb_s', least=0.95, rival='stock'),
    Goal(ROUGH, '', 'stall_ms', most=1, rival='stock'),
    Goal('congestion.*', '', 'lanes_lost', most=0),
    Goal('crawl', '', 'stall_ms', most=1500),
    Goal('idle', '', 'cpu_percent', most=1),

    Goal('spines', 'depth 32', 'ratio', least=2.85),
    Goal('spines', 'depth 1$', 'ratio', least=2.5),
    Goal('spines', 'one spine', 'ratio', least=0.9),
    Goal('ports', '', 'ratio', least=1.9),
]
