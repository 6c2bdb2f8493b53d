"""Puts a thin stand-in for Beakr's upload routes in front of moto, and runs the binary against it.

boto3 signs each link. moto decides whether the parts, their sizes and their ETags make an object.
"""

import json
import logging
import os
import random
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3  # type: ignore[import-untyped]
from moto.server import ThreadedMotoServer

Json = dict[str, Any]
ID = "4dd25154-0d80-44ab-b4c2-167319bfacb4"
PART_SIZE = 5 << 20

logging.getLogger("werkzeug").setLevel(logging.ERROR)
moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
moto.start()
s3 = boto3.client(
    "s3",
    endpoint_url=f"http://127.0.0.1:{moto.get_host_and_port()[1]}",
    region_name="us-east-1",
    aws_access_key_id="test",
    aws_secret_access_key="test",
    config=boto3.session.Config(signature_version="s3v4"),
)
s3.create_bucket(Bucket="files")
session: Json = {}
multipart: Json = {}
signed: list[int] = []
withheld = {3}


def blank(names: str) -> Json:
    """Required fields that this check has no use for."""
    return dict.fromkeys(names.split(), ID)


def sign(operation: str, **parameters: Any) -> str:
    return str(s3.generate_presigned_url(operation, {"Bucket": "files", **parameters}))


def stored(path: str) -> Json:
    return {**blank("id title version_id"), "path": path}


def answer(route: str, body: Json) -> Json | None:
    completed = {**blank("batch_id job_id status_url batch_status_url"), "folders": []}
    match route.replace(ID, "*"):
        case "POST /v1/uploads":
            multipart.update(Bucket="files", Key=body["path"])
            multipart["UploadId"] = s3.create_multipart_upload(**multipart)["UploadId"]
            session.update(blank("id project_id created_at expires_at"), **body, status="open")
            session.update(part_size=PART_SIZE, part_count=-(-body["content_length"] // PART_SIZE))
            return session
        case "GET /v1/uploads/*":
            held = s3.list_parts(**multipart)["Parts"]
            parts = [{"part_number": p["PartNumber"], "etag": p["ETag"], "size": p["Size"]} for p in held]
            return session | {"uploaded_parts": parts}
        case "POST /v1/uploads/*/parts":
            signed[:] = body["part_numbers"]
            links = {n: sign("upload_part", **multipart, PartNumber=n) for n in signed}
            # This server fails a PUT, which interrupts the upload.
            links |= {n: f"{url}/unavailable" for n in withheld}
            parts = [{"part_number": n, "url": link, "expires_at": ""} for n, link in links.items()]
            return {"upload_id": ID, "parts": parts}
        case "POST /v1/uploads/*/complete":
            parts = [{"PartNumber": p["part_number"], "ETag": p["etag"]} for p in body["parts"]]
            s3.complete_multipart_upload(**multipart, MultipartUpload={"Parts": parts})
            return completed | {"artifact": stored(session["path"]), "upload": session}
        case "POST /v1/bulk/prepare":
            uploads = [
                {"path": f["path"], "key": f["path"], "headers": {"Content-Type": f["content_type"]}}
                | {"url": sign("put_object", Key=f["path"], ContentType=f["content_type"])}
                for f in body["files"]
            ]
            return {**blank("batch_id expires_at"), "folder_paths": [], "uploads": uploads}
        case "POST /v1/bulk/complete":
            return completed | {"artifacts": [stored(f["path"]) for f in body["files"]]}
        case "POST /v1/artifacts/download-url":
            link = sign("get_object", Key=body["reference"])
            return {"url": link, "expires_in": 60, "filename": "back.bin", "file": blank("id title display_path")}
    return None


class Api(BaseHTTPRequestHandler):
    def serve(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        failing = self.command == "PUT"
        reply = None if failing else answer(f"{self.command} {urlsplit(self.path).path}", json.loads(sent or "{}"))
        self.send_response(503 if failing else 200 if reply else 404)
        self.end_headers()
        self.wfile.write(json.dumps(reply or {"detail": "Not Found"}).encode())

    do_GET = do_POST = do_PUT = serve

    def log_message(self, format: str, *args: Any) -> None:
        pass


api = ThreadingHTTPServer(("127.0.0.1", 0), Api)
url = f"http://127.0.0.1:{api.server_port}"
threading.Thread(target=api.serve_forever, daemon=True).start()


def beakr(line: str, exit_code: int = 0) -> None:
    settings = {"BEAKR_BASE_URL": url, "BEAKR_API_KEY": "bk_test_interop", "BEAKR_PROJECT_ID": ID}
    command = [sys.argv[1], *line.split()]
    run = subprocess.run(command, env=os.environ | settings, check=False, capture_output=True, text=True)
    assert run.returncode == exit_code, f"beakr {line}: {run.stdout}{run.stderr}"


large = random.Random(1).randbytes(2 * PART_SIZE + 1234)
Path("large.bin").write_bytes(large)
beakr("upload large.bin --concurrency 1 --retries 0", exit_code=1)
withheld.clear()
beakr("upload large.bin")
assert signed == [3], f"the second run sent parts {signed}"
assert s3.head_object(Bucket="files", Key="large.bin")["ETag"].endswith('-3"')
beakr("files download large.bin")
assert Path("back.bin").read_bytes() == large, "the download differs"

names = ["docs/plan.md", "docs/a b+c&d%20.txt", "docs/données/日本.csv"]
for name in names:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(name.encode())
beakr("upload docs")
for name, media_type in zip(names, ["text/markdown", "text/plain", "text/csv"], strict=True):
    found = s3.get_object(Bucket="files", Key=name)
    assert (found["Body"].read(), found["ContentType"]) == (name.encode(), media_type), name

moto.stop()
print("moto joined 3 parts sent over two runs, served them back, and stored a batch of 3 files.")
