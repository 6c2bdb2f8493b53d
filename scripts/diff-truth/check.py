"""Mutates a document, and holds the diff's bump against what cargo-semver-checks finds in the emitted crates."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema: Json) -> Json:
    return {"description": "", "content": {"application/json": {"schema": schema}}}


def record(required: list[str], **fields: Json) -> Json:
    return {"type": "object", "required": required, "properties": fields}


def document() -> Json:
    text, whole = {"type": "string"}, {"type": "integer"}
    key = {"name": "id", "in": "path", "required": True, "schema": text}
    query = [
        {"name": name, "in": "query", "schema": text} for name in ("cursor", "search")
    ]
    page = record(
        ["data"], data={"type": "array", "items": ref("Order")}, next_cursor=text
    )
    order = {"200": body(ref("Order")), "404": body(ref("Problem"))}
    create = {
        "operationId": "create",
        "requestBody": {**body(ref("Draft")), "required": True},
        "responses": order,
    }
    schemas = {
        "Draft": record(
            ["name", "city"], name=text, city=text, count=whole, state=ref("State")
        ),
        "Order": record(
            ["id"],
            id=text,
            level=ref("Level"),
            payment=ref("Payment"),
            state=ref("State"),
        ),
        "Problem": record([], detail=text, code=whole),
        "Card": record(["number"], number=text, holder=text),
        "Payment": {"anyOf": [ref("Card"), text, whole]},
        "State": {"type": "string", "enum": ["open", "paid", "sent"]},
        "Level": {"type": "integer", "enum": [1, 2, 3]},
    }
    whole_document = {
        "openapi": "3.1.0",
        "info": {"title": "Shop", "version": "1"},
        "paths": {
            "/orders": {
                "get": {
                    "operationId": "list",
                    "parameters": query,
                    "responses": {"200": body(page)},
                },
                "post": create,
            },
            "/orders/{id}": {
                "get": {"operationId": "read", "parameters": [key], "responses": order}
            },
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "key": {"type": "apiKey", "in": "header", "name": "Key"}
            },
        },
    }
    # Through text, so that no two places share one object.
    copy: Json = json.loads(json.dumps(whole_document))
    return copy


class Mutator:
    """Each public method makes one change, at a random place."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.document = rng, document()
        self.schemas: Json = self.document["components"]["schemas"]
        self.path: Json = rng.choice(list(self.document["paths"].values()))
        self.method: str = rng.choice(list(self.path))
        self.operation: Json = self.path[self.method]
        self.record: Json = rng.choice(
            [it for it in self.schemas.values() if "properties" in it]
        )
        self.field: str = rng.choice(list(self.record["properties"]))

    def add_field(self) -> None:
        self.record["properties"]["note"] = {"type": "string"}

    def add_parameter(self) -> None:
        self.operation.setdefault("parameters", []).append(
            {"name": "note", "in": "query", "schema": {"type": "string"}}
        )

    def add_operation(self) -> None:
        self.path["delete"] = {
            "operationId": "drop",
            "responses": {"204": {"description": ""}},
        }

    def add_failure(self) -> None:
        self.operation["responses"]["409"] = body(ref("Problem"))

    def rename_handler(self) -> None:
        self.operation["operationId"] += "_v2"

    def reword(self) -> None:
        self.record["description"] = "Other words."

    def remove_field(self) -> None:
        del self.record["properties"][self.field]
        self.record["required"] = [
            name for name in self.record["required"] if name != self.field
        ]

    def toggle_required(self) -> None:
        self.record["required"] = sorted(set(self.record["required"]) ^ {self.field})

    def retype_field(self) -> None:
        self.record["properties"][self.field] = {
            "type": self.rng.choice(["boolean", ["string", "null"]])
        }

    def remove_value(self) -> None:
        self.schemas[self.rng.choice(["State", "Level"])]["enum"].pop(
            self.rng.randrange(3)
        )

    def remove_member(self) -> None:
        self.schemas["Payment"]["anyOf"].pop(self.rng.randrange(3))

    def rename_schema(self) -> None:
        name = self.rng.choice(list(self.schemas))
        self.document = json.loads(
            json.dumps(self.document).replace(f'{name}"', f'New{name}"')
        )

    def remove_operation(self) -> None:
        del self.path[self.method]

    def remove_status(self) -> None:
        del self.operation["responses"][
            self.rng.choice(list(self.operation["responses"]))
        ]

    def require_parameter(self) -> None:
        self.add_parameter()
        self.operation["parameters"][-1]["required"] = True

    def stop_paging(self) -> None:
        self.document["paths"]["/orders"]["get"]["x-paging"] = False

    def remove_scheme(self) -> None:
        del self.document["components"]["securitySchemes"]


Mutation = Callable[[Mutator], None]
HARMLESS: list[Mutation] = [
    Mutator.add_field,
    Mutator.add_parameter,
    Mutator.add_operation,
    Mutator.add_failure,
    Mutator.rename_handler,
    Mutator.reword,
]
RISKY: list[Mutation] = [
    Mutator.remove_field,
    Mutator.toggle_required,
    Mutator.retype_field,
    Mutator.remove_value,
    Mutator.remove_member,
    Mutator.rename_schema,
    Mutator.remove_operation,
    Mutator.remove_status,
    Mutator.require_parameter,
    Mutator.stop_paging,
    Mutator.remove_scheme,
]


def run(*words: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.run(
        words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def describe(codegen: str, work: Path, contract: Json, name: str) -> None:
    """Emits the crate over the last one, so that all share one build of their dependencies."""
    crate, file = work / "shop", work / f"{name}.json"
    file.write_text(json.dumps(contract))
    run(
        codegen,
        "emit",
        "--contract",
        file,
        "--out",
        crate,
        "--name",
        "shop",
        "--runtime",
        ROOT / "sdk/runtime",
    )
    if not (crate / "Cargo.lock").exists():
        shutil.copy(ROOT / "Cargo.lock", crate)
    run("cargo", "doc", "--quiet", "--lib", "--no-deps", cwd=crate)
    shutil.copy(
        Path(os.environ["CARGO_TARGET_DIR"]) / "doc/shop.json",
        work / f"{name}.rustdoc.json",
    )


def is_broken(work: Path) -> bool:
    sides = [
        "--baseline-rustdoc",
        f"{work}/old.rustdoc.json",
        "--current-rustdoc",
        f"{work}/new.rustdoc.json",
    ]
    words = ["cargo", "semver-checks", *sides, "--release-type", "minor"]
    result = subprocess.run(words, check=False, capture_output=True, text=True)
    if result.returncode != 0 and "requires new major version" not in result.stderr:
        sys.exit(f"cargo-semver-checks failed:\n{result.stderr}")
    return result.returncode != 0


def main() -> None:
    codegen, work, count, rng = (
        sys.argv[1],
        Path(sys.argv[2]),
        int(sys.argv[3]),
        random.Random(int(sys.argv[4])),
    )
    describe(codegen, work, document(), "old")
    names = shutil.copy(work / "shop/names.toml", work / "names.toml")
    kinds = rng.sample(HARMLESS + RISKY, len(HARMLESS + RISKY))
    breaks = missed = harmless = alarms = 0
    for index in range(count):
        mutation, mutator = kinds[index % len(kinds)], Mutator(rng)
        mutation(mutator)
        shutil.copy(names, work / "shop/names.toml")
        describe(codegen, work, mutator.document, "new")
        bump = json.loads(
            run(
                codegen,
                "diff",
                work / "old.json",
                work / "new.json",
                "--names",
                names,
                "--json",
            )
        )["bump"]
        broken = is_broken(work)
        print(
            f"{mutation.__name__:18} {bump:6} {'break' if broken else 'no break'} found in the crate",
            flush=True,
        )
        breaks += broken
        missed += broken and bump != "major"
        if mutation in HARMLESS and not broken:
            harmless += 1
            alarms += bump == "major"
    print(
        f"{missed} of {breaks} breaks passed; {alarms} false alarms in {harmless} harmless mutations"
    )
    sys.exit(1 if missed or alarms else 0)


if __name__ == "__main__":
    main()
