# SPDX-License-Identifier: GPL-2.0-only
"""Plots, as SVG."""
from html import escape

Line = list[tuple[float, float]]

WIDTH, LEFT, RIGHT = 720, 170, 60
OURS, THEIRS = '#0b6bcb', '#8a8f98'


def colour(name: str) -> str:
    return OURS if 'ib_mpath' in name else THEIRS


def text(x: float, y: float, words: str, anchor: str = 'start') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def document(height: float, parts: list[str]) -> str:
    return '\n'.join([
        '<!-- SPDX-License-Identifier: GPL-2.0-only -->',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0f}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>', *parts, '</svg>\n'])


def timelines(series: dict[str, Line], unit: str, caption: str) -> str:
    """A strip for each line, all on the same scales."""
    points = [point for line in series.values() for point in line]
    first, last = min(x for x, _ in points), max(x for x, _ in points)
    top, strip = max(y for _, y in points) or 1, 56

    def across(x: float) -> float:
        return LEFT + (x - first) / (last - first) * (WIDTH - LEFT - RIGHT)

    parts, base = [], 0
    for name, line in series.items():
        base += strip
        outline = ' '.join(f'{across(x):.0f},{base - y / top * (strip - 10):.0f}'
                           for x, y in [(first, 0.0), *line, (last, 0.0)])
        parts += [f'<polygon fill="{colour(name)}" points="{outline}"/>',
                  text(LEFT - 8, base - 4, name, 'end'),
                  text(WIDTH - 2, base - strip + 20, f'{top:.0f} {unit}', 'end')]
    parts += [text(across(x), base + 16, str(x), 'middle') for x in range(int(last) + 1)]
    parts += [f'<path stroke="#c00" d="M{across(0):.0f},4V{base + 4}"/>',
              text(across((first + last) / 2), base + 34, caption, 'middle')]
    return document(base + 44, parts)


def bars(groups: dict[str, dict[str, float]], caption: str) -> str:
    top = max(value for group in groups.values() for value in group.values())
    parts, y = [], 0
    for title, group in groups.items():
        y += 26
        parts.append(text(LEFT, y, f'{title}: {caption}'))
        for name, value in group.items():
            y += 18
            length = value / top * (WIDTH - LEFT - RIGHT)
            parts += [f'<rect x="{LEFT}" y="{y - 11}" width="{length:.0f}" height="14"'
                      f' fill="{colour(name)}"/>',
                      text(LEFT - 8, y, name, 'end'), text(LEFT + length + 6, y, f'{value:,.0f}')]
    return document(y + 12, parts)
