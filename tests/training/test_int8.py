import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from conftest import quick_recipe
from leaves import draw_leaf

import riceleaf
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import Split
from riceleaf.evaluation.assessment import Cost
from riceleaf.evaluation.metrics import Int8Trial, Variant
from riceleaf.model import INPUT, Model
from riceleaf.training.networks.architectures import build_network
from riceleaf.training.packaging import quantisation
from riceleaf.training.packaging.graph import Deployed, to_onnx
from riceleaf.training.packaging.storage import shrink

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def quantised(collection, tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8")
    recipe = quick_recipe(epochs=12, patience=0, storage="float32", augment={"flip": True})
    return folder, riceleaf.train(collection, folder, recipe=recipe, int8=True)


def test_the_int8_file_is_the_one_kept_scored_and_reported(quantised):
    folder, metrics = quantised
    trial = metrics.training.int8
    assert trial.kept and trial.after.accuracy > 0.8
    assert metrics.cost.megabytes < trial.before.cost.megabytes / 3
    assert metrics.model == Model(folder / "model.onnx").info.name
    assert "QuantizeLinear" in {
        node.op_type for node in onnx.load(folder / "model.onnx").graph.node
    }
    assert "int8 was kept" in (folder / "report.html").read_text("utf-8")


def test_a_photos_answer_does_not_depend_on_its_batch(quantised):
    session = onnxruntime.InferenceSession(quantised[0] / "model.onnx")
    leaf = np.asarray(draw_leaf(size=(48, 48)))
    [alone] = session.run(["probabilities"], {INPUT: leaf[None]})
    [among] = session.run(["probabilities"], {INPUT: np.stack([leaf, 255 - leaf, 0 * leaf])})
    assert np.allclose(alone[0], among[0], atol=1e-5)


def test_a_file_that_int8_ruins_is_left_as_it_was(model_path, collection, tmp_path):
    proto = onnx.load(model_path)
    for tensor in proto.graph.initializer:
        if "conv_stem" in tensor.name:
            tensor.raw_data = bytes(len(tensor.raw_data))
    (tmp_path / "model.onnx").write_bytes(content := model_path.read_bytes())
    some = read_dataset(collection).samples[:12]
    split = Split(some[:6], some[6:7], some[7:], [])
    model, trial = quantisation.try_int8(Model(tmp_path / "model.onnx"), proto, split)
    assert (trial.kept, trial.compared, trial.agreement < 0.9) == (False, 12, True)
    assert model.path.read_bytes() == content


def test_a_matrix_that_the_heat_map_reads_too_is_quantised_for_both(collection):
    torch.manual_seed(0)
    network = build_network(quick_recipe(arch="custom-cnn", size=80), ["a", "b", "c"])
    torch.nn.init.normal_(network.neck[2].bias, std=0.01)
    exact = to_onnx(Deployed(network, np.eye(2, 128, dtype="f")), 80)
    small = quantisation.quantise(exact, read_dataset(collection).samples[:8], 80)
    leaf = {INPUT: np.asarray(draw_leaf(size=(80, 80)))[None]}
    sessions = (onnxruntime.InferenceSession(p.SerializeToString()) for p in (exact, small))
    before, after = (session.run(["probabilities", "heatmap"], leaf) for session in sessions)
    assert np.allclose(before[0], after[0], atol=0.01)
    assert np.abs(before[1] - after[1]).mean() < 0.15


def test_a_fourth_channel_changes_no_output(model_path):
    proto, leaf = onnx.load(model_path), np.asarray(draw_leaf(size=(128, 128)))[None]
    widened = quantisation._with_four_channels(proto)
    assert len(widened.graph.node) == len(proto.graph.node) + 1
    sessions = (onnxruntime.InferenceSession(p.SerializeToString()) for p in (proto, widened))
    before, after = (session.run(["features"], {INPUT: leaf})[0] for session in sessions)
    assert np.allclose(before, after, atol=1e-3)


def test_storing_never_makes_a_tensor_larger():
    depthwise = np.random.default_rng(0).normal(size=(96, 1, 5, 5)).astype(np.float32)
    graph = onnx.GraphProto(initializer=[onnx.numpy_helper.from_array(depthwise, "weight")])
    shrink(graph)
    assert graph.ByteSize() < 0.6 * depthwise.nbytes


def variant(megabytes=4, ms=4):
    cost = Cost(parameters=1, megabytes=megabytes, ms_per_photo=ms)
    return Variant(accuracy=1, balanced_accuracy=1, cost=cost)


@pytest.mark.parametrize(
    ("agreement", "shift", "after", "kept"),
    [
        (0.99, 0.01, variant(megabytes=1), True),
        (1, 0, variant(ms=2, megabytes=5), True),
        (0.9, 0.01, variant(megabytes=1), False),
        (1, 0.1, variant(megabytes=1), False),
        (1, 0, variant(), False),
    ],
)
def test_it_must_agree_with_float_and_be_smaller_or_faster(agreement, shift, after, kept):
    figures = {"photos": 3, "compared": 100, "agreement": agreement, "shift": shift}
    trial = Int8Trial(before=variant(), after=after, kept=False, **figures)
    assert quantisation.is_worth_it(trial) == kept
