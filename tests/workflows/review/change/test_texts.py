"""Encodings, notebooks and Git LFS."""

import base64
import hashlib
import json
import random

import pytest

from tests.pair import build, pair, work

WORDS = "Счёт оплачен полностью, спасибо за покупку"


@pytest.mark.parametrize(("encoding", "is_named"), [("cp1251", True), ("utf-16", False), ("utf-16-le", False)])
def test_source_in_another_encoding_is_read_and_a_guess_is_named(repo, encoding, is_named):
    repo.write({"m.py": f'label = "{WORDS}"\n'.encode(encoding)})
    review = repo.prepared()
    assert WORDS in review.sent
    assert review.finding("m.py", WORDS).status == "verified"
    assert ("m.py" in review.notices) == is_named


def test_a_change_of_encoding_alone_is_described(repo):
    repo.write({"app.py": "x = 1\n".encode("utf-16")})
    assert "encoding utf_8 to utf_16" in repo.prepared().sent


def notebook(seed, code, size=3000):
    picture = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    data = {"image/png": picture, "image/svg+xml": ["<svg>\n", picture[:900]], "text/plain": ["<Figure>"]}
    cells = [
        {"cell_type": "markdown", "source": [f"![plot](data:image/png;base64,{picture[:900]})"]},
        {"cell_type": "code", "outputs": [{"data": data}], "source": ['kind = {"image/png": "KEPT"}\n', code]},
    ]
    return json.dumps({"cells": cells}, indent=1)


@pytest.mark.parametrize("size", [30_000, 4_000_000])
def test_a_notebook_is_read_without_its_pictures(repo, size):
    repo.commit({"study.ipynb": notebook(1, "rate = a / b")})
    new = notebook(2, "rate = b / a", size)
    repo.write({"study.ipynb": new})
    review = repo.prepared()
    assert len(review.request.assignments[0].code) < 2000
    assert "KEPT" in review.sent
    assert "study.ipynb" in review.notices
    assert review.finding("study.ipynb", "rate = b / a").line_start == new.partition("rate =")[0].count("\n") + 1
    assert len(review.folder()["study.ipynb"]) < 2000


def test_a_notebook_in_which_only_pictures_changed_is_named(repo):
    repo.commit({"study.ipynb": notebook(1, "rate")})
    repo.write({"study.ipynb": notebook(2, "rate")})
    assert repo.prepared().skipped == {"study.ipynb": "only its pictures changed"}


def in_lfs(repo, content, downloaded=True):
    digest = hashlib.sha256(content).hexdigest()
    if downloaded:
        repo.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": content})
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"


def test_text_in_lfs_is_read(repo):
    repo.commit({"data.sql": in_lfs(repo, b"same\nMARK_OLD\n")})
    repo.commit({"data.sql": in_lfs(repo, b"same\nMARK_NEW\n"), ".env": in_lfs(repo, b"MARK_HIDDEN\n")})
    review = repo.prepared(commit="HEAD")
    assert " 1| same\n-2| MARK_OLD\n+2| MARK_NEW" in review.sent
    assert review.finding("data.sql", "MARK_OLD", "old").status == "verified"
    assert review.folder()["data.sql"] == b"same\nMARK_NEW\n"
    assert "MARK_HIDDEN" not in review.sent


@pytest.mark.parametrize(
    ("content", "downloaded", "reason"), [(b"text\n", False, "not downloaded"), (bytes(900), True, "binary")]
)
def test_what_lfs_holds_is_named_if_it_cannot_be_read(repo, content, downloaded, reason):
    repo.write({"data": in_lfs(repo, content, downloaded)})
    assert reason in repo.prepared().skipped["data"]


def test_uncommitted_text_under_the_real_lfs_filter_is_read(repo, need):
    need("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.sql")
    repo.commit({"data.sql": "MARK_OLD\n"})
    repo.write({"data.sql": "MARK_NEWER\n"})
    assert "-1| MARK_OLD\n+1| MARK_NEWER" in repo.prepared().sent


def test_a_build_has_its_edit_to_text_in_lfs_reviewed(world, committed, need):
    (world.bin / "git-lfs").symlink_to(need("git-lfs"))
    world.git("lfs", "install", "--local")
    world.git("lfs", "track", "*.sql")
    world.commit({"data.sql": "MARK_OLD\n"})
    world.script(pair([work({"data.sql": "MARK_NEWER\n"})]))
    build(world, "--scope", "data.sql")
    assert "-1| MARK_OLD\n+1| MARK_NEWER" in world.sent
