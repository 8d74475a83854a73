"""Tiny real models with random weights, and an invented corpus that they can learn."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    BertConfig,
    BertModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

STATEMENTS = {
    "Indicator": "",
    "Ideation": "I wish I was gone",
    "Behavior": "I have picked a date",
    "Attempt": "I tried last winter",
}
TIMINGS = {"Indicator": "none", "Ideation": "current", "Behavior": "now", "Attempt": "past"}
SIGNS = {"hopelessness": "Nothing will change.", "social support": "My sister helps."}
FILLER = [f"thing{n}" for n in range(60)]
SIZE = {
    "hidden_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}


def corpus(posts=120):
    rng, rows = random.Random(0), []
    for n in range(posts):
        level, factors = rng.choice(list(STATEMENTS)), [f for f in SIGNS if rng.random() < 0.5]
        parts = [
            " ".join(rng.sample(FILLER, 4)) + " the.",
            *(SIGNS[f] for f in factors),
            f"{STATEMENTS[level]}.",
        ]
        parts.append("The " + " ".join(rng.sample(FILLER, 5)))
        rows.append(
            {
                "id": f"p{n}",
                "author": f"a{n // 2}",
                "text": " and you ".join(parts),
                "level": level,
                "timing": TIMINGS[level],
                "evidence": STATEMENTS[level],
                "factors": factors,
                "factor_evidence": {f: [SIGNS[f]] for f in factors},
            }
        )
    return rows


def _tokenizer(folder, **more):
    words = " ".join([*STATEMENTS, *STATEMENTS.values(), *SIGNS, *SIGNS.values(), *FILLER]).replace(
        ".", ""
    )
    special = {
        "pad_token": "[PAD]",
        "unk_token": "[UNK]",
        "cls_token": "[CLS]",
        "sep_token": "[SEP]",
    }
    vocabulary = {
        word: n for n, word in enumerate([*special.values(), *sorted(set(words.split()))])
    }
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special, **more).save_pretrained(folder)
    return vocabulary


def encoder(folder):
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(_tokenizer(folder)), **SIZE)).save_pretrained(folder)
    return folder


def language_model(folder, answer):
    """One whose highest label is always `answer`."""
    torch.manual_seed(0)
    vocabulary = _tokenizer(folder, chat_template="[CLS] {{ messages[0].content }} [SEP]")
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(vocabulary), **SIZE))
    with torch.no_grad():
        model.model.embed_tokens.weight.fill_(1)
        model.lm_head.weight[vocabulary[answer]] = 1
    model.save_pretrained(folder)
    return folder
