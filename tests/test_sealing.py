import pytest
from pydantic import SecretStr

from opengrade_app.access import sealing
from opengrade_app.errors import Conflict
from opengrade_app.settings import settings

SECRET = SecretStr("https://hooks.test/T000/café")


@pytest.fixture(autouse=True)
def data_dir(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENGRADE_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("OPENGRADE_SECRET_KEY", raising=False)
    settings.cache_clear()
    yield
    settings.cache_clear()


def test_a_secret_is_sealed_with_a_private_key_file():
    sealed = sealing.seal(SECRET)
    assert b"hooks" not in sealed
    assert sealing.unseal(sealed) == SECRET
    assert "hooks" not in repr(sealing.unseal(sealed))
    assert sealing.key_file().stat().st_mode & 0o777 == 0o600


def test_the_key_files_content_works_as_the_variable(monkeypatch):
    sealed = sealing.seal(SECRET)
    monkeypatch.setenv("OPENGRADE_SECRET_KEY", sealing.key_file().read_text())
    sealing.key_file().unlink()
    settings.cache_clear()
    assert sealing.unseal(sealed) == SECRET


def test_another_key_cannot_unseal_and_says_what_to_do(monkeypatch):
    sealed = sealing.seal(SECRET)
    monkeypatch.setenv("OPENGRADE_SECRET_KEY", "another")
    settings.cache_clear()
    with pytest.raises(Conflict, match="OPENGRADE_SECRET_KEY"):
        sealing.unseal(sealed)
