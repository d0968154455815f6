"""Draws the results as one SVG: the tools side by side, and growth with the reads and with the annotation."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

Record = dict[str, str]

OURS, PEER = "#1f6fb2", "#999"
TOOLS = {
    "read": "samtools view -c",
    "papers' model": "NURD, mn-urd",
    "sorted BAM": "NURD",
    "featureCounts": "featureCounts",
    "StringTie": "StringTie",
    "salmon, grouped": "salmon",
}
WIDTH, PANEL, TOP, BOTTOM = 760, 190, 250, 380


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bars(records: list[Record]) -> Iterator[str]:
    timed = [row for row in records if row["section"] in ("table", "peers") and row["wall_s"]]
    seconds = {row["work"]: float(row["wall_s"]) for row in timed}
    shown = sorted((seconds[work], label) for work, label in TOOLS.items() if work in seconds)
    yield text(130, 20, "Seconds from BAM to table", "start")
    for index, (wall, label) in enumerate(shown):
        y, width = 32 + 26 * index, 560 * wall / shown[-1][0]
        yield f'<rect x="130" y="{y}" width="{width:.1f}" height="20" fill="{OURS if "NURD" in label else PEER}"/>'
        yield text(122, y + 14, label, "end") + text(136 + width, y + 14, f"{wall:.1f}", "start")


def curve(left: int, title: str, axis: str, points: list[tuple[float, float]]) -> Iterator[str]:
    """Both axes start at zero, so that growth in proportion is a line through the corner."""
    if not points:
        return
    most_x, most_y = (max(values) for values in zip(*points))
    placed = [(left + (PANEL - 45) * x / most_x, BOTTOM - (BOTTOM - TOP) * y / most_y) for x, y in points]
    yield text(left, TOP - 28, title, "start") + text(left + PANEL / 2 - 22, BOTTOM + 34, axis)
    yield f'<path d="M{left} {TOP}V{BOTTOM}h{PANEL - 45}" fill="none" stroke="{PEER}"/>'
    yield f'<polyline points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in placed)}" fill="none" stroke="{OURS}"/>'
    for (x, y), (across, down) in zip(points, placed):
        yield f'<circle cx="{across:.0f}" cy="{down:.0f}" r="3" fill="{OURS}"/>'
        yield text(across, down - 8, f"{y:.0f}" if y >= 100 else f"{y:.1f}") + text(across, BOTTOM + 16, f"{x:g}")


def svg(records: list[Record]) -> str:
    parts = list(bars(records))
    for index, axis in enumerate(["million pairs", "x annotation"]):
        rows = [row for row in records if row["work"].endswith(axis) and row["wall_s"]]
        for offset, (title, column) in enumerate([("Seconds", "wall_s"), ("Peak MiB", "peak_MiB")]):
            points = {float(row["work"].split()[0]): float(row[column]) for row in rows}
            parts += curve(20 + PANEL * (2 * index + offset), title, axis, sorted(points.items()))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} 425" font-family="sans-serif" font-size="12">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
