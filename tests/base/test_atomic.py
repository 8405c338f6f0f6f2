import pytest

from glassfirm.base.atomic import new_folder, replace_file, replacing_file


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "new" / "file"
    replace_file(path, b"old")
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(KeyboardInterrupt), replacing_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (path.read_bytes(), names(path.parent)) == (b"old", ["file"])
    replace_file(path, b"new", mode=0o755)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o755)


def test_a_folder_appears_whole_and_the_first_one_stays(tmp_path):
    target = tmp_path / "new" / "folder"
    with pytest.raises(KeyboardInterrupt), new_folder(target) as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    with new_folder(target) as slow:
        (slow / "slow").touch()
        with new_folder(target) as quick:
            (quick / "quick").touch()
            assert not target.exists()
    with pytest.raises(FileExistsError), new_folder(target, exist_ok=False) as late:
        (late / "late").touch()
    assert (names(target.parent), names(target)) == (["folder"], ["quick"])


def test_a_folder_that_cannot_be_published_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError), new_folder(tmp_path / "file"):
        pass
