"""The referee's table, and its plot."""

import math
from html import escape

from libraries import REFEREE, Table, Work, parse, shell
from sections import Rows

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 96, 690, 64, 30
OURS, PALE, INK = "#0b62a4", "#8fb4d1", "#333"


def referee(work: Work) -> Rows:
    """Our errors beside the best peer's for each metric. The plot goes to accuracy.svg in the work folder."""
    table = parse(shell('"$1" libraries', work.folder, REFEREE / "accuracy"))
    (work.folder / "accuracy.svg").write_text(plot(table), encoding="utf-8")
    yield from table


def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def dot(x: float, y: float, is_mean: bool) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="{6 if is_mean else 3.5}" fill="{OURS if is_mean else PALE}"/>'


def plot(table: Table) -> str:
    """A row for each library, with its ratios on a log scale."""
    means = sorted((float(row["ratio"]), row["library"]) for row in table if row["metric"] == "all")
    # The referee, too, takes no ratio as less than 0.1.
    logs = [math.log2(max(float(row["ratio"]), 0.1)) for row in table]
    low, high = math.floor(min(*logs, 0)), math.ceil(max(*logs, 1))
    bottom = TOP + ROW * len(means)

    def across(log: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log - low) / (high - low)

    parts = [text(LEFT, 24, "NURD's error over that of the best other quantifier", 'font-size="15" font-weight="bold"')]
    for x, is_mean, label in ((LEFT + 6, True, "geometric mean"), (LEFT + 140, False, "one metric")):
        parts += [dot(x, 44, is_mean), text(x + 12, 48, label, "")]
    for log in range(low, high + 1):
        parts.append(f'<path d="M{across(log):.1f} {TOP}V{bottom}" stroke="{"#ddd" if log else INK}"/>')
        parts.append(text(across(log), bottom + 16, f"{2.0**log:g}"))
    parts.append(text(across(0) - 8, bottom + 36, "← NURD is better", 'text-anchor="end"'))
    parts.append(text(across(0) + 8, bottom + 36, "worse →", ""))
    for index, (ratio, library) in enumerate(means):
        y = TOP + ROW * index + 20
        parts.append(text(LEFT - 12, y + 4, library, 'text-anchor="end"'))
        parts += [dot(across(log), y, r["metric"] == "all") for r, log in zip(table, logs) if r["library"] == library]
        parts.append(text(across(math.log2(ratio)), y - 9, f"{ratio:.2f}", f'text-anchor="middle" fill="{OURS}"'))
    frame = f'viewBox="0 0 {WIDTH} {bottom + 48}" width="{WIDTH}" font-family="sans-serif" font-size="12" fill="{INK}"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *parts, "</svg>\n"])
