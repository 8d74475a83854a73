"""The ids that we give to posts and annotations which come with none."""

import hashlib
import re

FROM_A_FILE = "file-"  # starts the id of an annotation that was not made in the app
FILE_NAME = "source_file"  # a column that travels with a post whose id is its file's name
_MADE = re.compile(r"p[0-9a-f]{14}(?![0-9a-z])")


def made_id(author: str | None, text: str) -> str:
    """The same in every copy of the file, so that importing again adds nothing twice."""
    digest = hashlib.sha256(f"{author}\0{text}".replace("\r\n", "\n").encode())
    return f"p{digest.hexdigest()[:14]}"


def stem_of_made(post_id: str) -> str | None:
    """The id without the ending that tells repeats apart. None for a user's own id."""
    match = _MADE.match(post_id)
    return match and match[0]
