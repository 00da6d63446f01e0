"""Prints how cudnnctl's times compare with PyTorch's on this GPU. They are figures, not tests: they vary with load."""

import importlib.util
import statistics
import subprocess
import sys
import time

from program import TARGET, run

# verify's network, five steps of it, and the same comparison with the CPU.
TRAINING = """
import copy, torch
from torch import nn
torch.backends.cudnn.allow_tf32 = False
cpu = nn.Sequential(nn.Conv2d(4, 8, 3, padding=1, bias=False), nn.ReLU(), nn.Conv2d(8, 4, 3, padding=1, bias=False))
gpu = copy.deepcopy(cpu).cuda()
x, y = torch.randn(4, 4, 8, 8), torch.randn(4, 4, 8, 8)
assert torch.allclose(gpu[0](x.cuda()).cpu(), cpu[0](x), atol=1e-3)
assert torch.allclose(copy.deepcopy(gpu[0]).half()(x.cuda().half()).float().cpu(), cpu[0](x), atol=5e-2)
assert torch.allclose((x.cuda() @ y.cuda()).cpu(), x @ y, atol=1e-3)
for _ in range(5):
    for net, device in ((cpu, "cpu"), (gpu, "cuda")):
        net.zero_grad()
        nn.functional.mse_loss(net(x.to(device)), y.to(device)).backward()
    for a, b in zip(cpu.parameters(), gpu.parameters()):
        assert torch.allclose(a.grad, b.grad.cpu(), atol=1e-3)
        a.data -= 0.1 * a.grad
        b.data -= 0.1 * b.grad
"""


def pytorch_milliseconds(torch, problem, repeat):
    kind = torch.half if problem["dtype"] == "fp16" else torch.float
    layout = torch.channels_last if problem["layout"] == "nhwc" else torch.contiguous_format
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = problem["dtype"] == "tf32"
    x, w = (
        (torch.rand([problem[key] for key in keys], device="cuda", dtype=kind) * 2 - 1).contiguous(memory_format=layout)
        for keys in ("nchw", "kcrs")
    )
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeat + 1)]
    for event in [None] * 200 + events:
        torch.nn.functional.conv2d(
            x, w, None, (problem["stride_h"], problem["stride_w"]), (problem["pad_h"], problem["pad_w"])
        )
        if event is not None:
            event.record()
    torch.cuda.synchronize()
    return statistics.median(events[i].elapsed_time(events[i + 1]) for i in range(repeat))


def seconds(work):
    """The best of three, so that both sides have their files in the cache."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def verify():
    status, result = run("verify", "--up-to", "train", "--gpu", "0")
    if status:
        sys.exit(f"verify did not pass: {result['layers']}")


def main():
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if not (torch and torch.cuda.is_available()) or sys.executable != TARGET:
        print("The comparison with PyTorch is skipped: the target has to be this Python, with a PyTorch for the GPU.")
        return
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
    for dtype, layout in (("fp32", "nchw"), ("tf32", "nchw"), ("fp16", "nhwc")):
        status, result = run("bench", "--preset=vgg", f"--dtype={dtype}", f"--layout={layout}", "--repeat=50")
        if status:
            print(f"bench {dtype} {layout}: not compared: {result['runs'][0]['message']}")
            continue
        (forward,) = result["runs"][0]["passes"]
        ours = next(row["median_ms"] for row in forward["algorithms"] if row["name"] == forward["fastest"])
        theirs = pytorch_milliseconds(torch, result["problem"], 50)
        verdict = "within" if abs(ours / theirs - 1) <= 0.05 else "NOT within"
        print(f"bench {dtype} {layout}: {ours:.4f} ms ({forward['fastest']}), PyTorch {theirs:.4f} ms: {verdict} 5%")
    ours, theirs = seconds(verify), seconds(lambda: subprocess.run([sys.executable, "-c", TRAINING], check=True))
    verdict = "under" if ours < theirs / 5 else "NOT under"
    print(f"verify --up-to train: {ours:.2f} s, PyTorch {theirs:.2f} s: {verdict} a fifth")


if __name__ == "__main__":
    main()
