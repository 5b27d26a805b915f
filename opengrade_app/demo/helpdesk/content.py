"""The help centre's articles, and the questions that the application is tested on."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

QUESTIONS_FILE = Path(__file__).with_name("questions.csv")


@dataclass(frozen=True)
class Article:
    id: str
    title: str
    text: str

    @property
    def sentences(self) -> list[str]:
        return re.split(r"(?<=\.) ", self.text)


def load_articles() -> list[Article]:
    source = Path(__file__).with_name("articles.md").read_text(encoding="utf-8")
    return [Article(*parts) for parts in re.findall(r"## (\S+) \| (.+)\n(.+)", source)]


def load_questions() -> list[dict[str, str]]:
    return list(csv.DictReader(QUESTIONS_FILE.read_text(encoding="utf-8").splitlines()))
