"""Fonts. Pillow's own is the same everywhere but knows little beyond ASCII, so other text borrows the system's."""

import os
import unicodedata
from functools import lru_cache
from pathlib import Path

from PIL import ImageFont

from pipeline import depends_on

WINDOWS_FONTS = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")
SYSTEM_FONTS = (
    *(Path("/usr/share/fonts", folder, "DejaVuSans.ttf") for folder in ("truetype/dejavu", "dejavu-sans-fonts", "TTF")),
    *(
        Path("/usr/share/fonts", folder, "NotoSansCJK-Regular.ttc")
        for folder in ("opentype/noto", "google-noto-sans-cjk-fonts", "noto-cjk")
    ),
    Path("/System/Library/Fonts/Supplemental/Arial Unicode.ttf"),
    *(WINDOWS_FONTS / name for name in ("segoeui.ttf", "YuGothR.ttc", "msyh.ttc", "malgun.ttf") if os.name == "nt"),
)
NEVER_A_GLYPH = "\U0010fffd"
LONGEST = 200  # characters

Font = ImageFont.FreeTypeFont


def typeset(text: str, size: int, *, width: float | None = None, otherwise: str = "") -> tuple[str, Font]:
    """One line of `text`, cut to `width` pixels, and a font that has all of its characters.

    Where no font has them all, accents and symbols are dropped; if letters would be lost, `otherwise` stands in.
    """
    line = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFC", text).split())))[:LONGEST]
    words = "".join(char for char in line if char.isascii() or char.isalnum()).strip()
    plain = "".join(char for char in unicodedata.normalize("NFKD", words) if not unicodedata.combining(char))
    line, font = next(
        ((choice, font) for choice in (line, words, plain) if choice and (font := _font_for(choice, size))),
        (otherwise, _font(None, size)),
    )
    if width is not None and font.getlength(line) > width:
        while line and font.getlength(line + "...") > width:
            line = line[:-1]
        line += "..."
    return line, font


def can_set(text: str) -> bool:
    """Whether some font here has its letters."""
    return not any(map(str.isalnum, text)) or bool(typeset(text, 12)[0])


def _font_for(text: str, size: int) -> Font | None:
    if text.isascii():
        return _font(None, size)
    if any(unicodedata.bidirectional(char) in ("R", "AL") for char in text):
        return None  # it would be drawn backwards
    for path in SYSTEM_FONTS:
        depends_on(path)
        if path.is_file() and all(_has(path, char) for char in text):
            return _font(path, size)
    return None


@lru_cache(4096)
def _has(path: Path, char: str) -> bool:
    font = _font(path, 24)
    return char == " " or bytes(font.getmask(char)) != bytes(font.getmask(NEVER_A_GLYPH))


@lru_cache(64)
def _font(path: Path | None, size: int) -> Font:
    font = (
        ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC) if path else ImageFont.load_default(size)
    )
    assert isinstance(font, Font)
    return font
