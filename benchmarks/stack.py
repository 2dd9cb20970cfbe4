"""The compose cluster, under a name of its own."""

import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORKERS = ["worker-1", "worker-2"]


class Stack:
    def __init__(self, data: Path) -> None:
        self.data, self.name = data, f"cluster-lib-{uuid.uuid4().hex[:8]}"
        ours = {
            "DATA": str(data),
            "COMPOSE_PROJECT_NAME": self.name,
            "IMAGE": "cluster-lib-test",
            "MASTER_UI_PORT": "0",
        }
        self.environment = os.environ | ours

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command = [str(ROOT / "scripts/compose"), *arguments]
        return subprocess.Popen(
            command,
            env=self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def compose(self, *arguments: str) -> str:
        process = self.start(*arguments)
        output = process.communicate()[0]
        if process.returncode:
            raise RuntimeError(f"compose {' '.join(arguments)} failed:\n{output[-5000:]}")
        return output

    def container(self, service: str) -> str:
        return self.compose("ps", "-q", service).split()[-1]


def docker(*arguments: str) -> str:
    return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout.strip()


@contextmanager
def running_stack(data: Path) -> Iterator[Stack]:
    """The folder must not exist yet."""
    stack = Stack(data)
    try:
        stack.compose("build")
        stack.compose("up", "-d", *WORKERS)
        yield stack
    finally:
        stack.compose("--profile", "job", "down", "--timeout", "0", "--remove-orphans")
