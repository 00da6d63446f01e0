"""verify and bench on a real GPU. scripts/test-gpu.sh runs this; it needs no pytest and no network."""

import sys
import unittest
from itertools import product

from program import run, why_not

SHAPE = ["--n=2", "--c=8", "--h=10", "--w=12", "--k=16", "--repeat=3"]


class OnDevice(unittest.TestCase):
    def bench(self, *words):
        status, result = run("bench", *SHAPE, *words)
        (record,) = result["runs"]
        if status == 3 and record["message"].startswith("TF32 needs"):
            self.skipTest(record["message"])
        self.assertEqual(status, 0, record["message"])
        return record

    def test_every_gpu_computes_and_trains(self):
        status, result = run("verify", "--up-to", "train")
        self.assertEqual(status, 0, result["layers"])
        self.assertTrue(result["gpus"])
        for gpu in result["gpus"]:
            self.assertEqual(len(gpu["checks"]), 8)
            self.assertLess(gpu["losses"][-1], gpu["losses"][0])

    def test_the_frameworks_compute_with_the_predicted_files(self):
        status, result = run("verify", "--up-to", "framework")
        if result["layers"][-1]["status"] == "skipped":
            self.skipTest(result["layers"][-1]["message"])
        self.assertEqual(status, 0, result["layers"])
        for framework in result["frameworks"]:
            self.assertTrue(framework["as_predicted"], framework)

    def test_every_algorithm_is_right_in_every_format_and_layout(self):
        for dtype, layout in product(("fp32", "tf32", "fp16"), ("nchw", "nhwc")):
            with self.subTest(dtype=dtype, layout=layout):
                passes = self.bench("--pass=all", f"--dtype={dtype}", f"--layout={layout}")["passes"]
                self.assertEqual([bool(item["fastest"] and item["autotuned"]) for item in passes], [True] * 3)

    def test_uneven_padding_and_strides(self):
        passes = self.bench("--pass=all", "--r=3", "--s=5", "--padding=0,2", "--stride=2,3")["passes"]
        self.assertEqual([bool(item["fastest"]) for item in passes], [True] * 3)

    def test_a_gpu_that_is_not_there(self):
        self.assertEqual(run("verify", "--gpu=1000")[1]["error"]["code"], "no-such-gpu")


if __name__ == "__main__":
    reason = why_not()
    if reason:
        print(f"skipped, since nothing can run on a GPU with {reason}")
        sys.exit(3)
    unittest.main(verbosity=2)
