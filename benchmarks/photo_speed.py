"""Photos a second, from JPEG file to features, beside the same weights in eager float32 PyTorch.

    python benchmarks/photo_speed.py FOLDER_OF_JPEGS [--photos 128] [--rounds 3] [--memory]

Needs the torch extra and transformers. The runs take turns, each with an empty cache and a loaded network.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image

from homeworth.photos import Encoding, PhotoSettings, encode_listings, is_photo

Run = Callable[[list[Path]], object]


def pytorch() -> Run:
    import torch
    from torchvision import transforms
    from transformers import Dinov2Model

    network = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    levels = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    crop = transforms.Compose(
        [transforms.Resize(224), transforms.CenterCrop(224), transforms.ToTensor(), levels]
    )

    @torch.inference_mode()
    def run(files: list[Path]) -> None:
        for start in range(0, len(files), 8):
            network(torch.stack([crop(Image.open(file).convert("RGB")) for file in files[start : start + 8]]))

    return run


def ours(encoding: Encoding, files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HOMEWORTH_CACHE"] = cache
        assert encode_listings([[file] for file in files], encoding, placeholders=()).present.all()


def seconds(run: Run, files: list[Path]) -> float:
    start = time.perf_counter()
    run(files)
    return time.perf_counter() - start


def memory(files: list[Path]) -> None:
    import resource

    for count in (len(files) // 8, len(files)):
        ours(Encoding(), files[:count])
        print(f"{count:6} photos: peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="measure the peak memory instead")
    parser.add_argument("--float32", action="store_true", help="run as on a processor without bfloat16")
    given = parser.parse_args()
    files = sorted(filter(is_photo, given.folder.iterdir()))[: given.photos]
    if given.memory:
        return memory(files)
    if given.float32:
        from homeworth.photos.networks import vit

        vit.quickest_precision = lambda: "float32"
    runs = {
        "PyTorch": pytorch(),
        "default": partial(ours, Encoding()),
        "--fast": partial(ours, Encoding(PhotoSettings.choose(fast=True))),
    }
    for run in runs.values():
        run(files[:8])
    rounds = [{name: seconds(run, files) for name, run in runs.items()} for _ in range(given.rounds)]
    for name, run in runs.items():
        rate = len(files) / statistics.median(times[name] for times in rounds)
        ratios = sorted(times["PyTorch"] / times[name] for times in rounds)
        alone = statistics.median(seconds(run, [file]) for file in files[:5])
        print(
            f"{name:8} {rate:6.1f} photos a second, {statistics.median(ratios):.2f} times PyTorch "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f}); one photo alone {alone:.2f} s"
        )


if __name__ == "__main__":
    main()
