"""The few SVG elements that figures need. A unit is about a pixel on the page. Text stays text."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Final

XY = tuple[float, float]

INK: Final = "#1b2430"
GREY: Final = "#505b69"
_NOT_XML: Final = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _escaped(words: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", words))


def element(tag: str, content: str = "", /, **attributes: str | float) -> str:
    """`content` is markup. An attribute's `_` is written `-`."""
    values = (_escaped(value) if isinstance(value, str) else round(value, 1) for value in attributes.values())
    pairs = (f' {name.replace("_", "-")}="{value}"' for name, value in zip(attributes, values, strict=True))
    return f"<{tag}{''.join(pairs)}>{content}</{tag}>"


def picture(size: XY, elements: Iterable[str], **more: str | float) -> str:
    frame = {"viewBox": f"0 0 {size[0]:.0f} {size[1]:.0f}", "font_family": "DejaVu Sans, Verdana, sans-serif"}
    return element("svg", "".join(elements), xmlns="http://www.w3.org/2000/svg", **frame, role="img", **more)


def title(words: str) -> str:
    """The tooltip of the element that holds it."""
    return element("title", _escaped(words))


def text(
    at: XY, words: str, size: float = 9, anchor: str = "start", fill: str = INK, bold: bool = False
) -> str:
    weight = "bold" if bold else "normal"
    x, y = at
    return element(
        "text", _escaped(words), x=x, y=y, font_size=size, text_anchor=anchor, fill=fill, font_weight=weight
    )


def label(at: XY, words: str, size: float, ink: str = INK, bold: bool = False) -> str:
    """Text centred on a point, on a pale ground that keeps it legible over lines."""
    ground = path([box(at, text_width(words, size, bold), size + 1.5)], True, "#ffffff", opacity=0.8)
    return ground + text((at[0], at[1] + 0.36 * size), words, size, "middle", ink, bold)


def turned(content: str, about: XY) -> str:
    """Set upright, to be read from the right."""
    return element("g", content, transform=f"rotate(-90 {about[0]:.1f} {about[1]:.1f})")


def badge(at: XY, sign: str, ink: str, size: float = 7.5) -> str:
    """A number or a symbol on a disc."""
    radius = badge_radius(sign, size)
    disc = element("circle", cx=at[0], cy=at[1], r=radius, fill=ink, stroke="#ffffff", stroke_width=0.7)
    return disc + text((at[0], at[1] + 0.36 * size), sign, size, "middle", "#ffffff", bold=True)


def badge_radius(sign: str, size: float) -> float:
    return size * (0.53 + 0.2 * len(sign))


def path(lines: Iterable[Iterable[XY]], closed: bool = False, fill: str = "none", **look: str | float) -> str:
    steps = ("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) + "Z" * closed for line in lines)
    return element("path", d="".join(steps), fill=fill, stroke_linejoin="round", **look)


def box(centre: XY, width: float, depth: float) -> tuple[XY, ...]:
    x, y = centre
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return tuple((x + across * width / 2, y + up * depth / 2) for across, up in corners)


def legend(samples: Mapping[str, str], top: float, width: float, size: float) -> tuple[str, float]:
    """Each meaning beside its sample, which is drawn about the origin; and the y of the last line."""
    x, y, keys = 20.0, top, []
    for meaning, sample in samples.items():
        if x + text_width(meaning, size) + 14 > width:
            x, y = 20.0, y + size + 6.5
        key = sample + text((13, 0.36 * size), meaning, size)
        keys.append(element("g", key, transform=f"translate({x:.0f} {y:.0f})"))
        x += text_width(meaning, size) + 32
    return "".join(keys), y


def scale_bar(at: XY, per_metre: float, size: float) -> str:
    """A round length, about 100 units long at most, that starts at a point."""
    metres = next((metres for metres in (10, 5, 2) if metres * per_metre <= 100), 1)
    x, y = at
    bar = path([[at, (x + metres * per_metre, y)]], stroke=INK, stroke_width=1.5)
    return bar + text((x, y - 4), f"{metres} m", size, fill=GREY)


def text_width(words: str, size: float, bold: bool = False) -> float:
    """An estimate for DejaVu Sans, on the wide side."""
    ems = sum(0.38 if letter in "iljtfr .,-/:" else 0.76 if letter.isupper() else 0.65 for letter in words)
    return size * ems * (1.08 if bold else 1)


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"
