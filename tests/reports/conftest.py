from tests.vectors import encode_each_text_once  # noqa: F401
