"""Jobs whose own input grows, each in an empty engine. A `scale` of 1 is their larger size."""

import json
import random

from machine import Kind, Machine

CHANCE = random.Random(1)


def words(count: int) -> str:
    return " ".join(f"w{int(20_000 ** CHANCE.random()):x}" for _ in range(count))


def session(machine: Machine, scale: float) -> None:
    """Each step adds 24 KB, as a capture does."""
    for step in range(round(100 * scale)):
        messages = [{"role": role, "content": words(2700)} for role in ("user", "assistant")]
        batch = {"client": "codex", "session_id": "s", "compound": True, "base_index": 2 * step, "messages": messages}
        request = ["api", "request", "POST", "/v1/conversations/import", "--data", "-", "--yes"]
        machine.time(
            Kind.WRITE, "The last step of a session of 10 or 100", request, "conversation_id", json.dumps(batch)
        )


def question(machine: Machine, scale: float) -> None:
    letters = "bcefghjklnpquvwxyz"
    known = [a + b for a in letters for b in letters][: max(2, round(47 * scale))]
    (machine.folder / "lines").mkdir()
    for number in range(30):
        (machine.folder / f"lines/{number}.md").write_text("\n".join(CHANCE.choices(known, k=2000)))
    machine.run("upload", "lines", "--mine")
    machine.time(
        Kind.READ, "A question of 5 or 47 words, over short lines", ["documents", "search", " ".join(known)], "lines/"
    )


def pdf(machine: Machine, scale: float) -> None:
    """Each page has 40 lines of ten words."""
    pages = max(1, round(2000 * scale))
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for _ in range(pages):
        stream = "BT /F 10 Tf 14 TL 72 720 Td " + " ".join(f"({words(10)})'" for _ in range(40)) + " ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    with (machine.folder / "long.pdf").open("w") as file:
        at, table = file.write("%PDF-1.4\n"), [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
        for number, content in enumerate(objects, 1):
            table.append(f"{at:010} 00000 n \n")
            at += file.write(f"{number} 0 obj\n{content}\nendobj\n")
        file.write("".join(table) + f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{at}\n%%EOF")
    machine.time(Kind.BULK, "upload of a PDF of 200 or 2,000 pages", ["upload", "long.pdf", "--mine", "--wait"])
    last = ["documents", "read", "long.pdf", "--start-line", str(40 * pages)]
    machine.time(Kind.READ, "documents read of its last page", last, f"p. {pages}")


JOBS = [question, session, pdf]
