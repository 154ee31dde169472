import pytest


@pytest.fixture
def project(tmp_path):
    def write(text):
        (tmp_path / "site.toml").write_text(text, encoding="utf-8")
        return tmp_path / "site.toml"

    return write
