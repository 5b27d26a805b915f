"""An ingest process: reads groups of requests from its parent and answers each in turn.

It imports neither SQLAlchemy nor the web stack, so it starts quickly and stays small.
"""

import gc
import pickle
import sys

from opengrade_app.ingest.messages import LENGTH, frame
from opengrade_app.ingest.writer import Writer
from opengrade_app.processes import die_with_parent, prepare_to_serve


def main() -> None:
    die_with_parent()
    prepare_to_serve()
    # What is loaded by now stays for good, so no collection needs to look at it.
    gc.freeze()
    requests, answers, writer = sys.stdin.buffer, sys.stdout.buffer, Writer()
    while header := requests.read(LENGTH.size):
        (length,) = LENGTH.unpack(header)
        answers.writelines(frame(writer.write(pickle.loads(requests.read(length)))))
        answers.flush()


if __name__ == "__main__":
    main()
