"""Takes identifying matter out of records on their way to an export."""

import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from trident_core.domain.codebook import name_key
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.exchange.ids import FILE_NAME, FROM_A_FILE, stem_of_made
from trident_core.exchange.native import WITHHELD

MASK = "█"
AUTHOR_MARK, POST_MARK = "author-", "post-"
_NAME = r"(?:[\w-]|\\_)"  # Reddit writes an underscore as \_
_SPACED = r"[^\W\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"  # Chinese sets no space around a contact
_GAP = r"(?:[^\S\n\r]|[()./\-\u00ad\u00b7\u200b\u2010-\u2015\u2060\u2212\uff0d])"
_ENDINGS = (
    "com|org|net|edu|gov|mil|info|biz|io|gg|ly|co|app|dev|xyz|blog|social|online|site|tv|fm|ai|cc|"
    "uk|ca|au|nz|ie|za|de|fr|es|nl|se|dk|fi|pl|pt|br|ru|jp|cn|kr|ch|eu|cz|gr|hu|ro|tr|ua|mx|ph|sg"
)
# With a capital, these start a sentence that has no space after the last one's full stop.
_WORD_ENDINGS = "me|us|in|it|is|to|be|no|at|link|page|chat|club|shop|life|live"
_CONTACT = re.compile(
    r"(?:https?://|www\.)\S+"
    rf"|(?<![\w.+-])(?:[\w.+-]|\\_){{1,64}}@{_NAME}+(?:\.{_NAME}+)+"
    rf"|(?<![\w-])(?:{_NAME}{{1,63}}\.){{1,5}}"
    rf"(?:[a-z]{{2,12}}/\S+|(?:{_ENDINGS}|(?-i:{_WORD_ENDINGS}))(?!{_SPACED}|['’])/?)"
    rf"|(?<!{_SPACED})(?:@|/?u\\?/|/user/){_NAME}+(?:[.@]{_NAME}+)*"
    rf"|(?<!\w){_NAME}{{2,32}}#\d{{4}}(?!{_SPACED})"
    r"|(?P<date>\b(?:\d{4}([./-])\d\d\2\d\d|\d\d?([./-])\d\d?\3(?:19|20)\d\d)\b(?![./-]\d))"
    rf"|(?<!{_SPACED})(?<!\+)[+(]{{0,2}}\d(?:{_GAP}{{0,3}}\d){{6,14}}(?!\d)",
    re.IGNORECASE,
)


def pseudonym(mark: str, name: str, key: bytes) -> str:
    digits = 12 if mark == AUTHOR_MARK else 16
    return mark + hmac.digest(key, name.encode(), "sha256").hex()[:digits]


def _id_tells_author(post: Post) -> bool:
    """We made it from the author or from a file's name, or it is a path or holds their name."""
    author = name_key(post.author or "")
    words = map(name_key, re.findall(r"[^\W_]+", post.id))
    named = author in (name_key(post.id) if len(author) > 3 else words)
    return bool(named or stem_of_made(post.id) or FILE_NAME in post.extra or "/" in post.id)


def mask_contacts(text: str, author: str | None = None) -> str:
    """One mark for each character, so that every offset stays right."""
    text = _CONTACT.sub(lambda match: match["date"] or MASK * len(match[0]), text)
    words = (author or "").split()
    shortest = 4 if re.search(_SPACED, "".join(words)) else 2
    plain = text.replace("\\_", "_").casefold()
    if len(" ".join(words)) >= shortest and words[0].casefold() in plain:
        spelt = r"(?:\\?_|[ .-])?".join(re.escape(word).replace("_", r"\\?_") for word in words)
        own_name = rf"(?i)(?<!{_SPACED}){spelt}(?!{_SPACED})"
        text = re.sub(own_name, lambda match: MASK * len(match[0]), text)
    return text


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
        shown = partial(self._text, author=post.author)
        text = shown(post.text)
        if self.pseudonymise:
            post_id = pseudonym(POST_MARK, post.id, key) if _id_tells_author(post) else post.id
            author = post.author and pseudonym(AUTHOR_MARK, post.author, key)
            post = replace(post, id=post_id, author=author)

        def span(old: Span) -> Span:
            return replace(old, text=text[old.start : old.end] if old.placed else shown(old.text))

        # An imported annotation is named after its content, so its id could confirm a guess.
        notes = [each.note for each in record.annotations if each.imported]
        withholds = any(shown(words) != words for words in (post.text, *notes))

        def keyed(uid: str) -> str:
            tells = withholds or (post.id != record.post.id and uid.startswith(FROM_A_FILE))
            return hmac.digest(key, uid.encode(), "sha256").hex()[:32] if uid and tells else uid

        return Record(
            replace(post, text=WITHHELD if self.omit_text else text, extra={}),
            _map_spans(record.labels, span),
            record.prediction and _map_prediction(record.prediction, span),
            tuple(
                replace(
                    each,
                    labels=_map_spans(each.labels, span),
                    note=shown(each.note),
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

    def _text(self, text: str, author: str | None) -> str:
        return "" if self.omit_text else mask_contacts(text, author) if self.mask else text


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
