"""Draws jobs per second against the number of clients, as a plain SVG.

The background is clear and every colour is a middle tone, so it reads on light and on dark pages.
"""

import math
from html import escape

WIDTH, HEIGHT = 760, 400
LEFT, RIGHT, TOP, BOTTOM = 84, 620, 56, 344
LINE_HEIGHT = 18
MOST_GRID_LINES = 6
INK = "#7b828c"
COLOURS = ("#e0590c", "#2f81f7", "#2a9d55", "#a371f7", "#b08800")


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, style: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'


def grid_step(most: float) -> int:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return int(next(step for step in steps if most <= step * MOST_GRID_LINES))


def draw(title: str, curves: dict[str, dict[int, float]]) -> str:
    """Draws a labelled line for each contender that has two points or more."""
    curves = {name: curve for name, curve in curves.items() if len(curve) > 1}
    counts = sorted({clients for curve in curves.values() for clients in curve})
    most = max((rate for curve in curves.values() for rate in curve.values()), default=1)
    step = grid_step(most)
    ceiling = step * math.ceil(most / step)

    def x_of(clients: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(clients / counts[0], counts[-1] / counts[0])

    def y_of(rate: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * rate / ceiling

    parts = [f"<title>{escape(title)}</title>", text(LEFT, 24, title)]
    parts.append(text(LEFT - 10, TOP - 16, "jobs/s", "end"))
    parts.append(text((LEFT + RIGHT) / 2, BOTTOM + 44, "client processes", "middle"))
    for rate in range(0, ceiling + 1, step):
        y = y_of(rate)
        parts.append(line([(LEFT, y), (RIGHT, y)], INK, 'stroke-opacity="0.3"'))
        parts.append(text(LEFT - 10, y + 5, f"{rate:,}", "end"))
    parts += [text(x_of(clients), BOTTOM + 22, str(clients), "middle") for clients in counts]

    ends = []
    for index, (name, curve) in enumerate(curves.items()):
        colour = COLOURS[index % len(COLOURS)]
        points = [(x_of(clients), y_of(rate)) for clients, rate in sorted(curve.items())]
        parts.append(line(points, colour, 'stroke-width="2.5"'))
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>' for x, y in points]
        ends.append((points[-1][1], points[-1][0], name, colour))
    lowest_free = BOTTOM - 5.0
    for y, x, name, colour in sorted(ends, reverse=True):
        baseline = min(y + 5, lowest_free)
        parts.append(text(x + 10, baseline, name, colour=colour))
        lowest_free = baseline - LINE_HEIGHT

    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    font = 'font-family="sans-serif" font-size="14"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )
