"""Files as people save them, in their plain form."""

import struct
import sys
from datetime import datetime

import pytest
from PIL import Image

from glassfirm.tools.documents import kind_of
from glassfirm.tools.documents.__main__ import answer
from glassfirm.tools.documents.formats import folded
from tests.tools.samples import SALES, docx, package, pdf, png, xlsx

CLEAN = "day,item,price\n2026-03-14,Café,1234.5\n2026-04-02,茶,7\n"


@pytest.fixture
def plain(tmp_path):
    """The parts' texts by name and all that is said about them, or else the error."""

    def render(name, content):
        (tmp_path / "source").write_bytes(content.encode() if isinstance(content, str) else content)
        parts = answer(kind_of(name), tmp_path / "source", tmp_path)
        if isinstance(parts, str):
            return parts
        texts = {part: (tmp_path / part).read_bytes().decode(errors="replace") for part, _ in parts}
        return texts, "\n".join(about for _, about in parts)

    return render


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Sale,,Money\n" + CLEAN,
        "sep=|\n" + CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";"),
        CLEAN.replace("Café", "Café\0"),
        CLEAN.encode("utf-16-le"),
        'day, item, price\n2026-03-14, "Café", "1234.5"\n\n2026-04-02, 茶 , 7\n,,\n',
        "Prices\nMade on 1 May,,\n\n,day,item,price,\n,2026-03-14,Café,1234.5,\n,2026-04-02,茶,7,",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(plain, saved):
    assert plain("A.CSV", saved)[0] == {"table.csv": CLEAN}


@pytest.mark.parametrize(
    "table",
    [
        'id,phone,version,pair\n007,555 123 456,1.2.3,"3,4"\n',
        ",value\nfirst,1\n",
        "note\nfirst; second\nthird\nfourth\nfifth\nsixth\n",
        "a,,c,,e\n1,2,3,4,5\n",
        'host,version,n,day\n192.168.100.101,2024.1.2,"1,250",14.03.2026\n',
        ",value\nfirst,high\nsecond,1\nthird,2\n",
    ],
)
def test_what_only_looks_untidy_is_left_alone(plain, table):
    assert plain("a.csv", table)[0] == {"table.csv": table}


@pytest.mark.parametrize(
    ("saved", "table", "told"),
    [
        ("ip;v\n192.168.100.101;2024.1.2\n", "ip,v\n192.168.100.101,2024.1.2\n", "header ip,v"),
        ('n,m\n"1,250",1\n', 'n,m\n"1,250",1\n', "1,250 is ambiguous, and may mean 1.250 or 1250"),
        ("was;Preis\nApfel;1,50\n", 'was,Preis\nApfel,"1,50"\n', "1,50 may be a decimal point"),
        ("Preis\n1,50\n2,75\n", 'Preis\n"1,50"\n"2,75"\n', "2 rows under the header Preis"),
        ("a\tb, c\nx\t1,5\n", 'a,"b, c"\nx,"1,5"\n', "1 rows"),
        ("a,n\nx,1,250\ny,3\n", "a,n,\nx,1,250\ny,3,\n", "1 rows have more cells than the header"),
        ("x,1\ny,2\n", "x,1\ny,2\n", "may be a row of data"),
        ("a,tags\nx,p;q\ny,r;s\n", "a,tags\nx,p;q\ny,r;s\n", "it was split at commas"),
        ("地区,销量\n华东,30\n".encode("gbk"), "地区,销量\n华东,30\n", "gb18030, which is a guess"),
    ],
)
def test_values_stay_as_written_and_doubts_are_said(plain, saved, table, told):
    texts, said = plain("a.csv", saved)
    assert texts == {"table.csv": table}
    assert told in said


@pytest.mark.parametrize("title", ["", "Preise, Mai\n"])
def test_a_table_that_splits_in_two_ways_is_not_split(plain, title):
    saved = f"{title}Artikel;Preis, netto\nApfel;1,50\nBirne;2,10\n"
    texts, said = plain("a.csv", saved)
    assert texts == {"table.txt": saved}
    assert "ambiguous whether" in said and "semicolons" in said


def test_doubts_titles_and_totals_are_said_and_never_guessed(plain):
    texts, said = plain("a.csv", "In thousands\nwho;day;n\nA;01/02/2026;1.234\nTotal;;1.234\n")
    assert texts == {"table.csv": "who,day,n\nA,01/02/2026,1.234\nTotal,,1.234\n"}
    assert "01/02/2026 is ambiguous, and may have the day or the month first" in said
    assert "1.234 is ambiguous, and may mean 1.234 or 1234" in said
    assert "above the header stood: In thousands" in said
    assert "hold totals" in said


def test_a_second_row_of_names_or_units_is_not_taken_for_data(plain):
    texts, _ = plain("a.csv", ",Q1,,Q2,\nwho,n,sum,n,sum\nA,1,2,3,4\nB,5,6,7,8\n")
    assert texts["table.csv"].startswith("who,Q1 n,Q1 sum,Q2 n,Q2 sum\nA,1,")
    texts, said = plain("a.csv", 'who,sum\n,USD\nA,"1,200.5"\nB,3\n')
    assert texts == {"table.csv": 'who,sum\n,USD\nA,"1,200.5"\nB,3\n'}
    assert "may be units and not data: ,USD" in said


def test_a_workbook_gives_a_table_for_each_sheet(plain):
    def touch(book):
        book["Q1"].merge_cells("B1:E1")
        book["Q1"].merge_cells("B4:B5")
        book["Q1"]["E4"].number_format = "00000"
        book["Q1"]["XFD9000"].number_format = "0.00"
        book["Old"].sheet_state = "hidden"

    rows = [
        [None, "Sales report"],
        [],
        [None, "region", "day", "sum", "zip"],
        [None, "North", datetime(2026, 3, 14), 0.1 + 0.2, 123],
        [None, None, datetime(2026, 3, 15, 9, 30), "=D4*2", 45678],
    ]
    texts, said = plain("a.xlsx", xlsx(touch, Q1=rows, Empty=[], Old=SALES))
    assert texts == {
        "Q1.csv": "region,day,sum,zip\nNorth,2026-03-14,0.3,00123\n"
        "North,2026-03-15 09:30:00,=D4*2,45678\n",
        "Old.csv": "region,units\nNorth,12\n华东,30\n",
    }
    assert "1 formulas were saved without a value" in said
    assert "a hidden sheet" in said


def test_documents_give_their_text(plain):
    [text] = plain("a.docx", docx("合同 no_1"))[0].values()
    assert text.startswith("合同 no_1\n\n| Due | May |")
    texts, said = plain("a.pdf", pdf("First", ""))
    assert texts == {"text.txt": "[Page 1]\nFirst\n\n[Page 2]\n"}
    assert "1 have no text" in said
    assert plain("a.log", "你好\r\n".encode("utf-16"))[0] == {"text.txt": "你好\n"}
    assert plain("a.py", "# 计算订单的总价\n".encode("gbk"))[0] == {
        "text.txt": "# 计算订单的总价\n"
    }
    assert plain("a.txt", "Fine as it is")[0] == plain("a.bin", b"\xff\0\1")[0] == {}


def test_a_picture_is_scaled_and_put_on_white(plain, tmp_path):
    assert "3136 by 100" in plain("a.png", png((3136, 100), "RGBA", (0, 0, 0, 0)))[1]
    with Image.open(tmp_path / "picture.jpg") as picture:
        assert (picture.size, picture.getpixel((0, 0))) == ((1568, 50), (255, 255, 255))


def stating_a_size(archive, size):
    at = archive.index(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.xlsx", lambda: xlsx(A=SALES)[:900], "damaged"),
        ("a.xlsx", lambda: bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "password"),
        ("a.xlsx", lambda: stating_a_size(package(a="x"), 2**31), "unpacks to more than 250 MiB"),
        ("a.docx", lambda: package(a="x"), "damaged"),
        ("a.pdf", lambda: b"%PDF-1.7\nnonsense", "damaged"),
        ("a.pdf", lambda: pdf("Secret", password="x"), "password"),
        ("a.png", lambda: b"text", "not a PNG"),
        ("a.png", lambda: png((10_001, 10_000), "1", 0), "pixels"),
        ("a.csv", lambda: b"\xef\xbb\xbfa,b\n\xff,1\n", "not text in one encoding. Save it as CSV"),
        ("a.csv", lambda: 'a,b\n1,"open\n2,3\n', "row 2 is never closed"),
        ("a.csv", lambda: "a," * 3000 + "\n1,2" * 3000, "cells"),
        ("a.csv", lambda: xlsx(A=SALES), "workbook"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(plain, name, content, error):
    assert error in plain(name, content())


def test_without_the_extra_a_table_is_still_read_and_a_pdf_says_what_to_install(plain, monkeypatch):
    document = pdf("First")
    for library in ("pypdf", "openpyxl"):
        monkeypatch.setitem(sys.modules, library, None)
    assert "pip install '.[documents]'" in plain("a.pdf", document)
    assert plain("a.csv", CLEAN)[0] == {"table.csv": CLEAN}


def test_long_lines_are_broken_and_nothing_is_lost():
    text = "word " * 1000 + "字" * 5000
    assert max(map(len, folded(text).split("\n"))) <= 1900
    assert folded(text).replace("\n", "") == text
