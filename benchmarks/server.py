"""Times a restart and the refusal of a gzip bomb, and measures idle memory.

Run it from the checkout: python -m benchmarks.server
"""

import tempfile
import time
import zlib

import httpx
import psutil

from opengrade_app.limits import MIB
from tests.support import Server


def megabytes(server: Server) -> float:
    family = [psutil.Process(server.process.pid), *server.descendants()]
    return sum(each.memory_full_info().pss for each in family if each.name() != "postgres") / 1e6


def gzipped_gigabyte() -> bytes:
    packer = zlib.compressobj(wbits=31)
    return b"".join(packer.compress(bytes(MIB)) for _ in range(1024)) + packer.flush()


def main() -> None:
    bomb = gzipped_gigabyte()
    headers = {"content-type": "application/x-protobuf", "content-encoding": "gzip"}
    with tempfile.TemporaryDirectory() as folder:
        Server(folder).start().stop()
        started = time.monotonic()
        with Server(folder) as server, httpx.Client(trust_env=False) as client:
            print(f"Restart to ready: {time.monotonic() - started:.1f} s")
            time.sleep(5)
            print(f"Idle, without PostgreSQL: {megabytes(server):.0f} MB")
            for _ in range(3):
                answer = client.post(f"{server.url}/v1/traces", content=bomb, headers=headers)
                print(
                    f"1 GB gzipped to {len(bomb) / MIB:.1f} MB: {answer.status_code} in "
                    f"{answer.elapsed.total_seconds():.2f} s, then {megabytes(server):.0f} MB"
                )


if __name__ == "__main__":
    main()
