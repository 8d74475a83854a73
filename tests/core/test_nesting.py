"""Platforms' exports, which all go through one mechanism."""

import json

import pytest

from tests.helpers import read, read_lines
from trident_core.domain.errors import InputError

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
        ({"p1": {"text": "a"}, "p2": {"text": "b"}}, r"\. or \*"),
    ],
)
def test_two_places_that_could_hold_the_posts_are_asked_about(saved, value, paths):
    with pytest.raises(InputError, match=f"{paths}.*--records"):
        read(saved(value))


def test_an_object_of_records_gives_each_its_key(saved):
    path = saved({"ash": [{"text": "a"}], "bay": [{"text": "b"}]})
    found = read(path, records=("*",), columns={"author": "key"})
    assert [record.post.author for record in found] == ["ash", "bay"]


def test_a_refusal_names_the_field_that_holds_prose(saved):
    with pytest.raises(InputError, match=r"it has note\.words"):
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
