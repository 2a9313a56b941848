"""Turn the phrases of photos/words/vocabulary.toml into the vectors that ship beside it.

    python scripts/make_vocabulary.py [--all]

Needs PyTorch and transformers, and downloads the whole of SigLIP 2 (1.5 GB). Only new phrases are encoded,
unless --all is given.
"""

import argparse
import json
import tomllib

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from transformers import AutoTokenizer, SiglipModel

from homeworth.photos.weights import TRANSFORMERS
from homeworth.photos.words.vocabulary import VECTORS, WORDS, phrases_of

TEMPLATE = "this is a photo of {}."  # SigLIP 2 learned from lower-case text, padded to 64 tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="encode every phrase again")
    known = {}
    if not parser.parse_args().all and VECTORS.exists():
        with safe_open(VECTORS, "np") as file:
            known = dict(zip(json.loads(file.metadata()["phrases"]), file.get_tensor("vectors"), strict=True))
    published = TRANSFORMERS["siglip2"]
    tokenizer = AutoTokenizer.from_pretrained(published.repository, revision=published.revision)
    model = SiglipModel.from_pretrained(published.repository, revision=published.revision).eval()
    phrases = phrases_of(tomllib.loads(WORDS.read_text("utf-8")))
    new = [phrase for phrase in phrases if phrase not in known]
    with torch.inference_mode():
        for start in range(0, len(new), 16):
            batch = new[start : start + 16]
            texts = [TEMPLATE.format(phrase).lower() for phrase in batch]
            tokens = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")["input_ids"]
            vectors = torch.nn.functional.normalize(model.text_model(tokens).pooler_output)
            known.update(zip(batch, vectors.numpy(), strict=True))
    tensors = {
        "vectors": np.array([known[phrase] for phrase in phrases], np.float16),
        "probe": model.vision_model.head.probe.detach().numpy().ravel(),
    }
    save_file(tensors, VECTORS, {"phrases": json.dumps(phrases)})


if __name__ == "__main__":
    main()
