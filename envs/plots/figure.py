"""The figure that plots are drawn on. Import this late, as it loads matplotlib."""

import io

from matplotlib.figure import Figure


class InlineFigure(Figure):
    """Shows in a notebook without pyplot, whose global state a library should leave alone."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def literal(text: str) -> str:
    """A user's text, which matplotlib must not read as a formula."""
    return text.replace("$", r"\$")
