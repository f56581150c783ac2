"""Keeps a download on the server until its browser has had time to fetch it."""

import time

from streamlit.runtime import media_file_manager
from streamlit.runtime.media_file_storage import MediaFileKind

SECONDS_TO_FETCH = 120


class _KeptUntilFetched(media_file_manager.MediaFileMetadata):
    def __init__(self, kind: MediaFileKind = MediaFileKind.MEDIA) -> None:
        super().__init__(kind)
        self._made_at = time.monotonic()

    def mark_for_delete(self) -> None:
        if time.monotonic() - self._made_at > SECONDS_TO_FETCH:
            super().mark_for_delete()


def keep_downloads_until_fetched() -> None:
    """Stop Streamlit from deleting a download before the browser has fetched it.

    A file that is made on a click belongs to no session, so Streamlit deletes it once any two page
    runs have ended, whoever's they are. There is no setting for that, so its class is replaced.
    """
    media_file_manager.MediaFileMetadata = _KeptUntilFetched  # type: ignore[misc]
