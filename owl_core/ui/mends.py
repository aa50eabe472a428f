"""Two habits of Streamlit's server that no setting turns off. Tests fail if a new version moves either."""

import sys


def apply() -> None:
    from streamlit import net_util
    from streamlit.runtime import memory_media_file_storage as downloads

    # When a page of another site connects, it asks an outside service for its own address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    # It tells large downloads apart by three samples, so a file with one text changed could be served as the old
    # one, or as another visitor's.
    vars(downloads).update(_PARTIAL_HASH_THRESHOLD=sys.maxsize)
