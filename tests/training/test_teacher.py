"""Any model can teach any architecture."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import SMALL_BACKBONE, quick_recipe
from leaves import CLASSES, draw_collection, draw_leaf

import riceleaf
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.model import open_model
from riceleaf.training.device import best_device
from riceleaf.training.job import Job, fit
from riceleaf.training.networks.architectures import build_network
from riceleaf.training.teacher import Teacher


def answers(model, labels=CLASSES, size=128):
    student = build_network(quick_recipe(arch="lesion-lite"), labels, weights=False)
    pixels = np.stack([draw_leaf(label, 300).resize((size, size)) for label in labels])
    return Teacher(open_model(model), student).answer(torch.tensor(pixels, device=best_device()))


def test_a_file_alone_answers_as_its_run_does(run_folder, tmp_path):
    labels = ["healthy", "blast"]
    by_run = answers(run_folder, labels)
    by_file = answers(shutil.copy(run_folder / "model.onnx", tmp_path), labels)
    assert by_run.classes.argmax(dim=1).tolist() == [0, 1]
    assert torch.allclose(by_file.classes, by_run.classes, atol=0.03)
    healthy, sick = by_file.heat.amax(dim=(1, 2))
    assert healthy < 0.2 < 0.8 < sick


def test_the_views_need_not_have_the_teachers_size(run_folder):
    assert answers(run_folder, size=200).classes.argmax(dim=1).tolist() == [0, 1, 2]


def test_an_adapted_model_does_not_answer_with_weights_that_lie_beside_it(run_folder, tmp_path):
    labels = ["brown_spot", "healthy"]
    local = draw_collection(tmp_path / "local", labels, 6, 200)
    riceleaf.adapt(local, tmp_path / "adapted", run_folder, drop_others=True)
    shutil.copy(run_folder / "weights.safetensors", tmp_path / "adapted")
    assert answers(tmp_path / "adapted", labels).classes.argmax(dim=1).tolist() == [0, 1]


@pytest.mark.parametrize("fine_tune", [False, True])
def test_its_share_decides_between_the_teacher_and_wrong_labels(
    fine_tune, run_folder, collection, tmp_path
):
    split = split_dataset(read_dataset(collection), (50, 20, 30))
    wrong = [replace(s, label=CLASSES[CLASSES.index(s.label) - 1]) for s in split.train]
    settings = {"arch": SMALL_BACKBONE, "size": 128, "epochs": 3, "keep": "last", "augment": {}}

    def accuracy(share):
        recipe = quick_recipe(**settings, fine_tune=fine_tune, teacher_share=share)
        job = Job(recipe, teacher=open_model(run_folder))
        return fit(job, replace(split, train=wrong), tmp_path).history[-1].val_accuracy

    assert accuracy(0.1) < 0.2 and accuracy(0.9) > 0.8
