import csv
import random
import unicodedata

import numpy as np
import pytest

from ressenti.audio.decoding import Clip
from ressenti.base.errors import InputError
from ressenti.corpora.tables import delimited
from ressenti.corpora.tables.clips import read_table
from ressenti.corpora.tables.delimited import as_number, is_number
from ressenti.tasks.loading import load_task
from tests.support.miniatures import put

CLEAN = """\
path,speaker,label,start,end,sex,text
a/un été.wav,03,colère,0.5,1.25,female,"Oui, bien sûr"
a/2.wav,03,joie,,,female,
b/3.wav,10,colère,,2.5,male,Non
b/4.wav,anna,joie,1,,,
"""


def rewritten(separator, change=str, **dialect):
    def save(path):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(CLEAN.splitlines()))
            csv.writer(file, delimiter=separator, **dialect).writerows(
                [[change(cell) if 0 < place < 6 else cell for place, cell in enumerate(row)] for row in rows]
            )

    return save


def edited(change):
    return lambda path: put(path, change(CLEAN))


SAVED = {
    "a French spreadsheet": rewritten(";", lambda cell: cell.replace(".", ",")),
    "tabs and decimal commas": rewritten("\t", lambda cell: cell.replace(".", ",")),
    "quoted decimal commas": rewritten(",", lambda cell: cell.replace(".", ","), quoting=csv.QUOTE_ALL),
    "upper case": rewritten(",", str.upper),
    "stray spaces": rewritten(",", lambda cell: f" {cell}\xa0"),
    "decomposed accents": rewritten(",", lambda cell: unicodedata.normalize("NFD", cell)),
    "old Mac line ends": edited(lambda text: text.replace("\n", "\r")),
    "empty rows": edited(lambda text: text.replace("\n", "\n\n,,,,,,\n")),
    "a title": edited(lambda text: f"sep=,\nMy corpus, by speaker\n\n{text}"),
    "trailing separators": edited(lambda text: text.replace("\n", ",,\n")),
    "short rows": edited(lambda text: text.replace(",\n", "\n")),
    "a repeated header": edited(lambda text: text.replace("b/3", text.split("\n")[0] + "\nb/3")),
    "units in the header": edited(lambda text: text.replace("start,end", "Start (s),End [sec]")),
    "rows reversed": edited(lambda text: "\n".join([text.split("\n")[0], *text.split("\n")[:0:-1]])),
    "initials for sex": edited(lambda text: text.replace("female", "F").replace("male", "M")),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    SAVED[way](tmp_path / "saved.csv")
    items = read_table(tmp_path / "saved.csv")
    assert [(item.clip, item.speaker, item.label, item.sex, item.text) for item in items] == [
        (Clip(tmp_path / "a/2.wav"), "03", "joie", "female", None),
        (Clip(tmp_path / "a/un été.wav", 0.5, 1.25), "03", "colère", "female", "Oui, bien sûr"),
        (Clip(tmp_path / "b/3.wav", None, 2.5), "10", "colère", "male", "Non"),
        (Clip(tmp_path / "b/4.wav", 1), "anna", "joie", None, None),
    ]
    assert load_task(tmp_path / "saved.csv").info.digest == load_task(put(tmp_path / "clean.csv", CLEAN)).info.digest


def test_a_table_is_the_same_task_when_moved_converted_or_given_absolute_paths(tmp_path):
    moved = CLEAN.replace("\na/", f"\n{tmp_path}/x/a/").replace("\nb/", "\n../x/b/").replace(".wav", ".flac")
    tasks = load_task(put(tmp_path / "one.csv", CLEAN)), load_task(put(tmp_path / "lists" / "two.tsv", moved))
    assert tasks[0].info.digest == tasks[1].info.digest
    assert tasks[0].info.digest != load_task(put(tmp_path / "one.csv", CLEAN.replace("1.25", "1.5"))).info.digest


def test_signs_and_digits_keep_names_apart(tmp_path):
    table = put(tmp_path / "t.csv", "path,speaker,label\na.wav,1-11,-1\nb.wav,11-1,1\nc.wav,10,0\nd.wav,1,10")
    assert load_task(table).info.classes == ("-1", "0", "1", "10")


def test_harmless_columns_and_numbered_names_pass(tmp_path):
    rows = ["a.wav,s1,level 1,2.5,valid,f", "b.wav,s10,level -1,3,valid,m", "c.wav,s100,level 10,1,valid,m"]
    items = read_table(put(tmp_path / "t.csv", "\n".join(["path,speaker,label,duration,status,gender", *rows])))
    assert [(item.speaker, item.clip.end) for item in items] == [("s1", None), ("s10", None), ("s100", None)]


def test_a_quoted_text_may_run_over_several_lines(tmp_path):
    (item,) = read_table(put(tmp_path / "t.csv", 'path,speaker,label,text\na.wav,1,x,"Oh\nwell, yes, no, ""maybe"""'))
    assert item.text == 'Oh\nwell, yes, no, "maybe"'


def test_paths_written_on_another_system_are_found(tmp_path):
    file = put(tmp_path / "a" / unicodedata.normalize("NFD", "été.wav"), "")
    (item,) = read_table(put(tmp_path / "t.csv", "path,speaker,label\na\\été.wav,1,x"))
    assert item.clip.path.samefile(file)


def test_each_name_in_a_path_may_have_its_own_unicode_form(tmp_path):
    file = put(tmp_path / "données" / unicodedata.normalize("NFD", "séance") / "été.wav", "")
    (item,) = read_table(put(tmp_path / "t.csv", "path,speaker,label\ndonnées/séance/été.wav,1,x"))
    assert item.clip.path.samefile(file)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("start,duration", "0.1,0.2"), ("offset,duration", "0.1,0.2"), ("start,end,offset,duration", "0.1,0.3,5,9")],
)
def test_a_duration_counts_from_the_start(tmp_path, columns, cells):
    (item,) = read_table(put(tmp_path / "t.csv", f"path,speaker,label,{columns}\na.wav,1,x,{cells}"))
    assert item.clip == Clip(tmp_path / "a.wav", 0.1, 0.3)


@pytest.mark.parametrize(
    ("separator", "cells", "numbers"),
    [
        (";", ["1,250", "2,500"], [1.25, 2.5]),
        (",", ["1.250", "2.500"], [1.25, 2.5]),
        ("\t", ["1,250", "0,5"], [1.25, 0.5]),
        (";", ["−1,5", "1\u202f234,5", "+2", "1E-3", ",5"], [-1.5, 1234.5, 2, 0.001, 0.5]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, separator, cells, numbers):
    rows = [("path", "speaker", "value"), *((f"{row}.wav", "a", cell) for row, cell in enumerate(cells))]
    table = put(tmp_path / "t.csv", "\n".join(map(separator.join, rows)))
    assert [item.values["value"] for item in read_table(table)] == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("path,speaker,label\n", "has no rows"),
        ("clip,speaker,label\na.wav,1,x", "no column 'path'"),
        ("path,speaker,mood\na.wav,1,x", "exactly one of the columns"),
        ("path,speaker,label,value\na.wav,1,x,2", "exactly one of the columns"),
        ("path,speaker,label,Label\na.wav,1,x,y", "two columns named 'label'"),
        ("path,speaker,label,splits\na.wav,1,x,test", "Name it 'split'"),
        ("path,speaker,label,start (ms)\na.wav,1,x,500", "Name it 'start', in seconds"),
        ("path,speaker,label\na.wav,,x\n\nb.wav,1,", r"(?s)line 2: no speaker.*line 4: no label"),
        ("path,speaker,label\na.wav,1,N/A", "stands for a missing one"),
        ("path,speaker,label\na.wav,1,x\n./a.wav,2,y", "line 3: the same clip as line 2"),
        ("path,speaker,label\na.wav,03,x\nb.wav,3,y", "speakers '03' and '3' may be the same"),
        ("path,speaker,label\na.wav,a,1\nb.wav,b,1.0", "labels '1' and '1.0' may be the same"),
        ("path,speaker,label\na.wav,a,colère\nb.wav,b,Colere.", "labels 'colere.' and 'colère' may be the same"),
        ("path,speaker,label\na.wav,Jean-Luc,x\nb.wav,jean luc,y", "speakers 'jean luc' and 'jean-luc' may be"),
        ("path,speaker,label,split\na.wav,1,x,tset\nb.wav,1,x,", r"(?s)line 2: split is 'tset'.*line 3: split is ''"),
        ("path,speaker,label,start,end\na.wav,1,x,2,1", "end must come after"),
        ("path,speaker,label,start\na.wav,1,x,2s", "'2s' is not a number"),
        ("path,speaker,value\na.wav,1,nan\nb.wav,1,1_0", r"(?s)'nan' is not a number.*'1_0' is not"),
        ("path,speaker,value\na.wav,1,1e999", "past the limit"),
        ("path,speaker,value\na.wav,1,0,5", "line 2: 4 cells under 3 columns"),
        ('path,speaker,value\na.wav,1,"1,250"\nb.wav,1,900', "a decimal or a number of thousands"),
        ('path,speaker,value\na.wav,1,"\u22121,250"\nb.wav,1,900', "a decimal or a number of thousands"),
        ("path;speaker;value\na.wav;1;1.250\nb.wav;1;0,5", "a decimal or a number of thousands"),
        ('path,speaker,label,text\na.wav,1,x,"Oh\nb.wav,2,y,no\nc.wav,3,y,"so"', "quotation mark is left open"),
        ('path,speaker,label,text\na.wav,1,x,"Oh\nb.wav,2,y\n', "quotation mark is left open"),
        ('text,path,speaker,label\n"Oh,a.wav,1,x\n"No,b.wav,2,y', "line 2: a quotation mark is left open"),
        ("path,speaker,label,start,stop\na.wav,1,x,1,2", "column 'stop' but none named 'end'"),
        ("path,speaker,label,start,length\na.wav,1,x,1,2", "column 'length' but none named 'duration'"),
        ("path,speaker,label,start,duration\na.wav,1,x,1,0", "end must come after"),
        ("path,speaker,label,from,to\na.wav,1,x,0:01,0:02", "column 'from' but none named 'start'"),
        ("path,speaker,label,offset\na.wav,1,x,1", "and its start beside its duration"),
        ("path,speaker,label,offset,end\na.wav,1,x,1,2", "and its start beside its duration"),
        ("path,speaker,label,offset_ms,duration\na.wav,1,x,1,2", "and its start beside its duration"),
        ("path,speaker,label,onset,offset,duration\na.wav,1,x,1,3,2", "column 'onset' but none named 'start'"),
        ("path,speaker,label,end,channel\na.wav,1,x,1,agent\na.wav,2,y,2,caller", "'channel' that names no side"),
        ("path,speaker,label,begin,end\na.wav,1,x,1,2", "column 'begin' but none named 'start'"),
        ("path,speaker,label,time_start\na.wav,1,x,1", "column 'time_start' but none named 'start'"),
        ("path,speaker,label,part\na.wav,1,x,Train\nb.wav,2,x,test", "column 'part' but none named 'split'"),
        ("path,speaker,label\na.wav,NA,x\nb.wav,Unknown,x", r"(?s)'na' may be anyone.*'unknown' may be anyone"),
        ("path,speaker,label\na.wav,Actor_01,x\nb.wav,actor 1,x", "speakers 'actor 1' and 'actor_01' may be"),
        ("path,speaker,label\na.wav,N'Diaye,x\nb.wav,N\u2019Diaye,x", "may be the same"),
        ("path,speaker,trace\na.wav,1,a.csv", "line 2: there is no file"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_table(put(tmp_path / "t.csv", text))
    assert "t.csv" in str(refusal.value)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(tmp_path, encoding):
    with pytest.raises(InputError, match="Save it as 'CSV UTF-8'"):
        read_table(put(tmp_path / "t.csv", CLEAN, encoding))


def test_limits_are_stated(tmp_path, monkeypatch):
    rows = [f"{row}.wav,{row % 5},class {row}" for row in range(201)]
    table = put(tmp_path / "t.csv", "\n".join(["path,speaker,label", *rows]))
    with pytest.raises(InputError, match=r"201 class.*limits are 2 and 200"):
        load_task(table)
    monkeypatch.setattr(delimited, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="more than 100 rows"):
        load_task(table)


def test_a_trace_is_sorted_by_time_and_cut_to_its_clip(tmp_path):
    put(tmp_path / "r.csv", "\ufeffValue;Time\r\n0,3;3\r\n0,1;1\r\n\r\n0,4;4\r\n0,2;2\r\n0;0\r\n")
    table = put(tmp_path / "t.csv", "path,speaker,trace,start,end\na.wav,1,r.csv,,\na.wav,1,r.csv,1.5,3.5")
    whole, part = (item.traces["value"] for item in read_table(table))
    np.testing.assert_array_equal([whole.times, whole.values], [[0, 1, 2, 3, 4], [0, 0.1, 0.2, 0.3, 0.4]])
    np.testing.assert_array_equal([part.times, part.values], [[0.5, 1.5], [0.2, 0.3]])


def test_a_trace_timed_from_its_clips_start_is_not_read_shifted(tmp_path):
    put(tmp_path / "r.csv", "time,value\n" + "".join(f"{tenth / 10},{tenth}\n" for tenth in range(100)))
    with pytest.raises(InputError, match="from the audio file's beginning"):
        read_table(put(tmp_path / "t.csv", "path,speaker,trace,start,end\na.wav,1,r.csv,0.5,10.5"))


def test_every_bad_trace_is_listed_at_once(tmp_path):
    bad = {"0,1\n0,2": "twice", "0,1": "fewer than two", "-1,1\n0,1": "the time -1", "0,1\n1,": "value is empty"}
    for number, rows in enumerate(bad):
        put(tmp_path / f"{number}.csv", f"time,value\n{rows}")
    with pytest.raises(InputError, match="(?s)" + ".*".join(bad.values())):
        read_table(put(tmp_path / "t.csv", "path,speaker,trace\n" + "".join(f"{n}.wav,1,{n}.csv\n" for n in range(4))))


def test_a_mangled_table_is_read_or_refused_but_never_crashes(tmp_path):
    chance, outcomes = random.Random(0), set()
    for _ in range(500):
        text = list(CLEAN)
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(len(text))
            text[place : place + chance.randint(0, 9)] = chance.choice([*',;\t"\n\r\0/\\~.-', "", "..", "9" * 400])
        try:
            outcomes.add(load_task(put(tmp_path / "t.csv", "".join(text))).info.kind)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"categorical", "refused"}


@pytest.mark.parametrize(("cell", "number"), [("1,5", 1.5), ("\u22125", -5), ("1 250.5", 1250.5)])
def test_whatever_counts_as_a_number_has_a_value(cell, number):
    assert is_number(cell) and as_number(cell) == number
