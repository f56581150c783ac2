"""The plain page that a browser gets in place of the dashboard."""

from pathlib import Path

from jinja2 import Template
from starlette.responses import HTMLResponse

PAGE = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)


def notice(status: int, text: str, button: str, link: str) -> HTMLResponse:
    page = PAGE.render(text=text, button=button, link=link)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
