import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from netsim.errors import SpecError
from tests.data.helper import everything, opened

CLEAN = "a,b,kind\n1.5,-2,cat\n0.25,1200,dog\n3,4,cat\n"
NUMBERS = [[1.5, -2], [0.25, 1200], [3, 4]]


def table(folder, text, **options):
    (folder / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return opened({"file": str(folder / "t.csv"), **options})


def assert_clean(dataset):
    assert_array_equal(everything(dataset, "inputs"), NUMBERS)
    assert dataset.fields["label"].labels == ("cat", "dog")
    assert everything(dataset, "label").ravel().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200.0"').replace("-", "\u2212"),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My pets\nWeighed on,Monday\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "# a comment\n" + CLEAN.replace("\n", ",,\n"),
        "Id,a,b,kind\n1,1.5,-2,cat\n2,0.25,1200,dog\n3,3,4,cat",
        CLEAN.split("\n", 1)[1],
        ",a,b,kind\n0,1.5,-2,cat\n1,0.25,1200,dog\n2,3,4,cat",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert_clean(table(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no samples"),
        (CLEAN.replace("1200", "12OO"), "line 3 .* '12OO' in column 'b'"),
        (CLEAN.replace("1200", ""), "missing .* 'b', first at line 3"),
        (CLEAN.replace("0.25", "0,25"), "line 3"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ("a\n1,5\n2,5\n", "decimal commas"),
        ("a;b\n1.234;2\n5.678;3\n", "decimal or thousands"),
        ("a;b\n1.5;2,5\n2.5;3,5\n", "both decimal"),
        ("a,b\n5%,1\n6%,2\n", "'5%'"),
        (CLEAN + "4.75,1202,Total\n", "summary"),
        (CLEAN.replace("b,", "a,"), "several columns"),
        (CLEAN + CLEAN, "line 5"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(SpecError, match=cause):
        table(tmp_path, text)


def test_one_class_spelt_two_ways(tmp_path):
    accents = table(tmp_path, "a,kind\n1,caf\u00e9\n2,cafe\u0301\n")
    assert accents.fields["label"].labels == ("caf\u00e9",)
    for other in ("Dog", "dog."):
        with pytest.raises(SpecError, match="Spell each class one way"):
            table(tmp_path, f"{CLEAN}5,6,{other}\n", fields={"y": "label"})


def test_the_decimal_mark_can_be_stated(tmp_path):
    for mark, value in ((".", 1.234), (",", 1234)):
        assert everything(table(tmp_path, "a;b\n1.234;2\n", decimal=mark), "a") == value


def test_gaps_matter_only_in_columns_that_are_used(tmp_path):
    text = "a,b,c\n1,NA,3\n4,5,6\n"
    assert everything(table(tmp_path, text, fields={"u": ["C", "a"]}), "u").tolist() == [
        [3, 1],
        [6, 4],
    ]
    dropped = table(tmp_path, text, missing="drop")
    assert everything(dropped, "inputs").tolist() == [[4, 5, 6]]
    assert "Dropped 1 of 2" in dropped.notes[0]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    rows = [["a", "b", "kind"], [1.5, -2, "cat"], [], [0.25, 1200, "dog"], ["3", 4, "cat"]]
    for row in [["My pets"], [], *rows]:
        book.active.append([None, *row])
    book.create_sheet("other", 0).append(["Read me"])
    book.save(tmp_path / "t.xlsx")
    assert_clean(opened({}, tmp_path / "t.xlsx"))
    book["other"].append([1, 2])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(SpecError, match="sheet: NAME"):
        opened({}, tmp_path / "t.xlsx")
    assert_clean(opened({"sheet": "Sheet"}, tmp_path / "t.xlsx"))


def test_data_frame():
    frame = pd.DataFrame(NUMBERS, columns=["a", "b"])
    assert_clean(opened({}, frame.assign(kind=pd.Categorical(["cat", "dog", "cat"]))))


def test_train_and_test_tables(tmp_path):
    for name in ("pets_train.csv", "pets_test.csv"):
        (tmp_path / name).write_text(CLEAN)
    assert opened({}, tmp_path).parts == {"": 6, "train": 3, "test": 3}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 2), min_size=1, max_size=5),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
)
def test_numbers_survive_exactly(tmp_path_factory, rows, marks):
    text = pd.DataFrame([*rows, (0.5, 0.5)], columns=["p", "q"]).to_csv(
        sep=marks[0], decimal=marks[1]
    )
    assert_array_equal(everything(table(tmp_path_factory.mktemp("t"), text), "inputs")[:-1], rows)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('12a.,;\t "#\n\n-', max_size=30))
def test_any_text_gives_finite_numbers_or_a_message(tmp_path_factory, text):
    try:
        dataset = table(tmp_path_factory.getbasetemp(), text, fields={"u": "inputs"})
    except SpecError as error:
        assert "t.csv" in error.cause
    else:
        assert np.isfinite(everything(dataset, "u")).all()


@pytest.mark.parametrize(("separator", "mark", "gap"), [(",", ".", ""), (";", ",", " ")])
def test_a_long_table_of_measurements_that_never_repeat(tmp_path, separator, mark, gap):
    values = np.random.default_rng(0).normal(size=(1500, 2))
    rows = (
        separator.join(f"{it!r}{gap}".replace(".", mark) for it in row) for row in values.tolist()
    )
    dataset = table(tmp_path, "\n".join([f"a{separator}b", *rows]))
    assert_array_equal(everything(dataset, "inputs"), values)
