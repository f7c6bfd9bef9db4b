import copy
import gc

import pytest
import torch

from graphparse import packing
from graphparse.hardware import has_fast_bf16

pytestmark = pytest.mark.skipif(not has_fast_bf16(torch.device("cpu")), reason="this CPU takes the ordinary path")
CLOSE = {"atol": 0.03, "rtol": 0.03}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_packed_lstm_is_torchs_at_every_shape(dtype, bidirectional):
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(40, 24, batch_first=True, bidirectional=bidirectional).to(dtype)
    for shape in ((1, 1), (1, 9), (3, 16), (130, 5)):
        inputs = torch.randn(*shape, 40, dtype=dtype)
        with torch.inference_mode():
            torch.testing.assert_close(packing.recur(lstm, inputs), lstm(inputs)[0], **CLOSE)
    assert id(lstm.weight_ih_l0) in packing._packed


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: layer.weight.data.mul_(-1),
        lambda layer: layer.weight.detach()[0, 1].add_(9),
        lambda layer: layer.float().weight.data.neg_().sum() and layer.bfloat16(),
        lambda layer: layer.load_state_dict(torch.nn.Linear(40, 24).state_dict()),
    ],
)
def test_packed_weights_follow_the_real_ones_and_go_with_them(change):
    torch.manual_seed(0)
    layer, inputs = packing.PackedLinear(40, 24).bfloat16(), torch.randn(2, 3, 40).bfloat16()
    for _ in range(2):
        with torch.inference_mode():
            found = layer(inputs)
        torch.testing.assert_close(found, copy.deepcopy(layer)(inputs), **CLOSE)
        change(layer)
    assert (key := id(layer.weight)) in packing._packed
    del layer
    gc.collect()
    assert key not in packing._packed
