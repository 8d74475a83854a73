"""Tiny real models with random weights, and an invented corpus that they can learn."""

import json
import random
import tomllib

import sentencepiece
import torch
import xlsxwriter
from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, pre_tokenizers, processors
from transformers import (
    BertConfig,
    BertModel,
    DebertaV2Config,
    DebertaV2Model,
    PreTrainedTokenizerFast,
    Qwen2Config,
    Qwen2ForCausalLM,
    Qwen2Tokenizer,
    RobertaConfig,
    RobertaModel,
)

from trident_core.domain.codebook import BUILT_IN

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


def _tokenizer(folder):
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
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return vocabulary


def encoder(folder):
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(_tokenizer(folder)), **SIZE)).save_pretrained(folder)
    return folder


def _texts():
    definitions = [f"{entry.name}: {entry.definition}" for entry in BUILT_IN.entries.values()]
    return [row["text"] for row in corpus()] + definitions + list(STATEMENTS) * 5


def _byte_pairs(folder, special):
    folder.mkdir(parents=True)
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(_texts(), 900, show_progress=False, special_tokens=special)
    pairs.save_model(str(folder))
    return pairs.get_vocab_size()


def deberta(folder):
    """Like microsoft/deberta-v3-large, whose tokenizer is only a SentencePiece model."""
    folder.mkdir(parents=True)
    special = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    with (folder / "spm.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(_texts()),
            model_writer=file,
            vocab_size=400,
            hard_vocab_limit=False,
            minloglevel=2,
            **{f"{role}_id": n for n, role in enumerate(special)},
            **{f"{role}_piece": piece for role, piece in special.items()},
        )
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    config = DebertaV2Config(
        vocab_size=410,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type="p2c|c2p",
        position_biased_input=False,
        type_vocab_size=0,
        **SIZE,
    )
    torch.manual_seed(0)
    DebertaV2Model(config).save_pretrained(folder)
    return folder


def roberta(folder):
    size = _byte_pairs(folder, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    config = RobertaConfig(vocab_size=size, max_position_embeddings=514, type_vocab_size=1, **SIZE)
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    return folder


def language_model(folder, answer):
    """A Qwen2 whose highest label is always `answer`."""
    size = _byte_pairs(folder, ["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer = Qwen2Tokenizer.from_pretrained(folder)
    tokenizer.chat_template = "<|im_start|>{{ messages[0].content }}<|im_end|>"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    model = Qwen2ForCausalLM(Qwen2Config(vocab_size=size, num_key_value_heads=2, **SIZE))
    with torch.no_grad():
        model.model.embed_tokens.weight.fill_(1)
        model.lm_head.weight[tokenizer.encode(answer)[0]] = 1
    model.save_pretrained(folder)
    return folder


def task_workbook(path, posts=120):
    """The corpus as the shared task gives its own, untidy cells and a long post included."""
    rows = corpus(posts)
    rows[0]["text"] = "The bus was late and I made soup. " * 70 + rows[0]["text"]
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        labels = ["suicide risk", "evidence for suicide risk level", "factors"]
        sheet.write_row(0, 0, ["row_id", "anon_user_id", "post_id", "post", *labels])
        for n, row in enumerate(rows):
            level = row["level"].lower() + " " * (n % 3 == 0)
            phrases = (row["evidence"] or "none").lower() + "; not in the post" * (
                n % 9 == 0 and bool(row["evidence"])
            )
            cells = [row["text"], level, phrases, repr(row["factors"] * (1 + n % 2))]
            sheet.write_row(n + 1, 0, [f"P{n:05}", row["author"], n % 2, *cells])
    return path


def paper_recipe(source, folder, shrink=lambda member: member):
    """`source` with tiny encoders of the same families and one epoch, written into `folder`.

    `shrink` may change each member, or drop it by returning None.
    """
    recipe = tomllib.loads(source.read_text())
    roberta_folder = str(roberta(folder / "roberta"))
    swaps = {
        "microsoft/deberta-v3-large": str(deberta(folder / "deberta")),
        "FacebookAI/roberta-base": roberta_folder,
        "FacebookAI/roberta-large": roberta_folder,
    }
    recipe["decision"]["router"] = str(language_model(folder / "qwen", "Attempt"))
    members = [recipe["defaults"] | member for member in recipe["members"]]
    members = [shrink(m | {"encoder": swaps[m["encoder"]], "epochs": 1}) for m in members]
    tables = [("", {"name": recipe["name"]})]
    tables += [(f"[{name}]", recipe[name]) for name in ("data", "decision")]
    tables += [("[[members]]", member) for member in members if member]
    lines = []
    for heading, table in tables:
        lines += [heading, *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    (folder / "paper.toml").write_text("\n".join(lines))
    return folder / "paper.toml"
