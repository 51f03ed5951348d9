import os

import pytest

from povcard import InputError
from povcard.core.files import check_writable, read_text, replacing, write_texts


def test_the_old_file_stays_until_the_new_is_whole(tmp_path):
    path = tmp_path / "new" / "list.csv"
    write_texts({path: "old"})
    path.chmod(0o600)
    with replacing(path) as staged:
        staged.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(path.parent.iterdir()) == [path]


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="No space"), replacing(tmp_path / "a") as staged:
        staged.write_text("half")
        raise OSError(28, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_files_that_belong_together_appear_together(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        write_texts({tmp_path / "a": "a", tmp_path / "b": "b"})
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced(tmp_path, link):
    (tmp_path / "in").write_text("data")
    link(tmp_path / "in", tmp_path / "out")
    with pytest.raises(InputError, match="would replace the input"):
        write_texts({tmp_path / "out": "x"}, [tmp_path / "in"])
    assert (tmp_path / "in").read_text() == "data"


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "a").write_text("x")
    with pytest.raises(InputError, match="is a file"):
        check_writable(tmp_path / "a" / "b" / "c")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ['a = "é"\n', 'label = "¿Cuántos niños? São João, 5 €"\n', "a\n"])
def test_text_as_windows_saves_it(tmp_path, encoding, text):
    (tmp_path / "a").write_text(text, encoding, newline="\r\n")
    assert read_text(tmp_path / "a", 1000) == text


@pytest.mark.parametrize("text, message", [("", "empty"), (" \n", "empty"), ("x" * 11, "limit")])
def test_text_that_is_refused(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "a", 10)
