#!/usr/bin/env python3
"""Draws the leads of docs/performance.md as an SVG: chart.py > docs/leads.svg"""

import math
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
DEVICES = [  # the colours and the grey show on both light and dark pages
    ("GPU", "H100, against NVIDIA's OpenCL", "#2f81f7"),
    ("CPU", "Two AVX-512 cores, against the better of Intel's runtime and PoCL", "#d1690f"),
]
GREY = "#787878"
WIDTH, ROW = 720, 24
MEANS, LEFT, RIGHT = 250, 275, 700  # where the column of means ends, and the axis runs
TICKS = [0.5, 1, 2, 4, 8, 16, 32]


def section(page: str, title: str) -> str:
    """The text under a heading, up to the next of any level."""
    return page.split(f"\n## {title}\n")[1].split("\n#")[0]


def table_leads(text: str) -> list[float]:
    """The last column of the first table."""
    table = text[text.index("\n|") :].split("\n\n")[0]
    return [float(line.split("|")[-2]) for line in table.strip().splitlines()[2:]]


def stated(text: str, sentence: str) -> float:
    """The number that stands for # in a sentence."""
    return float(re.findall(sentence.replace("#", r"(\d+\.\d+)"), " ".join(text.split()))[0])


def rows_of(page: str, device: str) -> list[tuple[str, float, list[float]]]:
    """A name, a mean and the single leads."""
    kernels, runtime = section(page, f"The {device}'s kernels"), section(page, f"The {device}'s runtime")
    return [
        ("Kernels", stated(kernels, "mean lead is #"), table_leads(kernels)),
        ("Launches, events, transfers", stated(runtime, "mean lead is #"), table_leads(runtime)),
        ("Source to first result", stated(kernels, "# in the time from source to first result"), []),
    ]


def x_of(lead: float) -> float:
    if not TICKS[0] <= lead <= TICKS[-1]:
        raise ValueError(f"a lead of {lead} is off the axis")
    return round(LEFT + (RIGHT - LEFT) * math.log(lead / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def label(x: float, y: float, text: str, anchor: str = "start", colour: str = GREY, weight: str = "normal") -> str:
    return f'<text x="{x}" y="{y + 5}" text-anchor="{anchor}" fill="{colour}" font-weight="{weight}">{text}</text>'


def upright(lead: float, y: float, height: float, colour: str, width: float) -> str:
    return f'<path d="M{x_of(lead)} {y - height / 2}v{height}" stroke="{colour}" stroke-width="{width}"/>'


def draw_row(y: float, colour: str, name: str, mean: float, leads: list[float]) -> list[str]:
    return [
        *(upright(tick, y, ROW, GREY, 1.5 if tick == 1 else 0.3) for tick in TICKS),
        label(0, y, name),
        label(MEANS, y, f"{mean:.1f}&#215;", "end", colour, "bold"),
        *(f'<circle cx="{x_of(lead)}" cy="{y}" r="3.5" fill="{colour}" opacity="0.5"/>' for lead in leads),
        upright(mean, y, ROW - 4, colour, 4),
    ]


def draw(page: str) -> str:
    parts: list[str] = []
    y = ROW // 2
    for device, title, colour in DEVICES:
        parts.append(label(0, y, title, colour=colour, weight="bold"))
        for row in rows_of(page, device):
            y += ROW
            parts += draw_row(y, colour, *row)
        y += ROW
    parts += [label(x_of(tick), y, f"{tick}&#215;", "middle") for tick in TICKS]
    parts.append(label(0, y + ROW, "Weft's lead. A dot is one benchmark, and a bar the geometric mean."))
    size = f'width="{WIDTH}" height="{y + ROW * 3 // 2}" viewBox="0 0 {WIDTH} {y + ROW * 3 // 2}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="14"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(PAGE.read_text(encoding="utf-8")))
