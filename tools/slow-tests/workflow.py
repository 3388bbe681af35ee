"""Runs the GitHub Actions workflow of a manual's page on this machine.

Usage: workflow.py PAGE REPOSITORY FOLDER

Each job has an empty folder of its own, in FOLDER, and sees only what it checks out or downloads.
The three actions that the manual uses are imitated. Any other action, major version or input is an
error.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

Table = dict[str, Any]


class Runner:
    """Runs jobs one after another, and keeps their artefacts in `folder/artifacts`."""

    def __init__(self, repository: Path, folder: Path) -> None:
        self.repository = repository
        self.artifacts = folder / "artifacts"
        self.workspace = folder / "workspace"

    def job(self, job: Table) -> None:
        """Runs `job` once for each combination of its matrix."""
        matrix = job.get("strategy", {}).get("matrix", {})
        for values in itertools.product(*matrix.values()):
            steps = yaml.safe_dump(job["steps"], width=sys.maxsize)
            for name, value in zip(matrix, values, strict=True):
                steps = steps.replace(f"${{{{ matrix.{name} }}}}", str(value))
            self.workspace.mkdir(parents=True)
            for step in yaml.safe_load(steps):
                self.step(step)
            shutil.rmtree(self.workspace)

    def step(self, step: Table) -> None:
        """Carries out one step, and raises if it fails."""
        inputs = step.get("with", {})
        if unknown := inputs.keys() - {"name", "path", "merge-multiple"}:
            sys.exit(f"error: {', '.join(sorted(unknown))} is not imitated")
        match step.get("uses", ""):
            case "":
                subprocess.run(["bash", "-exc", step["run"]], cwd=self.workspace, check=True)
            case "actions/checkout@v7":
                subprocess.run(["git", "clone", "-q", self.repository, self.workspace], check=True)
                (self.workspace / "target").symlink_to(os.environ["CARGO_TARGET_DIR"])
            case "actions/upload-artifact@v7":
                self.upload(inputs["name"], inputs["path"])
            case "actions/download-artifact@v8":
                self.download(inputs.get("name"), inputs.get("merge-multiple", False))
            case action:
                sys.exit(f"error: {action} is not imitated")

    def upload(self, name: str, pattern: str) -> None:
        """Keeps the files that match, and those in folders that do. Their modes are lost."""
        artifact = self.artifacts / name
        artifact.mkdir(parents=True)
        for found in self.workspace.glob(pattern):
            if found.is_dir():
                shutil.copytree(found, artifact, copy_function=shutil.copyfile, dirs_exist_ok=True)
            else:
                shutil.copyfile(found, artifact / found.name)
        if not any(artifact.iterdir()):
            sys.exit(f"error: {pattern} has nothing to upload")

    def download(self, name: str | None, is_merged: bool) -> None:
        """Fetches one artefact, or all of them: several go in a folder each, unless merged."""
        artifacts = [self.artifacts / name] if name else list(self.artifacts.iterdir())
        for artifact in artifacts:
            is_flat = is_merged or len(artifacts) == 1
            place = self.workspace if is_flat else self.workspace / artifact.name
            shutil.copytree(artifact, place, dirs_exist_ok=True)


def main() -> None:
    """Runs the page's one workflow, whose jobs must each follow the one that it needs."""
    page, repository, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    [workflow] = re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    runner, before = Runner(repository, folder), None
    for name, job in yaml.safe_load(workflow)["jobs"].items():
        if job.get("needs") != before:
            sys.exit(f"error: {name} does not wait for {before}")
        runner.job(job)
        before = name


if __name__ == "__main__":
    main()
