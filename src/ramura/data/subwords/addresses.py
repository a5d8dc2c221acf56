"""Web and mail addresses, which are one word whatever their letters spell."""

import regex

_PATH = "[!#-;=?-~]{0,2000}[A-Za-z0-9/]"
# A top-level domain is taken only from this list, since people leave out the space after a stop.
_TOP_LEVEL = "com|org|net|edu|gov|info|biz|io|app|dev|ac|eu|us|uk|fr|de|ro|vn|id|ru|cn|jp|kr|br|nl|pl|cz|ch|au"  # noqa: E501

ADDRESSES = {
    "url": rf"(?:https?://|www\.){_PATH}",
    "email": r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    "domain": rf"(?:[A-Za-z0-9-]{{1,63}}\.){{1,6}}(?:{_TOP_LEVEL})(?:\.[a-z]{{2}})?(?:/{_PATH})?",
}
ADDRESS = regex.compile("|".join(ADDRESSES.values()), regex.IGNORECASE)


def is_address(word: str) -> bool:
    return "." in word and ADDRESS.fullmatch(word) is not None
