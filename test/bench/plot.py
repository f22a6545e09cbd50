"""Log-log charts of a figure against message size, side by side in one SVG."""

import math
from collections.abc import Iterator, Mapping

Series = Mapping[str, Mapping[int, float]]  # by name, then by size

PANEL_WIDTH, HEIGHT = 470, 370
LEFT, RIGHT, TOP, BOTTOM = 55, 450, 40, 290
LEGEND_Y, LEGEND_STEP = 350, 140
# The Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = ("#d55e00", "#000000", "#0072b2", "#009e73", "#e69f00", "#cc79a7")


def scale(value: float, low: float, high: float, start: float, end: float) -> float:
    return round(start + (end - start) * math.log(value / low) / math.log(high / low), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def line(points: list[tuple[float, float]], colour: str, width: int) -> str:
    path = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def size_label(size: int) -> str:
    return next((f"{size >> bits}{unit}" for bits, unit in ((20, "M"), (10, "K")) if size >> bits),
                str(size))


def panel(title: str, series: Series, colours: Mapping[str, str]) -> Iterator[str]:
    sizes = sorted({size for points in series.values() for size in points})
    values = [value for points in series.values() for value in points.values()]
    decades = [10.0 ** power for power in range(math.floor(math.log10(min(values))),
                                                math.floor(math.log10(max(values))) + 2)]

    def x(size: int) -> float:
        return scale(size, sizes[0], sizes[-1], LEFT, RIGHT)

    def y(value: float) -> float:
        return scale(value, decades[0], decades[-1], BOTTOM, TOP)

    yield text((LEFT + RIGHT) / 2, TOP - 16, "middle", title)
    yield text((LEFT + RIGHT) / 2, BOTTOM + 34, "middle", "bytes in a message")
    for size in sizes:
        yield line([(x(size), TOP), (x(size), BOTTOM)], "#ddd", 1)
        yield text(x(size), BOTTOM + 16, "middle", size_label(size))
    for decade in decades:
        yield line([(LEFT, y(decade)), (RIGHT, y(decade))], "#ddd", 1)
        yield text(LEFT - 6, y(decade) + 4, "end", f"{decade:g}")
    for name, points in series.items():
        yield line([(x(size), y(value)) for size, value in points.items()], colours[name], 2)


def svg(panels: Mapping[str, Series]) -> str:
    names = dict.fromkeys(name for series in panels.values() for name in series)
    colours = dict(zip(names, COLOURS))
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{PANEL_WIDTH * len(panels)}" '
             f'height="{HEIGHT}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>']
    for index, (title, series) in enumerate(panels.items()):
        parts += [f'<g transform="translate({index * PANEL_WIDTH})">',
                  *panel(title, series, colours), "</g>"]
    for index, name in enumerate(sorted(names, reverse=True)):
        left = LEFT + index * LEGEND_STEP
        parts += [line([(left, LEGEND_Y), (left + 22, LEGEND_Y)], colours[name], 2),
                  text(left + 28, LEGEND_Y + 4, "start", name)]
    return "\n".join([*parts, "</svg>\n"])
