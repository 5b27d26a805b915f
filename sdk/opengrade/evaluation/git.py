"""The revision of the code that is being evaluated."""

import os
import re
import subprocess
from typing import Any


def git_revision() -> dict[str, Any] | None:
    """That of the working directory. None outside a repository, and without git."""
    lines = _git("status", "--porcelain=v2", "--branch", "--untracked-files=no").splitlines()
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    commit, branch = headers.get("branch.oid", "(initial)"), headers.get("branch.head")
    if commit == "(initial)":
        return None
    if branch == "(detached)":
        # CI checks out a commit, and names the branch in a variable.
        variables = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")
        branch = next(filter(None, map(os.environ.get, variables)), None)
    remote = without_credentials(_git("config", "--get", "remote.origin.url").strip())
    return {
        "commit": commit,
        "branch": branch,
        "dirty": len(lines) > len(headers),
        "remote_url": remote or None,
    }


def without_credentials(remote: str) -> str:
    """A password can hold any character, so all before the last @ goes, and so does a query."""
    without_user = re.sub(r"^([\w+.-]+://|)(?!git@[^@]*$)(?![\w+.-]+://).*@", r"\1", remote)
    return re.split("[?#]", without_user)[0]


def _git(*arguments: str) -> str:
    try:
        return subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
