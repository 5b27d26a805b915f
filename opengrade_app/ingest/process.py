"""An ingest process: reads groups of requests from its parent and answers each in turn.

It imports neither SQLAlchemy nor the web stack, so it starts quickly and stays small.
"""

import gc
import logging
import pickle
import sys

from opengrade_app.ingest.messages import LENGTH, frame
from opengrade_app.ingest.writer import Writer
from opengrade_app.processes import die_with_parent


def main() -> None:
    die_with_parent()
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    # A batch makes many objects and next to no cycles, so frequent collections find nothing.
    gc.freeze()
    gc.set_threshold(100_000)
    requests, answers, writer = sys.stdin.buffer, sys.stdout.buffer, Writer()
    while header := requests.read(LENGTH.size):
        (length,) = LENGTH.unpack(header)
        answers.writelines(frame(writer.write(pickle.loads(requests.read(length)))))
        answers.flush()


if __name__ == "__main__":
    main()
