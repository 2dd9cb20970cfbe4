"""The self-contained pages. Whatever is put into one stays text."""

from typing import Any

import jinja2


def render(page: str, **values: Any) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("cluster_lib.runs", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(f"{page}.html").render(**values)
