"""Columns, headers, times and missing values: read rightly, or asked about."""

import json
import zipfile
from datetime import UTC, datetime

import pytest

from tests.core.test_reading import phrases, workbook
from tests.helpers import read, write_lines
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.exchange.account import Heading
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import write_records

WISH = "I want it all to end"


def texts(path, **options):
    return [record.post.text for record in read(path, **options)]


@pytest.mark.parametrize(
    "header", ["title,text", "Title,Content", "post_title,post_text", "Subject,Message"]
)
def test_a_title_and_its_body_are_one_post(file, header):
    path = file("a.csv", f"{header}\n{WISH},Thanks.\n{WISH},\nNA,Alone.\n")
    assert texts(path) == [f"{WISH}\n\nThanks.", WISH, "Alone."]


@pytest.mark.parametrize(
    "content",
    [
        f"title,comment_text\nSomeone else's post,{WISH}\n",
        f"subject,text\nS07,{WISH}\n",
        f"title,text\n{WISH},{WISH}\n",
    ],
)
def test_what_is_no_title_of_the_post_is_not_joined(file, content):
    assert texts(file("a.csv", content)) == [WISH]


def test_a_title_that_was_left_out_is_not_joined_after_an_export(file, tmp_path):
    found = read(file("a.csv", f"title,text\nA heading,{WISH}\n"), columns={"title": ""})
    write_records(lambda: found, tmp_path / "b.csv")
    assert texts(tmp_path / "b.csv") == [WISH]


def test_offsets_count_in_the_body_under_a_title(tmp_path):
    row = {"title": "Tired", "text": WISH, "evidence": [{"start": 2, "end": 6}]}
    assert phrases(read(write_lines(tmp_path / "a.jsonl", [row]))[0]) == ["want"]


def test_posts_and_comments_in_one_table_each_keep_their_text(file):
    assert texts(file("a.csv", f"id,selftext,body\n1,Tired.,\n2,,{WISH}\n")) == ["Tired.", WISH]


@pytest.mark.parametrize("kind", ["comment", "reply", "message"])
def test_a_reply_takes_its_own_id_and_not_its_threads(file, kind):
    path = file("a.csv", f"post_id,{kind}_id,{kind}_text\nt,a,One.\nt,b,Two.\n")
    assert [record.post.id for record in read(path)] == ["a", "b"]


@pytest.mark.parametrize("above", ["", "Posts\n", "Comment,exported in May\n"])
def test_a_row_that_looks_like_a_header_is_a_post(file, above):
    path = file("a.csv", f"{above}text,id,type,who\nlow,a,message,author\n{WISH},uid,post,user\n")
    assert texts(path) == ["low", WISH]


@pytest.mark.parametrize(
    "content",
    [
        f"words,kind,who\n{WISH},post,user\nrain,link,user\n",
        f"{WISH},post,user\nIt rained all day,comment,user\n",
        f"post_text,comment_text\nIs anyone awake now,{WISH}\n",
        f"post,words\n1043,{WISH}\n",
        f"comment,words\n,{WISH}\n",
        f"title,description\nTired,{WISH}\n",
        f"1,text,{WISH}\n2,image,It rained all day\n",
        f"Posts,\nName,Response\nash,{WISH}\nbay,Rain\n",
        f"words,kind\nkill me,post\n{WISH},link\n",
        f"words,kind\n{WISH},link\nbye,post\n",
        f"words,kind\nrain,link\n{WISH}.,text\nbye,link\n",
    ],
)
def test_an_unclear_text_column_is_asked_about_without_quoting_a_post(file, content):
    with pytest.raises(InputError, match="--column text=") as raised:
        read(file("a.csv", content))
    assert WISH not in str(raised.value)


def test_a_column_that_is_asked_about_can_be_named_or_has_no_header(file):
    with pytest.raises(InputError, match=r"prose in words\. .*NAME\)\.$"):
        read(file("a.csv", f"no,words\n1,{WISH}\n"))
    with pytest.raises(InputError, match=r"prose in column 2\. .*--no-header"):
        read(file("a.csv", f"1,{WISH}\n2,{WISH}\n"))


def test_a_post_that_was_taken_as_the_header_is_told(file):
    path = file("a.csv", f"1,{WISH}\n2,Rain.\n")
    given = Input.of_file(path, ReadOptions(columns={"text": WISH}))
    assert len(list(given.records())) == 1 and given.account.names[Heading.HEADER] == ["row 1"]


def test_a_subject_of_one_word_is_a_title(file):
    assert texts(file("a.csv", "subject,text\nGoodbye,Thanks.\n")) == ["Goodbye\n\nThanks."]


def test_the_flag_settles_which_column_is_the_text(file):
    path = file("a.csv", f"post_text,comment_text\nIs anyone awake now,{WISH}\n")
    assert texts(path, columns={"text": "comment_text"}) == [WISH]


def test_a_surveys_questions_and_codes_are_no_posts(file):
    codes = ",".join(['"{""ImportId"":""x""}"'] * 4)
    header = "StartDate,EndDate,Progress,Q1\nStart Date,End Date,Progress,How are you today?"
    path = file("a.csv", f"{header}\n{codes}\n2026-01-02,2026-01-02,100,{WISH}\n")
    with pytest.raises(InputError, match="prose in Q1"):
        read(path)
    assert texts(path, columns={"text": "Q1", "time": "EndDate"}) == [WISH]


def test_a_comment_is_its_commenters_and_not_the_threads_authors(file):
    assert (
        read(file("a.csv", f"author,commenter,comment\nash,bay,{WISH}\n"))[0].post.author == "bay"
    )


def test_a_spreadsheets_text_file_is_a_table(file):
    path = file("a.txt", "Post\tUser\r\nété\tash\r\nrain\tbay\r\n".encode("utf-16"))
    assert texts(path, encoding="utf-16") == ["été", "rain"]


def test_a_letter_in_a_text_file_is_one_post(file):
    letter = "Dear all, sorry\n\tNo call, text, message\nBye\n"
    assert texts(file("a.txt", letter)) == [letter]


def test_a_tsv_with_no_quoting_keeps_its_quotation_marks(file):
    path = file("a.tsv", 'id\ttext\n1\t"Okay" they said\n2\t"never closed\n3\tlast\n')
    assert texts(path) == ['"Okay" they said', '"never closed', "last"]


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ",")])
def test_quotation_marks_that_could_swallow_rows_are_asked_about(file, name, separator):
    path = file(name, f'id|text\nr1|"Chin up\nr2|{WISH}\nr3|it is 5"\n'.replace("|", separator))
    with pytest.raises(InputError, match=r"row 2: .*--quotes or --no-quotes"):
        read(path)
    assert (len(read(path, quotes=True)), len(read(path, quotes=False))) == (1, 3)


def test_rows_that_lack_their_last_cell_are_not_swallowed_either(file):
    with pytest.raises(InputError, match="--no-quotes"):
        read(file("a.tsv", f'id\ttext\tlevel\n1\t"Chin up\n2\t{WISH}\n3\tit is 5"\n'))


def test_a_quoted_post_of_several_lines_is_not_asked_about(file):
    assert texts(file("a.csv", 'id,text\n1,"Hi all\nHonestly, no"\n')) == ["Hi all\nHonestly, no"]


@pytest.mark.parametrize(
    "content",
    [
        "id,author,text\n1,ash,start\nbye\n",
        f"id,text,author\n1,start\n{WISH},ash\n",
        f"id,author,text\n1,ash,start\n{WISH},,\n",
        f"id,text,author\n1,Rain,ash\n2,So tired, {WISH}\n",
        "id,text,author\n1,start\nbye,ash\n",
        f"id,text\n1,start\nHonestly, {WISH}\n",
        f"author,text\nash,start\nTo be honest, {WISH}\n",
        "id,text,note,level\n1,Rain\n2,I am fine, goodbye\n",
        f"id,author,text\n1,ash,start\nso tired, honestly, {WISH}\n",
    ],
)
def test_half_a_post_on_a_row_of_its_own_is_refused(file, content):
    with pytest.raises(InputError, match=r"row 3: .*Put quotes"):
        read(file("a.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        f"author,text\nash,{WISH}\nJuan Carlos Perez,\n",
        f"thread,text\nHow are you all,{WISH}\nIs anyone awake now,\n",
        f"id,text\n1,{WISH}\nadded by hand,Rain\n",
        f"id,text,level\n1abcde,{WISH}\nqwerty,Rain\n",
        f"Author:,Jo,Date:,May\nid,user,post\n1,ash,{WISH}\n2,bay,Rain\n",
        f"Posts,2\nName,Text\nash,{WISH}\nbay,Rain\n",
    ],
)
def test_an_odd_but_sound_table_is_read(file, content):
    first, _ = texts(file("a.csv", content))
    assert first == WISH


def test_empty_cells_may_be_left_off_a_row(file):
    assert texts(file("a.csv", "id,text,level\n1,a\n2,b\n")) == ["a", "b"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026/07/04 4:30:00 AM GMT-7",
        "2026-07-04 17:00 UTC+5:30",
        "Sat Jul 04 2026 13:30:00 GMT+0200 (Central European Summer Time)",
        "Sat Jul 04 11:30:00 +0000 2026",
        "July 4 2026 7:30 AM EDT",
        "2026-07-04 11:30:00 +0000 UTC",
        "2026-07-04T13:30:00+02:00[Europe/Paris]",
        "11:30 AM · Jul 4, 2026",
        "2026年7月4日 11:30",
        "202607041130",
        "20260704113000",
        "46207,479167",
        "1783164600.0",
        "1783164600000000",
    ],
)
def test_a_time_in_any_spelling(file, spelling):
    (record,) = read(file("a.tsv", f"text\ttime\na\t{spelling}\n"))
    assert record.post.time == datetime(2026, 7, 4, 11, 30, tzinfo=UTC)


def test_a_date_and_a_time_in_two_columns(file):
    (record,) = read(file("a.csv", "text,date,time\na,14/07/2026,11:30\n"))
    assert record.post.time == datetime(2026, 7, 14, 11, 30, tzinfo=UTC)


def test_a_zone_with_several_meanings_is_refused(file):
    with pytest.raises(InputError, match="time zone"):
        read(file("a.csv", "text,time\na,2026-07-04 11:30 IST\n"))


@pytest.mark.parametrize("mark", ["NA", "#N/A", "NULL", "NaN"])
def test_a_missing_value_is_missing_everywhere_but_in_the_text(file, mark):
    header = "text,author,time,level,timing,evidence,factors,factor_evidence,position"
    (record,) = read(file("a.csv", f"{header}\n{','.join([mark] * 9)}\n"))
    post = record.post
    assert (post.text, post.author, post.time, post.extra) == (mark, None, None, {})
    assert record.labels == Labels()


@pytest.mark.parametrize(("left", "factors"), [("", ()), ("HOP", ("hopelessness",))])
def test_a_factor_deleted_from_its_cell_stays_deleted(tmp_path, left, factors):
    shown = json.dumps({"hopelessness": ["end"], "poor social support": ["I want"]})
    row = {"text": WISH, "level": "Ideation", "factors": left, "factor_evidence": shown}
    (record,) = read(write_lines(tmp_path / "a.jsonl", [row]))
    assert (record.labels.level, record.labels.factors) == (Level.IDEATION, factors)


@pytest.mark.parametrize("corner", ["XFD1048576", "Z1000000"])
def test_a_stray_cell_is_refused_whatever_size_the_sheet_claims(tmp_path, corner):
    whole = workbook(tmp_path / "whole.xlsx", {"Posts": [["text"], ["rain"]]})
    stray = f'<row><c r="{corner}"><v>1</v></c></row></sheetData>'.encode()
    with zipfile.ZipFile(whole) as given, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as made:
        for name in given.namelist():
            made.writestr(name, given.read(name).replace(b"</sheetData>", stray))
    with pytest.raises(InputError, match="stray cell"):
        read(tmp_path / "a.xlsx")


def test_a_stray_cell_in_an_open_document_is_refused(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>text</text:p></table:table-cell>'
    gap = '<table:table-cell table:number-columns-repeated="40"/>'
    rows = f'<table:table-row table:number-rows-repeated="1000000"/><table:table-row>{gap}{cell}'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as made:
        made.writestr("content.xml", f"<table:table>{rows}</table:table-row></table:table>")
    with pytest.raises(InputError, match="stray cell"):
        read(tmp_path / "a.ods")
