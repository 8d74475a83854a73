"""The question that comes before anyone's decision is lowered."""

from PySide6.QtWidgets import QWidget

from trident_app.ui.dialog import ask
from trident_app.ui.wording import said_by
from trident_core.domain.codebook import Timing
from trident_core.review.editing import WouldLowerError


def agrees_to_lower(parent: QWidget, lowering: WouldLowerError) -> bool:
    labels, theirs = lowering.labels, "\n".join(said_by(each, 400) for each in lowering.others)
    was_urgent = any(each.labels.timing is Timing.NOW for each in lowering.others)
    no_longer = ", no longer urgent" if was_urgent and labels.timing is not Timing.NOW else ""
    question = f"Lower it to {labels.summary}{no_longer}?"
    return ask(parent, question, f"{theirs}\n\nYours would stand instead.", "Lower it", "Go back")
