"""Pretrained weights, from a mock of the hub."""

import dataclasses
import hashlib
import re

import pytest

from tabtrain.downloads.parts import PARTS, Part
from tabtrain.errors import TabtrainError
from tests.browser.support import SUB_PATH, Host

COMMIT = "0123456789" * 4
PATH = f"maker/net/resolve/{COMMIT}/model.safetensors"
WEIGHTS = Part(
    f"pkg:huggingface/maker/net@{COMMIT}#model.safetensors", hashlib.sha256(b"42").hexdigest()
)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (file := tmp_path / "hub" / PATH).parent.mkdir(parents=True)
    file.write_bytes(b"42")
    host = Host(tmp_path / "hub")
    monkeypatch.setenv("HF_ENDPOINT", host.url)
    monkeypatch.setenv("TABTRAIN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TABTRAIN_FILES_FROM", raising=False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    yield host
    host.stop()


def test_all_weights_are_pinned_to_a_commit_and_credited():
    weights = [part for part in PARTS.values() if part.package.type == "huggingface"]
    assert weights
    for part in weights:
        assert re.fullmatch("[0-9a-f]{40}", part.package.version)
        assert "License" in part.credit
        assert part.package.version in part.credit


def test_weights_come_from_the_endpoint_at_their_commit_but_credit_their_source(hub):
    assert WEIGHTS.path().read_bytes() == b"42"
    assert hub.requests == [SUB_PATH + PATH]
    assert WEIGHTS.licence().endswith(f"https://huggingface.co/{PATH}")


def test_a_dropped_connection_is_tried_again(hub):
    hub.drops = lambda path: len(hub.requests) < 3
    assert (WEIGHTS.path().read_bytes(), len(hub.requests)) == (b"42", 3)


def test_the_third_failure_is_the_last_and_names_the_way_round(hub):
    hub.drops = lambda path: True
    with pytest.raises(TabtrainError, match=r"Could not download net.*set TABTRAIN_FILES_FROM"):
        WEIGHTS.path()
    assert len(hub.requests) == 3


def test_other_weights_are_never_kept(hub, tmp_path):
    with pytest.raises(TabtrainError, match="does not have its pinned hash"):
        dataclasses.replace(WEIGHTS, sha256="0" * 64).path()
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("given", ["", "mine (1).safetensors"])
def test_a_local_file_is_found_by_its_hash_and_needs_no_request(hub, tmp_path, monkeypatch, given):
    (tmp_path / "a.safetensors").write_bytes(b"another network")
    (tmp_path / "mine (1).safetensors").write_bytes(b"42")
    monkeypatch.setenv("TABTRAIN_FILES_FROM", str(tmp_path / given))
    assert (WEIGHTS.path().read_bytes(), hub.requests) == (b"42", [])


def test_a_wrong_local_file_is_not_used(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("TABTRAIN_FILES_FROM", str(file := tmp_path / "model.safetensors"))
    with pytest.raises(TabtrainError, match="does not exist"):
        WEIGHTS.path()
    file.write_bytes(b"4")
    hub.drops = lambda path: True
    with pytest.raises(TabtrainError, match="has no file with its SHA-256"):
        WEIGHTS.path()
    hub.drops = lambda path: False
    assert WEIGHTS.path().read_bytes() == b"42"
