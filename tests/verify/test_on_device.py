"""The suite for real GPUs, rehearsed on the stand-ins."""

from support import gpus
from support.places import ROOT


def test_it_skips_passes_and_fails(linux):
    libraries = gpus.toolkit(linux)[1]
    linux.set(CUDNNCTL_PROGRAM=linux.program, CUDNNCTL_GPU_TARGET=libraries)
    words = [ROOT / "scripts/test-gpu.sh"]
    outcome = linux.start(*words)
    assert outcome.status == 3 and "no NVIDIA driver" in outcome.out, outcome.err
    gpus.driver(linux)
    outcome = linux.start(*words)
    assert outcome.status == 0 and "OK (skipped=1)" in outcome.err, outcome.err
    assert "comparison with PyTorch is skipped" in outcome.out
    linux.set(STANDIN_GPU_FAULT="wrong:cudnnConvolutionBackwardData/4")
    outcome = linux.start(*words, "-k", "uneven")
    assert outcome.status == 1 and "the backward-data pass with WINOGRAD differs" in outcome.err
