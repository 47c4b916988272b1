"""A table as people save it gives the clean file's numbers, or a refusal that leads to them."""

import numpy as np
import pytest
from data_support import contents, opened

from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.files import limits

X = np.random.default_rng(0).normal(size=(12, 3))
LINES = [",".join(map(repr, row)) for row in X.tolist()]
BODY = "\n".join(LINES) + "\n"
CLEAN = "a,b,c\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def led_by(name, cell):
    return f"{name},a,b,c\n" + "".join(f"{cell(at)},{line}\n" for at, line in enumerate(LINES))


def saved(folder, text, name="x.csv", **keys):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return {"kind": "array", "file": name} | keys


SAME = {
    "header": CLEAN,
    "no header": BODY,
    "byte order mark": "\ufeff" + BODY,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": ",,\n" + CLEAN + ",,\n,,\n",
    "spaces": CLEAN.replace(",", " ,  "),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.split()),
    "padded": CLEAN.replace("\n", ",,\n"),
    "trailing commas": "a,b,c\n" + BODY.replace("\n", ",\n"),
    "savetxt": "# " + CLEAN,
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_same_numbers(tmp_path, form):
    np.testing.assert_array_equal(contents(tmp_path, saved(tmp_path, SAME[form])), X)


@pytest.mark.parametrize(("name", "mark"), [("x.tsv", "\t"), ("x.txt", "   "), ("X.CSV", ",")])
def test_the_suffix_gives_the_delimiter(tmp_path, name, mark):
    source = saved(tmp_path, CLEAN.replace(",", mark), name)
    np.testing.assert_array_equal(contents(tmp_path, source), X)


CONTINENTAL = {"delimiter": ";", "decimal": ","}
LAST_THREE = {"columns": [1, 2, 3]}
MENDED = {
    "decimal commas": (EUROPEAN, 'delimiter: ";"', CONTINENTAL),
    "decimal commas, no header": (EUROPEAN[6:], 'delimiter: ";"', CONTINENTAL),
    "semicolons": (CLEAN.replace(",", ";"), 'delimiter: ";"', {"delimiter": ";"}),
    "tabs": (BODY.replace(",", "\t"), r'delimiter: "\\t"', {"delimiter": "\t"}),
    "spaces": (BODY.replace(",", " "), 'delimiter: " "', {"delimiter": " "}),
    "title": ("Session 4\n\n" + CLEAN, "line 3 .*skip_lines", {"skip_lines": 2}),
    "padded title": ("Session 4,,\n" + CLEAN, "line 2 .*skip_lines", {"skip_lines": 1}),
    "units": ("a,b,c\nmV,mV,mV\n" + BODY, "line 2 .*'mV'", {"rows": {"start": 1}}),
    "numbered columns": ("0,1,2\n" + BODY, "header", {"header": True}),
    "wavelengths": ("400,450,500\n" + BODY, "header", {"header": True}),
    "time": (led_by("t", lambda at: at / 250), r"'t' looks like a time.*\[1, 2, 3\]", LAST_THREE),
    "coarse time": (led_by("s", lambda at: at * 3 // 4), "looks like a time", LAST_THREE),
    "index": (led_by("", str), "column 0 looks like", {"columns": {"start": 1}}),
    "classes": (led_by("Label", lambda at: at % 2), "'Label' looks", {"columns": ["a", "b", "c"]}),
    "words": (led_by("who", lambda at: "cat"), r"'who' holds no numbers \('cat'\)", LAST_THREE),
    "dates": (led_by("day", lambda at: f"1/{at + 1}/2024"), "no numbers", LAST_THREE),
    "cp1252": (("µV" + CLEAN).encode("cp1252"), "not utf-8", {"encoding": "cp1252"}),
    "utf-16": (CLEAN.encode("utf-16"), "not utf-8", {"encoding": "utf-16"}),
    "total": (CLEAN + "Total,1,2\n", "line 14 .*'Total'", {"rows": [0, 12]}),
}


@pytest.mark.parametrize("form", MENDED)
def test_is_refused_with_the_key_that_mends_it(tmp_path, form):
    text, message, keys = MENDED[form]
    with pytest.raises(Refusal, match=message):
        opened(tmp_path, saved(tmp_path, text))
    np.testing.assert_array_equal(contents(tmp_path, saved(tmp_path, text, **keys)), X)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,,3", r"line 8 \(row 5, column 1, 'b', counting from 0\) has an empty cell"),
        ("1,2", "line 8 .*column 2.*empty"),
        ("1,2,NaN", "line 8 .*column 2.*'NaN'"),
        ("inf,2,3", "line 8 .*column 0.*'inf'"),
        ('1,"1,234.5",3', "line 8 .*'1,234.5'.*thousands"),
        ("1,2,3,4", "line 8 has more cells"),
        ("1,2,3,4,5", "line 8 has more cells"),
    ],
)
@pytest.mark.parametrize("chunk", [3, 1000])
def test_a_bad_line_is_located_wherever_chunks_end(tmp_path, monkeypatch, chunk, line, message):
    monkeypatch.setattr(limits, "CHUNK_VALUES", chunk)
    text = "\n".join(["a,b,c", "", *LINES[:5], line, *LINES[5:]])
    with pytest.raises(Refusal, match=rf"x\.csv: {message}"):
        opened(tmp_path, saved(tmp_path, text))


def test_a_gap_in_the_first_row_does_not_make_it_a_header(tmp_path):
    with pytest.raises(Refusal, match=r"line 1 .*'NA'"):
        opened(tmp_path, saved(tmp_path, "NA,0.5,2\n" + BODY))


def test_a_first_row_that_starts_at_zero_is_data(tmp_path):
    assert contents(tmp_path, saved(tmp_path, "0,1.5\n1,2.5\n")).tolist() == [[0, 1.5], [1, 2.5]]


def test_a_point_is_no_decimal_mark_beside_decimal_commas(tmp_path):
    with pytest.raises(Refusal, match=r"'1\.234'"):
        opened(tmp_path, saved(tmp_path, EUROPEAN + "1.234;1;2\n", **CONTINENTAL))


def test_a_row_for_each_named_channel(tmp_path):
    text = "".join(f"ch{at},{','.join(map(repr, row))}\n" for at, row in enumerate(X.T.tolist()))
    source = saved(tmp_path, text, transpose=True, rows={"start": 1})
    np.testing.assert_array_equal(contents(tmp_path, source), X)


def test_the_description_names_the_columns_used(tmp_path):
    signal = opened(tmp_path, saved(tmp_path, CLEAN, columns=["c", 0], rows=[2, 12])).signal
    assert signal.description == "x.csv: 10 of 12 rows, 2 of 3 columns ('c', 'a')"


@pytest.mark.parametrize("text", ["", "\n\n", "a,b,c\n", ",,\n"])
def test_no_numbers(tmp_path, text):
    with pytest.raises(Refusal, match=r"x\.csv: it holds no"):
        opened(tmp_path, saved(tmp_path, text))
