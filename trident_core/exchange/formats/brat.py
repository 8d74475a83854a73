"""A folder of text files, each with brat's standoff annotations if it has any."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trident_core.domain.codebook import Codebook, Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats import delimited, marks
from trident_core.exchange.ids import FILE_NAME
from trident_core.exchange.native import post_fields, to_json, with_extra
from trident_core.exchange.rows import Output, ReadOptions, Row, RowError, Rows, read_whole
from trident_core.exchange.tables.cells import portable
from trident_core.exchange.tables.label_cells import EVIDENCE, MARKS, Marks

# brat has no label for a whole document, so those hang on a span of this type.
ANCHOR = "Post"
_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_SPAN = re.compile(r"T\S*\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_OTHER_LINES = {"#": "notes", "R": "relations", "E": "events", "N": "references", "*": "relations"}
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # no file on Windows


def _spans(line: str, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    match = _SPAN.fullmatch(line)
    if not match:
        raise RowError("a span in its .ann file is not as brat writes one")
    pieces = [[int(offset) for offset in piece.split()] for piece in match[2].split(";")]
    found = " ".join(text[start:end] for start, end in pieces)
    if match[3] is not None and found.split() != match[3].split():
        if len(pieces) > 1:
            raise RowError(f"the phrase at {match[2]} is not in the post")
        yield match[1], {"start": pieces[0][0], "end": pieces[0][1], "text": match[3]}
        return
    joined = pieces[:1]
    for start, end in pieces[1:]:
        if text[joined[-1][1] : start].strip():
            joined.append([start, end])
        else:
            joined[-1][1] = end
    yield from ((match[1], {"start": start, "end": end}) for start, end in joined)


def _cells(path: Path, place: Path, options: ReadOptions) -> dict[str, Any]:
    named = {"id": place.with_suffix("").as_posix(), FILE_NAME: place.as_posix()}
    standoff, sidecar = path.with_suffix(".ann"), path.with_suffix(".json")
    if not standoff.exists():
        return named | {"text": read_whole(path, options.encoding)}
    # brat counts a byte-order mark as a character.
    text = read_whole(path, options.encoding or "utf-8")
    try:
        kept = dict(portable(json.loads(read_whole(sidecar, None)))) if sidecar.exists() else {}
        found = marks.with_leftovers(Marks(), kept.pop(marks.LEFTOVERS, {}))
    except (AttributeError, ValueError, TypeError, RecursionError):
        raise RowError("its .json file is damaged") from None
    for line in filter(str.strip, read_whole(standoff, options.encoding).split("\n")):
        if line.startswith("T"):
            found.spans += [span for span in _spans(line.rstrip("\r"), text) if span[0] != ANCHOR]
        elif line.startswith(("A", "M")) and len(words := line.split()) > 2:
            found.classes.append(words[3] if len(words) > 3 else words[1].removeprefix("has_"))
        else:
            found.left.append(f"brat's {_OTHER_LINES.get(line[0], 'lines of an unknown kind')}")
    return ({} if "id" in kept else named) | kept | {"text": text, MARKS: found}


def read(path: Path, options: ReadOptions) -> Rows:
    """A spreadsheet also saves tables as .txt, so a lone file may be one."""
    if path.is_dir():
        folder, files = path, [f for f in sorted(path.rglob("[!.]*")) if not f.is_dir()]
    else:
        folder, files = path.parent, [path.with_suffix(".txt") if path.suffix == ".ann" else path]
        alone = not options.format and not path.with_suffix(".ann").exists()
        if alone and delimited.is_table(path, options):
            yield from delimited.read(path, options)
            return
    texts = [file for file in files if file.suffix.lower() == ".txt" or file == path]
    annotated = {file.with_suffix(".ann") for file in texts} & set(files)
    used = {*texts, *annotated, *(file.with_suffix(".json") for file in annotated)}
    for file in files:
        if file not in used and file.suffix != ".conf":
            yield Note(Heading.FILES, file.relative_to(folder).as_posix())
    for file in texts:
        place = file.relative_to(folder)
        try:
            yield Row(place.as_posix(), _cells(file, place, options))
        except (RowError, InputError) as error:
            yield Row(place.as_posix(), {}, fault=str(error))


def _standoff(labels: Labels, text: str, codebook: Codebook) -> Iterator[str]:
    spans = [(name, span) for name, span in marks.named_spans(labels) if span.placed]
    for number, (name, span) in enumerate(spans, 2):
        pieces = list(_LINE.finditer(text, span.start, span.end))
        if pieces:
            kind = "Evidence" if name == EVIDENCE else codebook.entries[name].code
            places = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            yield f"T{number}\t{kind} {places}\t{' '.join(piece[0] for piece in pieces)}\n"
    if marks.classes_of(labels) and (word := re.search(r"\S+", text)):
        yield f"T1\t{ANCHOR} {word.start()} {word.end()}\t{word[0]}\n"
        if labels.level is not None:
            yield f"A1\tRisk T1 {labels.level.label}\n"
        if labels.timing is not None:
            yield f"A2\tTiming T1 timing_{labels.timing.label}\n"
        for number, name in enumerate(labels.factors or (), 3):
            yield f"A{number}\thas_{codebook.entries[name].code} T1\n"


def _configuration(codebook: Codebook) -> str:
    codes = [entry.code for entry in codebook.factors]
    lines = ["[entities]", ANCHOR, "Evidence", *codes, "[relations]"]
    lines += [
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "[events]",
        "[attributes]",
    ]
    lines.append(f"Risk\tArg:{ANCHOR}, Value:{'|'.join(level.label for level in Level)}")
    lines.append(f"Timing\tArg:{ANCHOR}, Value:{'|'.join(f'timing_{t.label}' for t in Timing)}")
    return "\n".join([*lines, *(f"has_{code}\tArg:{ANCHOR}" for code in codes), ""])


def write(output: Output) -> list[str]:
    records, folder, codebook = output.records, output.path, output.codebook
    (folder / "annotation.conf").write_bytes(_configuration(codebook).encode())
    taken: set[str] = set()
    for record in records():
        post, labels = record.post, record.answer
        name = quote(post.id, safe="").replace(".", "%2E")[:120]
        while name.casefold() in taken or _DEVICES.fullmatch(name):
            name += "_"
        taken.add(name.casefold())
        kept = with_extra(post_fields(post), post)
        text = kept.pop("text", "")
        leftovers = marks.leftovers_of(labels)
        if not text.strip():
            leftovers["classes"] = marks.classes_of(labels)
        (folder / f"{name}.txt").write_bytes(text.encode())
        (folder / f"{name}.ann").write_bytes("".join(_standoff(labels, text, codebook)).encode())
        (folder / f"{name}.json").write_bytes(to_json(kept | {marks.LEFTOVERS: leftovers}).encode())
    return [
        "brat has no place for ids, authors, times or other columns: they are in the .json files.",
        *marks.losses_of_one_answer(records()),
    ]
