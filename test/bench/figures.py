"""Running contenders in turns, and printing their medians as Markdown."""

import math
import statistics
from collections.abc import Callable, Mapping

Figures = Mapping[str, float]
Contender = Callable[[], Figures]


def number(value: float) -> str:
    """Three significant digits, or all of the whole part."""
    if value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(title: str) -> None:
    columns = ["Measurement", "redapl", "Peer", "Its figure", "Ratio"]
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


class Contest:
    """Each round runs every contender once, so that a drift in the machine's speed hits all."""

    def __init__(self, rounds: int, contenders: Mapping[str, Contender]) -> None:
        self.runs: dict[str, list[Figures]] = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, contender in contenders.items():
                self.runs[name].append(contender())

    def median(self, name: str, figure: str) -> float:
        return statistics.median(run[figure] for run in self.runs[name])

    def ratio(self, ours: str, peer: str, figure: str) -> float:
        """Taken within each round, where the machine's speed is most nearly the same for both."""
        return statistics.median(our_run[figure] / peer_run[figure]
                                 for our_run, peer_run in zip(self.runs[ours], self.runs[peer]))

    def best(self, prefix: str, figure: str, choose: Callable[..., str]) -> str:
        """Which of the names with this prefix has the min, or the max, of the figure."""
        names = [name for name in self.runs if name.startswith(prefix)]
        return choose(names, key=lambda name: self.median(name, figure))

    def spread(self, name: str, figure: str) -> str:
        values = [run[figure] for run in self.runs[name]]
        low, high = number(min(values)), number(max(values))
        return number(self.median(name, figure)) + (f" ({low} to {high})" if low != high else "")

    def divide(self, name: str, above: str, below: str, figure: str) -> None:
        """Enters, under the name, the ratio of two contenders' figures in each round."""
        self.runs[name] = [{figure: upper[figure] / lower[figure]}
                           for upper, lower in zip(self.runs[above], self.runs[below])]

    def compare(self, title: str, figure: str, ours: str, peer: str, label: str = "") -> None:
        print_row(title, self.spread(ours, figure), label or peer, self.spread(peer, figure),
                  f"{self.ratio(ours, peer, figure):.2f}")

    def state(self, title: str, figure: str, ours: str) -> None:
        print_row(title, self.spread(ours, figure), "", "", "")
