import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from leaves import draw_collection
from PIL import Image

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.dataset.reader import Dataset, read_dataset
from riceleaf.dataset.samples import Sample
from riceleaf.dataset.splits import fold_dataset, read_parts, split_dataset

RATIOS = (70, 15, 15)


def photo(label, group, given=None, collection="a", **columns):
    return Sample(
        Path(f"{group}.jpg"),
        label,
        given,
        columns,
        collection=collection,
        digest=str(group),
        width=1,
        height=1,
        group=group,
    )


def photos(count, start=0, labels=("blast", "healthy"), **fields):
    return [photo(labels[n % len(labels)], start + n, **fields) for n in range(count)]


def dataset(samples, empty=()):
    return Dataset(samples, "rice", {k: k for k in (*empty, *(s.label for s in samples))}, {})


def groups(samples):
    return {sample.group for sample in samples}


def assert_no_group_crosses(split):
    train, val, test = map(groups, (split.train, split.val, split.test))
    assert not train & val and not train & test and not val & test


extra_copies = st.lists(
    st.builds(
        photo,
        st.sampled_from(["blast", "healthy"]),
        st.integers(0, 70),
        st.sampled_from([None, "train", "val", "test"]),
        st.sampled_from(["a", "b"]),
    ),
    max_size=15,
)


@given(extra_copies, st.integers(0, 99), st.sampled_from([None, "b"]))
def test_no_group_crosses_and_no_photo_is_lost(copies, seed, hold_out):
    samples = photos(40) + photos(20, 40, collection="b") + copies
    split = split_dataset(dataset(samples), RATIOS, seed, hold_out)
    assert_no_group_crosses(split)
    assert len(split.rows()) == len(samples)
    if hold_out:
        assert {sample.collection for sample in split.test} == {"b"}
        assert {sample.collection for sample in split.train + split.val} == {"a"}


@given(extra_copies, st.integers(0, 99))
def test_folds_test_every_photo_once(copies, seed):
    samples = photos(40) + copies
    folds = fold_dataset(dataset(samples), 4, RATIOS, seed)
    for fold in folds:
        assert_no_group_crosses(fold)
    assert Counter(s.group for fold in folds for s in fold.test) == Counter(
        s.group for s in samples
    )


def parts_of(samples, seed=0, **options):
    return {
        s.digest: part
        for s, part in split_dataset(dataset(samples), RATIOS, seed, **options).rows()
    }


def test_ratios_hold_in_each_class_and_collection():
    split = split_dataset(dataset(photos(4000) + photos(4000, 4000, collection="b")), (50, 30, 20))
    for part, expected in ((split.train, 1000), (split.val, 600), (split.test, 400)):
        counts = Counter((s.label, s.collection) for s in part)
        assert list(counts.values()) == pytest.approx([expected] * 4, abs=70)


@given(st.integers(0, 99), st.integers(1, 200))
def test_no_photo_moves_as_the_data_grows(seed, more):
    new = photos(more, 400) + photos(3, 900, ["tungro"], collection="b")
    assert parts_of(photos(400), seed).items() <= parts_of(photos(400) + new, seed).items()


def test_relabelling_or_adding_smaller_copies_moves_nothing():
    originals = [replace(sample, width=9) for sample in photos(200)]
    copies = [replace(sample, digest=f"small {sample.group}", width=5) for sample in originals]
    assert parts_of(originals).items() <= parts_of(originals + copies).items()
    relabelled = [replace(sample, label="blast") for sample in originals[:20]]
    assert parts_of(originals) == parts_of(relabelled + originals[20:])


@given(st.integers(0, 999), st.integers(3, 15), st.integers(1, 15))
def test_a_small_class_is_in_every_part_and_at_most_its_stand_ins_move(seed, size, more):
    before, after = (parts_of(photos(2 * n), seed) for n in (size, size + more))
    assert {part for digest, part in before.items() if int(digest) % 2} == {"train", "val", "test"}
    moved = Counter(int(digest) % 2 for digest in before if before[digest] != after[digest])
    assert max(moved.values(), default=0) <= 2


@given(st.integers(0, 999), st.integers(3, 15), st.integers(1, 15))
def test_with_the_earlier_split_nothing_moves_even_in_small_classes(seed, size, more):
    before = parts_of(photos(2 * size), seed)
    assert before.items() <= parts_of(photos(2 * (size + more)), seed + 1, earlier=before).items()


def test_a_split_is_read_again_after_it_moves_with_its_photos(tmp_path):
    split = split_dataset(read_dataset(draw_collection(tmp_path / "a/photos", count=3)), RATIOS)
    (run := tmp_path / "a/run").mkdir()
    split.write(run / "split.csv", run)
    assert str(tmp_path) not in (run / "split.csv").read_text()
    moved = (tmp_path / "a").rename(tmp_path / "b") / "run/split.csv"
    parts = {sample.digest: part for sample, part in split.rows()}
    assert {s.digest: s.given for s in read_dataset(moved).samples} == read_parts(moved) == parts


def test_the_seed_decides_the_split():
    first, again, other = (split_dataset(dataset(photos(60)), RATIOS, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_given_split_is_kept_without_the_copies_that_cross_it(capfd):
    train, val, test = (
        photos(10, given="train"),
        photos(4, 10, given="val"),
        photos(4, 20, given="test"),
    )
    leaks = [photo("blast", 0, "test"), photo("blast", 2, "val"), photo("blast", 10, "test")]
    split = split_dataset(dataset(train + val + test + leaks), RATIOS)
    assert (split.train, split.val, split.test, split.excluded) == (train, val, test, leaks)
    assert "3 photos are kept out" in capfd.readouterr().err


def test_a_given_split_without_validation_takes_it_from_training():
    test = photos(4, 20, labels=("blast", "tungro"), given="test")
    split = split_dataset(dataset(photos(20, given="train") + test), RATIOS)
    assert (groups(split.train + split.val), split.test) == (set(range(20)), test)
    assert {sample.label for sample in split.val} == {"blast", "healthy"}
    assert {sample.label for sample in split.scored} == {"blast"}


@pytest.mark.parametrize("wanted", ["site=North", "Site=north", "North"])
def test_a_columns_value_can_be_held_out(wanted):
    split = split_dataset(
        dataset(photos(20, site="South") + photos(6, 20, site="North")), RATIOS, 0, wanted
    )
    assert groups(split.test) == set(range(20, 26))


def test_holding_out_nothing_names_what_there_is():
    with pytest.raises(UsageError, match="such as South"):
        split_dataset(dataset(photos(20, site="South")), RATIOS, 0, "site=West")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            dataset(photos(20), empty=["tungro"]),
            "'tungro' has 0 distinct photos; it needs at least 3",
        ),
        (dataset(photos(20) + photos(2, 20, ["tungro"])), "'tungro' has 2 distinct"),
        (dataset(photos(20) + [photo("tungro", 99)] * 9), "'tungro' has 1 distinct"),
        (dataset(photos(20, labels=["blast"])), "only the class 'blast'.*at least two"),
    ],
)
def test_too_little_data_names_the_class(data, message):
    with pytest.raises(RiceleafError, match=message):
        split_dataset(data, RATIOS)


def test_real_copies_stay_together_whatever_the_files_are_called(tmp_path):
    folder = draw_collection(tmp_path / "a", count=4)
    for path in list(folder.glob("*/*.jpg")):
        image = Image.open(path)
        shutil.copy(path, path.with_stem(f"{path.stem}-same"))
        image.resize((160, 160)).save(path.with_stem(f"{path.stem}-small"))
        image.transpose(Image.Transpose.TRANSPOSE).save(path.with_stem(f"{path.stem}-turned"))

    def parts():
        return {(s.digest, part) for s, part in split_dataset(read_dataset(folder), RATIOS).rows()}

    rows = split_dataset(read_dataset(folder), RATIOS).rows()
    assert len({(s.label, s.path.stem[:3], part) for s, part in rows}) == 12
    for number, path in enumerate(sorted(folder.glob("*/*.jpg"), reverse=True)):
        path.rename(path.with_stem(f"x{number:02}"))
    assert parts() == {(s.digest, part) for s, part in rows}
