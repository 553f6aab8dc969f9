import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from netsim.data.readers.delimited import _Table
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
        CLEAN.replace(",", "\t").encode("utf-16"),
        "# weighed on Monday, at noon, twice\n" + CLEAN,
        "# Pets\n# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "# a b kind\n" + CLEAN.split("\n", 1)[1],
        CLEAN.replace("a,b,kind", "4000,9000,sort"),
        '"a" "b" "kind"\n"7" 1.5 -2 "cat"\n"2" 0.25 1200 "dog"\n"3" 3 4 "cat"\n',
        "a\tb\tkind\n1\t1.5\t-2\tcat\n2\t0.25\t1200\tdog\n3\t3\t4\tcat\n",
        "a,b,kind,id\n1.5,-2,cat,1\n0.25,1200,dog,2\n3,4,cat,3\n",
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
        (b"a,b\n1,\0\n", "not text"),
        ("a\tkind\n1.200\tx\n950\tx\n", "decimal or thousands"),
        ("a\n1.200\n950\n", "decimal or thousands"),
        ("a\n1\n2\n\n4\n", "missing .* line 4"),
        ("1,2O,3\n4,5,6\n7,8,9\n", "line 1 .* '2O'"),
        ("400,410\n0.1,0.2\n0.3,0.1\n0.2,0.2\n", "header: true"),
        ("3,4,sort\n1,2,x\n5,6,x\n", "header: true"),
        ("0,1,2\n1,1,0\n2,0,1\n", "header: true"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_names_survive_the_encodings_of_spreadsheets(tmp_path, encoding):
    dataset = table(tmp_path, "größe,µV,class\r\n1,2,café\r\n3,4,€\r\n".encode(encoding))
    assert dataset.fields["inputs"].columns == ("größe", "µV")
    assert dataset.fields["label"].labels == ("café", "€")


@pytest.mark.parametrize("separator", [",", " ", "\t", ";"])
@pytest.mark.parametrize("mark", ["# ", "#", ""])
def test_numpys_header_names_the_label(tmp_path, separator, mark):
    header = separator.join(["label", "a", "b"])
    rows = [[0, 1, 2], [1, 3, 4]]
    np.savetxt(tmp_path / "t.txt", rows, delimiter=separator, header=header, comments=mark)
    dataset = opened({}, tmp_path / "t.txt")
    assert everything(dataset, "inputs").tolist() == [[1, 2], [3, 4]]
    assert everything(dataset, "label").ravel().tolist() == [0, 1]


def test_the_header_can_be_stated(tmp_path):
    for header, count in ((True, 2), (False, 3)):
        assert table(tmp_path, "0,1,2\n1,1,0\n2,0,1\n", header=header).parts[""] == count


@pytest.mark.parametrize("header", ["a,b,class\n", ""])
def test_signs_are_classes(tmp_path, header):
    dataset = table(tmp_path, header + "1,2,+\n3,4,-\n5,6,-\n2,1,+\n")
    assert everything(dataset, "label").ravel().tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "name", ["patient_id", "PassengerId", "subjectID", "Sample code number", "No.", "subject"]
)
def test_identifiers_are_not_inputs(tmp_path, name):
    text = f"{name},a,b,class\n101,1,2,x\n107,3,4,y\n"
    assert table(tmp_path, text).fields["inputs"].columns == ("a", "b")
    assert table(tmp_path, text, inputs=[name, "a"]).fields["inputs"].columns == (name, "a")


@pytest.mark.parametrize("name", ["acid", "refractive_index", "atomic number", "student"])
def test_measurements_with_similar_names_are_inputs(tmp_path, name):
    dataset = table(tmp_path, f"{name},a,class\n0,1,x\n1,3,y\n")
    assert dataset.fields["inputs"].columns == (name, "a")


def test_an_unnamed_count_that_gives_the_class_away_is_refused():
    frame = pd.DataFrame({"Nummer": range(40), "a": 0.5, "class": np.repeat([0, 1], 20)})
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        with pytest.raises(SpecError, match=r"'Nummer' .* number the samples"):
            opened({}, rows)
    assert opened({"inputs": ["Nummer", "a"]}, frame).fields["inputs"].width == 2


@pytest.mark.parametrize("repeats", [1, 100])
def test_classes_that_are_equal_as_numbers_stay_apart(tmp_path, repeats):
    rows = "5,1.1\n6,1.10\n7,1.2\n8,1.1\n" * repeats
    spec = {"fields": {"y": {"from": "label", "classes": True}}}
    for dataset, field in (
        (table(tmp_path, "a,class\n" + rows), "label"),
        (trained := table(tmp_path, "a,section\n" + rows, **spec), "y"),
    ):
        assert dataset.fields[field].labels == ("1.1", "1.2", "1.10")
        assert everything(dataset, field).ravel().tolist() == [0, 2, 1, 0] * repeats
    assert everything(trained, "section")[1] == 1.1
    (tmp_path / "new.csv").write_text("a,section\n5,1.10\n")
    assert everything(opened(spec, tmp_path / "new.csv", trained.draw(0).preparation()), "y") == 2


def test_a_whole_number_is_one_class_however_it_is_written(tmp_path):
    dataset = table(tmp_path, "a,class\n5,1\n6,1.0\n7,-1\n", fields={"label": {"classes": True}})
    assert dataset.fields["label"].labels == ("-1", "1")


def test_a_column_that_one_part_lacks_is_refused(tmp_path):
    (tmp_path / "train.csv").write_text("a,b,label\n1,2,0\n3,4,1\n")
    for text, cause in (("a,label\n1,0\n", "not every table"), ("a,b\n1,2\n", "'label'")):
        (tmp_path / "test.csv").write_text(text)
        with pytest.raises(SpecError, match=cause):
            opened({"fields": {"u": "inputs", "y": "label"}}, tmp_path)


def test_a_workbook_follows_the_stated_decimal_mark(tmp_path):
    pd.DataFrame({"a": [1.234, "1,234"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert_array_equal(everything(opened({"decimal": ","}, tmp_path / "t.xlsx"), "a"), 1.234)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.sampled_from([",.", ";,", "\t.", " ."]),
    st.sampled_from(["", "Title\n\n", "# note\n"]),
    st.lists(st.sampled_from(["", "NA", "-0", "1e-3", "1.200", "1,200", "x", "true", "1_2"])),
    st.sampled_from(["", "\n", "\n\n", "\n \n"]),
)
def test_a_long_table_reads_as_its_text_does(tmp_path_factory, marks, title, odd_row, end):
    separator, mark = marks
    rows = [["a", "b", "kind"], *[[f"{k}{mark}25", str(k % 7), "xy"[k % 2]] for k in range(210)]]
    rows.insert(206, odd_row[:4])
    text = title + "\n".join(map(separator.join, rows)) + end

    def outcome():
        try:
            dataset = table(tmp_path_factory.getbasetemp(), text, missing="drop")
        except SpecError as error:
            return error.cause
        return dataset.fingerprint(), dataset.notes

    quick = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_Table, "mixed_columns", lambda *_: None)
        assert quick == outcome()


def test_a_remark_on_every_line_is_not_taken_for_the_label(tmp_path):
    with pytest.raises(SpecError, match="any of 'kind', 'ok'"):
        table(tmp_path, CLEAN.replace("\n", ",ok\n"), fields={"y": "label"})


@pytest.mark.parametrize("fields", [{}, {"y": "label + 0", "label": {"one_hot": True}}])
def test_a_label_of_numbers_alone_is_numbered_by_the_earlier_classes(tmp_path, fields):
    trained = table(tmp_path, "a,class\n5,10\n6,20\n" + "7,other\n" * 9, fields=fields)
    (tmp_path / "new.csv").write_text("a,class\n5,20\n6,10\n")
    later = opened({"fields": fields}, tmp_path / "new.csv", trained.draw(0).preparation())
    assert everything(later, "y" if fields else "label").ravel().tolist() == [1, 0]


def test_a_label_that_was_a_number_in_training_stays_one(tmp_path):
    fields = {"y": "label + 0", "label": {"one_hot": True}}
    trained = table(tmp_path, "a,class\n5,10\n6,20\n", fields=fields)
    (tmp_path / "new.csv").write_text("a,class\n5,20\n")
    later = opened({"fields": fields}, tmp_path / "new.csv", trained.draw(0).preparation())
    assert (everything(later, "y").item(), everything(later, "label_index").item()) == (20, 1)


@pytest.mark.parametrize("form", ["{};pet", '"{}; pet"', "{}\tpet"])
def test_another_separator_within_a_cell_is_text(tmp_path, form):
    text = CLEAN.replace("cat", form.format("cat")).replace("dog", form.format("dog"))
    dataset = table(tmp_path, text)
    assert_array_equal(everything(dataset, "inputs"), NUMBERS)
    assert everything(dataset, "label").ravel().tolist() == [0, 1, 0]


@pytest.mark.parametrize("number", ["1.250", "1.25"])
@pytest.mark.parametrize("repeats", [1, 100])
def test_a_column_of_words_says_nothing_of_the_decimal_mark(tmp_path, number, repeats):
    rows = "".join(f"{sites},{number}\n" for sites in ('"1,2"', "Fz", "Cz"))
    assert_array_equal(everything(table(tmp_path, "sites,a\n" + rows * repeats), "a"), 1.25)


def test_a_workbooks_stored_decimals_never_become_thousands(tmp_path):
    frame = pd.DataFrame({"a": [1.234, 2.345], "b": ["2,5", "3,5"]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(SpecError, match="both decimal points and decimal commas"):
        opened({}, tmp_path / "t.xlsx")
    assert_array_equal(everything(opened({"decimal": ","}, tmp_path / "t.xlsx"), "a").T, [frame.a])


def test_a_line_may_be_longer_than_the_csv_modules_longest_cell(tmp_path):
    line = "\t".join(["0.123456789012345678901234567890123456789"] * 3500)
    assert table(tmp_path, f"{line}\n{line}\n").fields["inputs"].shape == (3500,)
