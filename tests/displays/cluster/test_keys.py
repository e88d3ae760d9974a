import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from zmq.utils import z85

from displays.cluster.keys import Key, default_key_path, new_key, read_key, write_key
from displays.errors import DisplayError
from tests.support.child import immersive, run

SAMPLE = Path(__file__).parent / "samples" / "version-1.txt"


def test_a_key_of_version_1_still_makes_the_same_pairs():
    key = read_key(SAMPLE)

    assert key.secret == bytes(range(32))
    # From `openssl dgst -sha256 -mac hmac`, of "immersive master" and "immersive node".
    assert z85.decode(key.pair("master")[1]).hex() == (
        "a47b2d5e48874fbfc771aa03c2bb8e325cc5632e43e3b4828f40e9f3ac523576"
    )
    assert z85.decode(key.pair("node")[1]).hex() == (
        "53c5f60db8a1df6e79ac36d841bd8a83202e3dd32d88311ae3ce615816953f27"
    )


def test_a_written_key_is_private_and_never_replaced(tmp_path):
    path = tmp_path / "new" / "cluster.key"
    key = write_key(path)

    with pytest.raises(DisplayError, match="exists already"):
        write_key(path)
    assert read_key(path) == key != new_key()
    assert list(path.parent.iterdir()) == [path]
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert repr(key) == "Key()"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_reads_as_windows_saves_it(tmp_path, encoding):
    key = new_key()
    (tmp_path / "key").write_bytes(f" {key.text().upper()}\r\n\r\n".encode(encoding))

    assert read_key(tmp_path / "key") == key


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not a cluster key"),
        ("immersive-cluster-key-1:" + "5ec4e7" * 10, "damaged"),
        ("immersive-cluster-key-2:5ec4e7", "version 2"),
    ],
)
def test_a_bad_key_is_named_but_not_quoted(tmp_path, text, complaint):
    (tmp_path / "bad.key").write_text(text)

    with pytest.raises(DisplayError, match=f"bad.key.*{complaint}") as caught:
        read_key(tmp_path / "bad.key")
    assert "5ec4e7" not in str(caught.value)


def test_paths_that_cannot_be_used_are_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(DisplayError, match=r"missing\.key.*immersive key"):
        read_key(tmp_path / "missing.key")
    with pytest.raises(DisplayError, match="Cannot write"):
        write_key(tmp_path / "file" / "cluster.key")


@given(st.binary(min_size=32, max_size=32), st.integers(0, 87))
def test_text_holds_the_whole_key_and_no_less_will_do(secret, length):
    text = Key(secret).text()

    assert Key.from_text(text).secret == secret
    with pytest.raises(DisplayError):
        Key.from_text(text[:length])


def test_the_key_lives_among_the_settings_unless_moved(monkeypatch, tmp_path):
    monkeypatch.delenv("IMMERSIVE_CLUSTER_KEY", raising=False)
    assert default_key_path().parts[-2:] == ("immersive", "cluster.key")

    monkeypatch.setenv("IMMERSIVE_CLUSTER_KEY", str(tmp_path / "mine"))
    assert default_key_path() == tmp_path / "mine"


def test_the_command_makes_a_key_once(tmp_path):
    path = tmp_path / "cluster.key"
    made = run(immersive("key"), {"IMMERSIVE_CLUSTER_KEY": path})
    key = read_key(path)
    again = run(immersive("key", "--out", path), check=False)

    assert str(path) in made.stdout and key.secret.hex() not in made.stdout
    assert again.returncode and "exists already" in " ".join(again.stderr.split())
    assert read_key(path) == key
