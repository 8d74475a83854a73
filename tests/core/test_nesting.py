"""Platforms' exports, which all go through one mechanism."""

import json

import pandas as pd
import pytest

from tests.helpers import read, read_lines
from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions

WHEN, WORDS = "2026-02-03T04:05:00Z", "so very tired"
THREAD = {"id": "t", "title": "Hi", "body": WORDS, "replies": [{"id": "r", "body": "Same here."}]}
TELEGRAM = {"id": 1, "date": WHEN, "from": "ash"} | {
    "text": ["so ", {"type": "italic", "text": "very"}, " tired"],
    "text_entities": [{"type": "plain", "text": "so "}],
}
EXPORTS = {
    "Discord": {
        "channel": {"id": "2", "name": "general"},
        "messages": [
            {"id": "1", "timestamp": WHEN, "content": WORDS, "author": {"id": "9", "name": "ash"}}
        ],
    },
    "Telegram": {"name": "chat", "messages": [TELEGRAM]},
    "all of Telegram": {"about": "Your data", "chats": {"list": [{"messages": [TELEGRAM]}]}},
    "Mastodon": {
        "orderedItems": [
            {"type": "Announce", "actor": "ash", "object": "https://example.org/1"},
            {
                "id": "1",
                "actor": "ash",
                "published": WHEN,
                "object": {"content": f"<p>{WORDS}</p>"},
            },
        ]
    },
    "Twitter's API": {
        "statuses": [
            {"id": 1, "created_at": WHEN, "text": "so…", "extended_tweet": {"full_text": WORDS}}
            | {"user": {"id": 9, "name": "Ash B", "screen_name": "ash"}}
        ]
    },
    "Twitter's second API": {
        "data": [
            {"id": 1, "created_at": WHEN, "author_id": "ash", "text": "so…"}
            | {"note_tweet": {"text": WORDS}}
        ]
    },
    "Reddit's API": {
        "kind": "Listing",
        "data": {
            "children": [
                {"kind": "t1", "data": {"id": "1", "author": "ash", "created": WHEN, "body": WORDS}}
            ]
        },
    },
}


@pytest.fixture
def saved(tmp_path):
    def save(value, name="a.json", before=""):
        (tmp_path / name).write_text(before + json.dumps(value), "utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("platform", EXPORTS)
def test_the_first_guess_reads_a_platforms_export(saved, platform):
    (post,) = (record.post for record in read(saved(EXPORTS[platform])))
    assert (post.id, post.author, post.time.minute, post.text) == ("1", "ash", 5, WORDS)


def test_twitters_archive_is_a_script_around_a_list(saved):
    tweets = [{"tweet": {"id": "1", "full_text": WORDS, "created_at": WHEN}}]
    (record,) = read(saved(tweets, "tweets.js", "window.YTD.tweets.part0 = "))
    assert (record.post.id, record.post.text, record.post.time.day) == ("1", WORDS, 3)


@pytest.mark.parametrize(
    ("records", "ids"), [((), ["t"]), (("replies",), ["r"]), ((".", "replies"), ["t", "r"])]
)
def test_a_post_is_read_before_its_replies(saved, records, ids):
    assert [record.post.id for record in read(saved(THREAD), records=records)] == ids


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ({"posts": [{"text": "a"}], "drafts": [{"text": "b"}]}, "posts or drafts"),
        ({"message": "ok", "data": [{"text": "a"}]}, r"\. or data"),
        ({"question": WORDS, "answers": [{"text": "a"}]}, r"\. or answers"),
        ({"title": "Piano", "comments": [{"text": WORDS}]}, r"\. or comments"),
        ({"p1": {"text": "a"}, "p2": {"text": "b", "edited": 1}}, r"\. or \*"),
    ],
)
def test_two_places_that_could_hold_the_posts_are_asked_about(saved, value, paths):
    with pytest.raises(InputError, match=f"{paths}.*--records"):
        read(saved(value))


def test_an_object_of_records_gives_each_its_key(saved):
    path = saved({"ash": [{"text": "a"}], "bay": [{"text": "b"}]})
    found = read(path, records=("*",), columns={"author": "key"})
    assert [record.post.author for record in found] == ["ash", "bay"]


def test_posts_listed_under_their_author_have_that_author(saved):
    path = saved(
        [{"user": {"name": n}, "nick": n[0], "posts": [{"text": WORDS}]} for n in ("ash", "bay")]
    )
    assert [(r.post.author, r.post.extra) for r in read(path)] == [("ash", {}), ("bay", {})]
    for column in ("nick", "outer.nick"):
        assert [r.post.author for r in read(path, columns={"author": column})] == ["a", "b"]


def test_a_reply_takes_neither_the_author_nor_the_text_of_its_post(saved):
    path = saved(THREAD | {"author": "ash", "replies": [{"body": "Same here."}, {"likes": 2}]})
    for chosen in ({}, {"text": "body"}):
        found = read(path, records=("replies",), columns=chosen)
        assert [(r.post.author, r.post.text) for r in found] == [(None, "Same here.")]


def test_an_author_is_found_anywhere_on_the_way_to_the_text(saved):
    path = saved({"feed": [{"post": {"author": {"handle": "ash"}, "record": {"text": WORDS}}}]})
    assert read(path)[0].post.author == "ash"


def test_a_lone_post_is_not_doubted_for_its_hashtags(saved):
    path = saved([{"tweet": {"full_text": WORDS, "entities": {"hashtags": [{"text": "sad"}]}}}])
    assert read(path)[0].post.text == WORDS


@pytest.mark.parametrize("orient", ["columns", "list"])
def test_a_table_that_pandas_saved_by_columns(saved, orient):
    frame = pd.DataFrame({"user": ["ash", "bay"], "text": [WORDS, "Rain."]})
    path = saved(frame.to_dict("list") if orient == "list" else json.loads(frame.to_json()))
    assert [(r.post.author, r.post.text) for r in read(path)] == [("ash", WORDS), ("bay", "Rain.")]


def test_the_turns_of_a_dialogue_keep_their_own_lines(saved):
    path = saved([{"text": [{"by": "a", "text": "Hello"}, {"by": "b", "text": WORDS}]}])
    assert read(path)[0].post.text == f"Hello\n{WORDS}"


@pytest.mark.parametrize("around", ["", "threads."])
def test_replies_that_are_read_are_not_also_left(saved, around):
    thread = {"title": WORDS, "replies": [{"text": "I feel the same."}]}
    options = ReadOptions(records=(around[:-1] or ".", f"{around}replies"))
    given = Input.of_file(saved({"threads": [thread]} if around else thread), options)
    assert [(r.post.text, r.post.extra) for r in given.records()] == [
        (WORDS, {}),
        ("I feel the same.", {}),
    ]
    assert given.account.left() == []


def test_prose_around_the_posts_is_named(saved):
    given = Input.of_file(saved({"bio": WORDS, "posts": [{"text": "Rain."}]}))
    assert len(list(given.records())) == 1 and given.account.names[Heading.OTHER_RECORDS] == ["."]


def test_a_refusal_names_the_field_that_holds_prose(saved):
    with pytest.raises(InputError, match=r"prose in note\.words"):
        read(saved({"rows": [{"id": 1, "note": {"words": WORDS}}]}))


def test_a_path_that_leads_nowhere_is_named(saved):
    with pytest.raises(InputError, match="no records at massages"):
        read(saved(THREAD), records=("massages",))


def test_a_column_of_exactly_that_name_wins_over_a_path(saved):
    path = saved([{"text": "a", "user.name": "flat", "user": {"name": "nested"}}])
    assert read(path, columns={"author": "user.name"})[0].post.author == "flat"


def test_a_sites_choices_are_saved_and_used_again(trident, saved, tmp_path):
    path = saved({"log": [{"said": [{"words": WORDS}], "by": {"tag": "ash", "no": 9}}]})
    flags = ["--records", "log", "--column", "text=said.0.words", "--column", "author=by.no"]
    choices, out = tmp_path / "site.json", tmp_path / "b.jsonl"
    assert trident("convert", path, "-o", out, *flags, "--save-choices", choices)[0] == 0
    again = ["--choices", choices, "--column", "author=by.tag"]
    assert trident("convert", path, "-o", out, *again)[0] == 0
    assert [(row["author"], row["text"]) for row in read_lines(out)] == [("ash", WORDS)]
