"""The colours that figures, pages and exported maps share."""

from colorsys import hls_to_rgb

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's muted one. All read on light and on dark.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
_MUTED = ("#DDCC77", "#AA4499", "#44AA99", "#999933", "#7766CC", "#CC6677")
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, *_MUTED)


def class_colour(index: int) -> str:
    """Return the colour of the class at `index`. Past the palette, hues are a golden angle apart."""
    if index < len(PALETTE):
        return PALETTE[index]
    channels = hls_to_rgb(index * 0.381966 % 1, 0.3 if index % 2 else 0.75, 0.7)
    return "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
