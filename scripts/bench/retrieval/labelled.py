"""Asks the local engine the questions of public labelled sets, and bm25s the same, and prints a table of both.

Usage: labelled.py BEAKR FOLDER [--model FOLDER]... [--every N] [SET...]

Each set in FOLDER has `documents.jsonl`, which may be gzipped (`name`, `text`), and `questions.jsonl` (`question`, and
the right `documents` or the `answers` of which a right passage holds one). A set with answers is scored by the first
passage of `research`. Any other is scored by `documents search`: by how often the right document is first and in the
first three if each question has one, and else by nDCG@10.
"""

import argparse
import gzip
import json
import math
import re
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import bm25s  # type: ignore[import-not-found, import-untyped, unused-ignore]
import Stemmer  # type: ignore[import-not-found, unused-ignore]

Record = dict[str, Any]
# bm25s has no passages of its own. It gets whole paragraphs, joined up to the length of the engine's extracts.
EXTRACT_CHARS = 600
# The models take a good part of a second for a question, so a larger set is sampled evenly.
ASKED_WITH_MODELS = 300


@dataclass
class Set:
    name: str
    documents: dict[str, str]
    questions: list[Record]

    @classmethod
    def read(cls, folder: Path, every: int) -> "Set":
        def records(name: str) -> list[Record]:
            plain, packed = folder / name, folder / f"{name}.gz"
            with plain.open(encoding="utf-8") if plain.exists() else gzip.open(packed, "rt", encoding="utf-8") as lines:
                return [json.loads(line) for line in lines]

        documents = records("documents.jsonl")
        # Every fourth article is left out, so that some questions have no answer and confidence has to show it.
        if folder.name.startswith("xquad"):
            del documents[3::4]
        return cls(folder.name, {each["name"]: each["text"] for each in documents}, records("questions.jsonl")[::every])

    @property
    def by_passage(self) -> bool:
        return any(question.get("answers") for question in self.questions)

    @property
    def measure(self) -> str:
        if self.by_passage:
            return "First passage"
        return "First; in 3" if all(len(question["documents"]) == 1 for question in self.questions) else "nDCG@10"

    @property
    def language(self) -> str:
        return self.name.removeprefix("xquad-") if self.name.startswith("xquad-") else "en"

    def answerable(self, question: Record) -> bool:
        return "documents" not in question or any(name in self.documents for name in question["documents"])

    def score(self, found: list[str], question: Record) -> list[float]:
        """`found` is the best passages or the names of the best documents, as the measure needs."""
        if self.by_passage:
            return [any(holds(passage, question) for passage in found[:1])]
        if self.measure == "nDCG@10":
            return [ndcg(found, question)]
        return [question["documents"][0] in found[:most] for most in (1, 3)]


def means(scores: list[list[float]]) -> str:
    return "; ".join(f"{fmean(column):.3f}" for column in zip(*scores, strict=True))


def holds(passage: str, question: Record) -> bool:
    return any("".join(answer.split()) in "".join(passage.split()) for answer in question["answers"])


def ndcg(found: list[str], question: Record) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    right = set(question["documents"])
    return sum(gain for gain, name in zip(gains, found, strict=False) if name in right) / sum(gains[: len(right)])


def paragraphs(text: str) -> list[str]:
    joined: list[str] = []
    for paragraph in text.split("\n\n"):
        if joined and len(joined[-1]) + len(paragraph) + 2 <= EXTRACT_CHARS:
            joined[-1] += f"\n\n{paragraph}"
        else:
            joined.append(paragraph)
    return joined


def baseline(labelled: Set) -> str:
    """The score of bm25s, with the language's stemmer and stop words. Chinese is cut into pairs of characters."""
    language = labelled.language
    try:
        stemmer = Stemmer.Stemmer(language)
    except KeyError:
        stemmer = None

    def tokens(texts: list[str]) -> Any:
        texts = [re.sub(r"(?=([\u4e00-\u9fff]{2}))[\u4e00-\u9fff]", r" \1 ", text) for text in texts]
        stopwords = language if language in ("en", "de", "es", "ru") else None
        return bm25s.tokenize(texts, stopwords=stopwords, stemmer=stemmer, return_ids=False, show_progress=False)

    names, texts = list(labelled.documents), list(labelled.documents.values())
    if labelled.by_passage:
        texts = [paragraph for text in texts for paragraph in paragraphs(text)]
    index = bm25s.BM25()
    index.index(tokens(texts), show_progress=False)
    questions = list(filter(labelled.answerable, labelled.questions))
    found, _ = index.retrieve(tokens([each["question"] for each in questions]), k=10, show_progress=False)
    units = texts if labelled.by_passage else names
    return means([labelled.score([units[at] for at in best], each) for best, each in zip(found, questions, strict=True)])


@dataclass
class Engine:
    command: list[str]
    environment: dict[str, str]
    address: Record

    def run(self, *words: str) -> None:
        subprocess.run([*self.command, *words], env=self.environment, check=True, stdout=subprocess.DEVNULL)

    def post(self, route: str, body: Record) -> Any:
        headers = {"Authorization": f"Bearer {self.address['api_key']}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.address['url']}/v1/knowledge/{route}", json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)


@contextmanager
def loaded(beakr: Path, labelled: Set) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "set")
        folder.mkdir()
        for name, text in labelled.documents.items():
            (folder / name).write_text(text, encoding="utf-8")
        environment = {
            "HOME": scratch,
            "BEAKR_HOME": f"{scratch}/home",
            "BEAKR_PROJECT_ID": "personal",
            "BEAKR_NO_KEYRING": "1",
            "BEAKR_NO_UPDATE_CHECK": "1",
        }
        engine = Engine([str(beakr.resolve()), "--local"], environment, {})
        engine.run("upload", str(folder), "--quiet")
        serve = [*engine.command, "local", "serve", "--port", "0", "--json"]
        with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                engine.address = json.loads(server.stdout.readline())
                yield engine
            finally:
                server.terminate()


def measure(engine: Engine, labelled: Set) -> list[str]:
    """The score, the mean length of the first passage, the share of `high` answers, and how many of those are right."""
    scores: list[list[float]] = []
    lengths: list[int] = []
    confident: list[bool] = []
    for question in labelled.questions:
        answer = engine.post("research", {"query": question["question"], "quick": True})
        first: Record = next(iter(answer.get("citations", [])), {})
        passage = first.get("evidence", {}).get("excerpt", "")
        lengths.append(len(passage))
        if labelled.by_passage:
            right = labelled.answerable(question) and holds(passage, question)
            scores.extend([[right]] if labelled.answerable(question) else [])
        else:
            right = first.get("filename") in question["documents"]
            search = {"command": "search", "arguments": {"query": question["question"], "limit": 10, "passages": 1}}
            found = [each["filename"] for each in engine.post("documents", search)["results"]]
            scores.append(labelled.score(found, question))
        confident.extend([right] if answer["confidence"] == "high" else [])
    share, sure = len(confident) / len(labelled.questions), f"{sum(confident)} of {len(confident)}"
    return [means(scores), f"{fmean(lengths):.0f}", f"{share:.2f}", f"{fmean(confident):.2f}, {sure}" if confident else ""]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("beakr", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--model", type=Path, action="append", help="also score the English sets with these models")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    arguments = parser.parse_intermixed_args()
    names = arguments.sets or sorted(path.parent.name for path in arguments.folder.glob("*/questions.jsonl"))
    if not names:
        parser.error(f"{arguments.folder} holds no labelled set")

    row("Set", "Questions", "Measure", "bm25s", "beakr", "Characters", "Share `high`", "Right when `high`")
    print("|---" * 8 + "|")
    for name in names:
        labelled = Set.read(arguments.folder / name, arguments.every)
        with loaded(arguments.beakr, labelled) as engine:
            row(name, str(len(labelled.questions)), labelled.measure, baseline(labelled), *measure(engine, labelled))
            if arguments.model and labelled.language == "en":
                for model in arguments.model:
                    engine.run("local", "model", str(model.resolve()), "--quiet")
                every = math.ceil(len(labelled.questions) / ASKED_WITH_MODELS)
                sample = replace(labelled, questions=labelled.questions[::every])
                row(f"{name}, with models", str(len(sample.questions)), sample.measure, "", *measure(engine, sample))


if __name__ == "__main__":
    main()
