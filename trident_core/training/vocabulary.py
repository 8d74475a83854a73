"""Prunes a large vocabulary before training, so that the model learns on the pieces that ship."""

import json
from collections import Counter
from collections.abc import Sequence

from tokenizers import Tokenizer
from tokenizers.models import Unigram
from transformers import AutoTokenizer

COMMON_PIECES = 24_000


def load_tokenizer(encoder: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(
        AutoTokenizer.from_pretrained(encoder).backend_tokenizer.to_str()
    )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _is_pruned(tokenizer: Tokenizer) -> bool:
    pieces = tokenizer.get_vocab_size(with_added_tokens=False)
    return isinstance(tokenizer.model, Unigram) and pieces > COMMON_PIECES


def expected_pieces(tokenizer: Tokenizer) -> int:
    """About how many pieces a trained model keeps."""
    return COMMON_PIECES * 5 // 4 if _is_pruned(tokenizer) else int(tokenizer.get_vocab_size())


def pruned(tokenizer: Tokenizer, texts: Sequence[str]) -> Tokenizer:
    """Keeps a unigram vocabulary's common pieces, its letters, and those in two or more `texts`."""
    if not _is_pruned(tokenizer):
        return tokenizer
    source = json.loads(tokenizer.to_str())
    pieces = source["model"]["vocab"]
    used = Counter(index for text in texts for index in set(tokenizer.encode(text).ids))
    # Special tokens keep their ids only where they open the vocabulary; the rest are unused.
    source["added_tokens"] = [t for t in source["added_tokens"] if t["id"] < COMMON_PIECES]
    source["model"]["vocab"] = [
        piece
        for index, piece in enumerate(pieces)
        if index < COMMON_PIECES or used[index] > 1 or len(piece[0]) == 1
    ]
    return Tokenizer.from_str(json.dumps(source))


def original_rows(tokenizer: Tokenizer, encoder: str) -> list[int] | None:
    """The encoder's embedding row for each piece of a pruned vocabulary; None for a whole one."""
    whole, kept = load_tokenizer(encoder).get_vocab(), tokenizer.get_vocab()
    if len(kept) == len(whole):
        return None
    return [whole[piece] for piece in sorted(kept, key=kept.__getitem__)]
