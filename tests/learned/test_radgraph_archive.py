"""Unpacking RadGraph's weights needs neither Python 3.11.4 nor the right to make links."""

import io
import tarfile
from pathlib import Path

import pytest

from medeval_lib.errors import NotComputed
from medeval_lib.learned import radgraph


def archive(path, name, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "elsewhere"
    with tarfile.open(path / "xl.tar.gz", "w:gz") as opened:
        opened.addfile(member, io.BytesIO())
    return path / "xl.tar.gz"


def test_on_a_python_whose_tarfile_has_no_filter(no_data, tmp_path, monkeypatch):
    monkeypatch.delattr(tarfile.TarFile, "extractall")
    folder = radgraph._unpacked(archive(tmp_path, "./vocabulary/labels.txt"))
    assert (folder / "vocabulary/labels.txt").is_file()


@pytest.mark.parametrize(("name", "kind"), [("../outside", tarfile.REGTYPE), ("link", tarfile.SYMTYPE)])
def test_only_plain_files_inside_the_folder_are_unpacked(no_data, tmp_path, name, kind):
    with pytest.raises(NotComputed, match="is a link, or lies outside"):
        radgraph._unpacked(archive(tmp_path, name, kind))
    assert not list((tmp_path / "cache/weights").iterdir())


def test_where_links_are_refused_the_folder_is_copied(write, tmp_path, monkeypatch):
    def refuse(*given, **options):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    radgraph._link_or_copy(write("model/weights.th", "w").parent, tmp_path / "place")
    assert (tmp_path / "place/weights.th").read_text() == "w"
