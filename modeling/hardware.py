"""The choice of device and precision."""

from __future__ import annotations

import torch

from graphparse.errors import GraphparseError


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the device has bf16 instructions. Emulated bf16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def pick_device(device: str | int | torch.device | None = None) -> torch.device:
    """As in transformers: a name, a GPU's index, or -1 for the CPU. By default, CUDA where there is one."""
    if device is None:
        device = 0 if torch.cuda.is_available() else -1
    if isinstance(device, str) and device.lstrip("-").isdigit():
        device = int(device)
    try:
        chosen = torch.device(("cpu" if device < 0 else f"cuda:{device}") if isinstance(device, int) else device)
    except RuntimeError:
        raise GraphparseError(f"unknown device {device!r}; try cpu or cuda") from None
    if chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count():
        raise GraphparseError(f"there is no device {chosen} here; use cpu")
    return chosen


def pick_dtype(dtype: str | torch.dtype | None, device: torch.device) -> torch.dtype:
    if dtype in (None, "auto"):
        return torch.bfloat16 if has_fast_bf16(device) else torch.float32
    chosen = getattr(torch, dtype, None) if isinstance(dtype, str) else dtype
    if not isinstance(chosen, torch.dtype) or not chosen.is_floating_point:
        raise GraphparseError(f"unknown dtype {dtype!r}; choose auto, float32 or bfloat16")
    return chosen
