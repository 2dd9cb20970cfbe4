"""Prints docs/settings.md from the settings' declarations: make reference."""

from cluster_lib.runs.commands import COMMANDS, METHODS
from cluster_lib.runs.settings import FitSettings, JobSettings, RunSettings
from cluster_lib.settings import PointSettings, Setting, Settings, declared


def values_of(setting: Setting) -> str:
    if setting.choices:
        return ", ".join(f"`{choice}`" for choice in setting.choices)
    if setting.kind is int and setting.limits and setting.limits[1] < 2**31:
        return f"{setting.limits[0]:,} to {setting.limits[1]:,}"
    return {int: "whole number", float: "number", str: "text", list: "names", bool: "true, false"}[
        setting.kind
    ]


def section(title: str, settings: type, in_python: bool = True) -> str:
    inherited = {one for base in settings.__mro__[1:-1] for one in declared(base)}
    lines = [
        f"| {f'`{one.param}`' if in_python else ''} | `--{one.flag}` | {values_of(one)} | "
        f"{'' if one.default is None else f'`{one.default}`'} | {one.help} |"
        for one in declared(settings)
        if one not in inherited
    ]
    heading = [f"\n## {title}\n", "| Python | Flag | Values | Default | Meaning |", "|---|---|---|---|---|"]
    return "\n".join([*heading, *lines, ""]) if lines else ""


def reference() -> str:
    introduction = "# Settings\n\n`make reference` writes this page from the settings' declarations.\n"
    sections = [section("Every method", Settings), section("The point methods", PointSettings)]
    sections += [section(name, command.settings, name in METHODS) for name, command in COMMANDS.items()]
    jobs = {
        "Every command": JobSettings,
        "Commands that write a run": RunSettings,
        "Commands that fit": FitSettings,
    }
    return introduction + "".join(sections + [section(*job, in_python=False) for job in jobs.items()])


if __name__ == "__main__":
    print(reference(), end="")
