"""The race as a bar chart in SVG."""

from html import escape
from pathlib import Path

LABELS, BARS, ROW = 200, 420, 28


def draw(spreads, path):
    """`spreads` are µs a tick. A bar is the median, and its whisker spans all the runs."""
    rows = sorted(spreads.items(), key=lambda row: row[1])
    scale = BARS * min(spread.least for spread in spreads.values())
    shapes = []
    for number, (name, (mid, low, high)) in enumerate(rows):
        y, colour = 44 + number * ROW, "#0b7a75" if name.startswith("Vagus") else "#b4bcc4"
        left, right = LABELS + scale / high, LABELS + scale / low
        shapes += [
            f'<text x="{LABELS - 10}" y="{y + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{scale / mid:.0f}" height="20" fill="{colour}"/>',
            f'<path d="M{left:.0f} {y + 10}H{right:.0f}" stroke="#222"/>',
            f'<text x="{right + 8:.0f}" y="{y + 14}">{1e6 / mid:,.0f}</text>',
        ]
    size = f'width="{LABELS + BARS + 80}" height="{54 + len(rows) * ROW}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LABELS}" y="26" font-weight="bold">Ticks a second, on the same life</text>',
    ]
    Path(path).write_text("\n".join([*head, *shapes, "</svg>\n"]), "utf-8")
