import pytest

from riceleaf.core.extras import install_hint


@pytest.mark.parametrize(
    ("file", "command"),
    [("pyvenv.cfg", "pip"), ("uv-receipt.toml", "uv tool"), ("pipx_metadata.json", "pipx")],
)
def test_an_extra_is_added_with_the_tool_that_installed(file, command, tmp_path, monkeypatch):
    (tmp_path / file).touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    assert f": {command} install " in install_hint("train")
