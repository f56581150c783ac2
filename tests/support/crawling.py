"""Everything that the dashboard sends to a browser, found by following its tabs and links."""

import io
import re
import zipfile
from collections import deque
from urllib.parse import parse_qsl, urlencode

from tests.support.pages import deferred, open_page, page_names

LINK = re.compile(
    rb"(%s)\?(cohort=[\w%%&=.+-]*?&patient=SIM-\d{6})" % "|".join(page_names()).encode()
)


def crawl(starts):
    """Yields each place with all that was sent for it. `starts` are pages with their parameters.

    Of the links to patients, one is followed to each page, and one more that names a record.
    """
    waiting, kinds_of_link = deque(starts), set()
    while waiting:
        page, query = waiting.popleft()
        app, place = open_page(page, details="true", **query), f"{page}?{urlencode(query)}"
        nodes = [*app.main, *app.sidebar]
        # Tables and charts are in these messages whole, with what only a hover would show.
        sent = b"".join(node.proto.SerializeToString() for node in nodes if node.proto)
        yield place, sent
        for button in app.download_button:
            if button.proto.deferred_file_id:  # The others are empty templates.
                yield f"{place}, download {button.label}", _unpacked(deferred(button))
        waiting.extend((page, query | tab) for tab in _other_tabs(nodes) if not tab.keys() & query)
        for target, address in LINK.findall(sent):
            linked = dict(parse_qsl(address.decode()))
            if (kind := (target, "record" in linked)) not in kinds_of_link:
                kinds_of_link.add(kind)
                waiting.append((target.decode(), linked))


def _other_tabs(nodes):
    for node in nodes:
        if node.type == "tab_container" and (key := node.proto.tab_container.query_param_key):
            _, *others = node.children.values()
            yield from ({key: tab.label} for tab in others)


def _unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))
