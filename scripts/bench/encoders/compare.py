"""Compares sentence encoders, whether or not the engine can run them: quality by vectors alone, and CPU time.

Usage: compare.py CRANFIELD MODEL:POOLING...

POOLING is `mean` or `cls`. It needs torch and transformers, and runs each model in bfloat16 on one thread.
"""

import json
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

MAX_TOKENS = 256


def encode(folder: str, pooling: str, texts: list[str]) -> Any:
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).bfloat16()
    vectors = []
    for text in texts:
        rows = model(**tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"))[0][0].float()
        vectors.append(rows.mean(0) if pooling == "mean" else rows[0])
    return torch.nn.functional.normalize(torch.stack(vectors))


def main() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    documents, questions = (
        [json.loads(line) for line in Path(sys.argv[1], f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
        for name in ("documents", "questions")
    )
    gains = (1 / torch.log2(torch.arange(10) + 2)).tolist()
    for folder, pooling in (model.rsplit(":", 1) for model in sys.argv[2:]):
        started = time.process_time()
        stored = encode(folder, pooling, [each["text"] for each in documents])
        seconds = time.process_time() - started
        found = (encode(folder, pooling, [each["question"] for each in questions]) @ stored.T).topk(10).indices
        scores = [
            sum(gain for gain, at in zip(gains, best, strict=True) if documents[at]["name"] in each["documents"])
            / sum(gains[: len(each["documents"])])
            for best, each in zip(found.tolist(), questions, strict=True)
        ]
        print(f"{Path(folder).name}: nDCG@10 {fmean(scores):.3f}, {seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
