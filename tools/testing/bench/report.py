#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""From the benchmarks' samples to a table, JSON and plots. Exits with 1 if a goal is missed.

usage: report.py RAW OUT
RAW has a directory NAME.PROTOCOL for each guest, with its samples and any profile.
"""
import json
import math
import re
import shutil
import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import plot
from goals import GOALS, Goal


class Key(NamedTuple):
    bench: str
    protocol: str
    load: str
    metric: str
    contender: str


class Window(NamedTuple):
    requests: int
    timers: int                         # interrupts of the timer that stands in for a CQ's
    counts: Counter[tuple[str, str]]    # by side and function


class Verdict(NamedTuple):
    key: Key
    goal: Goal
    value: float

    @property
    def met(self) -> bool:
        return self.goal.least <= round(self.value, 3) <= self.goal.most


Samples = dict[Key, list[float]]


def read_windows(path: Path) -> Iterator[Window]:
    for text in re.split('(?m)^requests ', path.read_text())[1:]:
        heading, *lines = text.splitlines()
        requests, timers = heading.split()
        counts: Counter[tuple[str, str]] = Counter()
        for side, module, function, count in map(str.split, lines):
            counts[side, f'{function} [{module}]'] += int(count)
        yield Window(int(requests), int(timers), counts)


def work_metrics(window: Window, work: dict[str, int]) -> dict[str, float]:
    """The adapters' work for each request. Only softib counts it."""
    if not work:
        return {}
    work = work | {'interrupts': work['interrupts'] + window.timers,
                   'doorbells': work['send_doorbells'] + work['recv_doorbells']}
    return {name: count / window.requests for name, count in work.items()}


def window_metrics(window: Window, load: str, value: str) -> dict[str, float]:
    work = {name: int(count) for name, count in re.findall(r'(\w+)=(\d+)', value)}
    iops = window.requests * 1e6 / work.pop('microseconds')
    ours = sum(n for (side, _), n in window.counts.items() if side == 'initiator')
    metrics = {'initiator': ours / window.requests,
               'guest': window.counts.total() / window.requests} | work_metrics(window, work)
    if load.endswith('depth 1'):
        return metrics | {'latency_us': 1e6 / iops}
    return metrics | ({'mib_s': iops} if load.startswith('1 MiB') else {'iops': iops})


def format_profile(key: Key, window: Window) -> str:
    return f'\n{key.contender}, {key.load}: instructions for each request\n' + ''.join(
        f'{count / window.requests:9.1f}  {side:9}  {function}\n'
        for (side, function), count in window.counts.most_common() if count >= window.requests)


def read_guest(guest: Path, out: Path, samples: Samples) -> None:
    bench, protocol = guest.name.split('.')
    windows = read_windows(guest / 'profile')
    profiles = {}
    for line in (guest / 'samples').read_text().splitlines():
        contender, load, metric, value = line.split('\t')
        key = Key(bench, protocol, load, metric, contender)
        if metric == 'window':
            window = next(windows)
            metrics = window_metrics(window, load, value)
            profiles[key] = format_profile(key, window)
        else:
            metrics = {metric: float(value)}
        for name, number in metrics.items():
            samples.setdefault(key._replace(metric=name), []).append(number)
    if profiles:
        (out / f'{guest.name}.profile').write_text(''.join(profiles.values()))
    if (guest / 'sharing').exists():
        shutil.copy(guest / 'sharing', out / f'{guest.name}.profile')


def best_rival(medians: dict[Key, float], key: Key, goal: Goal) -> float | None:
    rivals = [value for other, value in medians.items()
              if (other.bench, other.load, other.metric) == (key.bench, key.load, key.metric)
              and re.fullmatch(goal.rival_protocol or key.protocol, other.protocol)
              and re.fullmatch(goal.rival, other.contender)]
    return (max if goal.is_floor else min)(rivals, default=None)


def ratio(value: float, base: float) -> float:
    """A rival that never waits for a lock is matched only by another such."""
    if base:
        return value / base
    return math.inf if value else 1


def judge(medians: dict[Key, float]) -> Iterator[Verdict]:
    for goal in GOALS:
        for key, value in medians.items():
            if not (re.fullmatch(goal.bench, key.bench) and re.search(goal.load, key.load)
                    and (key.metric, key.contender) == (goal.metric, goal.contender)):
                continue
            base = best_rival(medians, key, goal) if goal.rival else 1
            if base is not None:
                yield Verdict(key, goal, ratio(value, base))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows if len(rows) > 1 else []:
        print('  '.join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    print()


def number(value: float) -> str:
    return f'{value:,.0f}' if value >= 1000 else f'{value:.4g}'


def draw(samples: Samples, medians: dict[Key, float], out: Path) -> None:
    lines: dict[str, dict[str, plot.Line]] = defaultdict(lambda: defaultdict(list))
    for key, values in samples.items():
        if key.metric == 'timeline':
            lines[key.bench][f'{key.protocol}: {key.contender}'].append(
                (int(key.load) / 1000, values[0]))
    for bench, series in lines.items():
        (out / f'{bench}.svg').write_text(
            plot.timelines(series, 'MB/s', 'seconds after the switch dies'))

    bars: dict[str, dict[str, float]] = defaultdict(dict)
    for key, value in medians.items():
        if (key.bench, key.metric) == ('cost', 'initiator') and key.load.endswith('depth 32'):
            name = f'{key.protocol}: {key.contender.split("/")[0]}'
            bars[key.load][name] = min(value, bars[key.load].get(name, value))
    if bars:
        (out / 'cost.svg').write_text(plot.bars(bars, "the initiator's instructions"))


def main(raw: Path, out: Path) -> int:
    samples: Samples = {}
    for guest in sorted(path.parent for path in raw.glob('*/samples')):
        read_guest(guest, out, samples)
    medians = {key: statistics.median(values) for key, values in sorted(samples.items())
               if key.metric != 'timeline'}
    verdicts = list(judge(medians))

    print_table([[*Key._fields, 'median', 'least', 'most']] + [
        [*key, *map(number, (median, min(samples[key]), max(samples[key])))]
        for key, median in medians.items()])
    print_table([(*Key._fields, 'measured', 'goal', '')] + [
        (*each.key, number(each.value), str(each.goal), 'met' if each.met else 'MISSED')
        for each in verdicts])
    (out / 'bench.json').write_text(json.dumps({
        'results': [key._asdict() | {'median': statistics.median(values), 'samples': values}
                    for key, values in samples.items()],
        'goals': [each.key._asdict() | {
            'goal': str(each.goal), 'met': each.met,
            'measured': each.value if math.isfinite(each.value) else None} for each in verdicts],
    }, indent=1) + '\n')
    draw(samples, medians, out)
    return not all(each.met for each in verdicts)


if __name__ == '__main__':
    sys.exit(main(*map(Path, sys.argv[1:])))
