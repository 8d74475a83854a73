"""Takes identifying matter out of records on their way to an export."""

import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import Record
from trident_core.exchange.native import WITHHELD

MASK = "█"
_CONTACT = re.compile(
    r"(?:https?://|www\.)\S+"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[\w-]{1,63}\.){1,5}(?:com|org|net|edu|gov|io|gg|ly|co\.uk)\b(?:/\S*)?"
    r"|(?<![\w.-])[\w-]{1,63}\.[a-z]{2}/\S+"
    r"|(?<!\w)(?:@|/?u/|/user/)[\w-]+(?:\.[\w-]+)*"
    r"|(?<!\w)\w{2,32}#\d{4}\b"
    r"|(?<![\w+])(?!\d{4}-\d\d-\d\d\b|\d\d?[.-]\d\d?[.-]\d{4}\b)[+(]{0,2}\d(?:[ "
    r"().-]{0,2}\d){6,14}(?!\d)",
    re.IGNORECASE,
)


def mask_contacts(text: str) -> str:
    """One mark for each character, so that every offset stays right."""
    return _CONTACT.sub(lambda match: MASK * len(match[0]), text)


@dataclass(frozen=True)
class Redaction:
    """Any of these also drops follow-ups and other columns, which could hold anything."""

    omit_text: bool = False
    pseudonymise: bool = False
    mask: bool = False

    def apply(self, record: Record, key: bytes) -> Record:
        """`key` keeps pseudonyms the same across a project's exports, and unguessable."""
        if self == Redaction():
            return record
        post = record.post
        text = self._text(post.text)
        author = post.author
        if self.pseudonymise and author:
            author = f"author-{hmac.digest(key, author.encode(), 'sha256').hex()[:12]}"

        def span(old: Span) -> Span:
            return replace(
                old, text=text[old.start : old.end] if old.placed else self._text(old.text)
            )

        # An imported annotation is named after its content, so its id could confirm a guess.
        notes = [each.note for each in record.annotations if each.imported]
        withholds = any(self._text(words) != words for words in (post.text, *notes))

        def keyed(uid: str) -> str:
            return hmac.digest(key, uid.encode(), "sha256").hex()[:32] if uid and withholds else uid

        return Record(
            replace(post, text=WITHHELD if self.omit_text else text, author=author, extra={}),
            _map_spans(record.labels, span),
            record.prediction and _map_prediction(record.prediction, span),
            tuple(
                replace(
                    each,
                    labels=_map_spans(each.labels, span),
                    note=self._text(each.note),
                    uid=keyed(each.uid),
                    restates=keyed(each.restates),
                    seen=frozenset(map(keyed, each.seen)),
                )
                for each in record.annotations
            ),
            record.model,
            differing=record.differing,
            raised=record.raised,
        )

    def _text(self, text: str) -> str:
        return "" if self.omit_text else mask_contacts(text) if self.mask else text


def _map_spans(labels: Labels, change: Callable[[Span], Span]) -> Labels:
    def changed(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple(span for span in map(change, spans) if span.placed or span.text)

    shown = {name: changed(spans) for name, spans in labels.factor_evidence.items()}
    return replace(
        labels, evidence=labels.evidence and changed(labels.evidence), factor_evidence=shown
    )


def _map_prediction(prediction: Prediction, change: Callable[[Span], Span]) -> Prediction:
    raises = tuple(replace(r, words=r.words and change(r.words)) for r in prediction.raises)
    return replace(prediction, labels=_map_spans(prediction.labels, change), raises=raises)
