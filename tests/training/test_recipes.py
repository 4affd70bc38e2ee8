import pytest

from riceleaf.core.errors import UsageError
from riceleaf.model import open_model
from riceleaf.training.recipe import Augment, load_recipe


@pytest.mark.parametrize(("name", "recipe"), [("default", "bundled"), ("lite", "lite")])
def test_each_bundled_file_has_the_settings_of_its_recipe(name, recipe):
    assert load_recipe(**open_model(name).info.card.recipe) == load_recipe(recipe)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "epoch: Extra inputs"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "fine_tune"', "is no file, nor one of .*fine-tune"),
        ("extends = 3", "is no file"),
        ('teacher_sees = "all"', "teacher_sees"),
        ("dropout = 2", "dropout"),
        ("epochs = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_names_the_setting(text, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        load_recipe(tmp_path / "mine.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_takes_the_rest_from_the_default(encoding, tmp_path):
    (tmp_path / "mine.toml").write_text("# mine\r\nepochs = 3\r\n", encoding=encoding, newline="")
    assert load_recipe(tmp_path / "mine.toml") == load_recipe(epochs=3)


def test_a_recipe_extends_a_file_beside_it_which_extends_a_built_in_one(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "lite"\nepochs = 3\nseed = 1')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\nepochs = 4\n[augment]\nflip = true')
    expected = load_recipe("lite", epochs=4, seed=1, augment=Augment(flip=True))
    assert load_recipe(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(("sees", "share"), [("photos", 0.5), ("views", 0.8)])
def test_a_recipe_written_for_an_earlier_release_still_works(sees, share, tmp_path, capsys):
    (tmp_path / "mine.toml").write_text(f'crop_size = 70\nteacher_sees = "{sees}"')
    assert load_recipe(tmp_path / "mine.toml") == load_recipe(teacher_share=share)
    assert "`crop_size` has no effect" in capsys.readouterr().err
