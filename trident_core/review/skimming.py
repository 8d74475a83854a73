"""Chooses the few posts that the skim view shows at once."""

from trident_core.domain.annotations import GOLD
from trident_core.domain.case import Case
from trident_core.review.queue import QueueFilter
from trident_core.review.session import ReviewSession

MOST_POSTS = 6
PAGE_CHARACTERS = 1_600
LONGEST_POST = 4_000  # nobody skims a longer one, so it stays in the inbox


def _may_skim(case: Case) -> bool:
    gold = case.history.labels_of(GOLD)
    flagged_by_file = gold is not None and bool(gold.labels.level or gold.labels.urgent)
    return len(case.post.text) <= LONGEST_POST and not flagged_by_file


def next_page(session: ReviewSession) -> list[Case]:
    """Those that the model is least sure of come first, while the reader is fresh."""
    if session.blind:
        return []
    index = session.index
    keys = index.select(QueueFilter())
    page: list[Case] = []
    room = PAGE_CHARACTERS
    for case in filter(_may_skim, map(session.case, keys[index.inbox.skimmable[keys]].tolist())):
        room -= len(case.post.text)
        if len(page) == MOST_POSTS or (page and room < 0):
            break
        page.append(case)
    return page
