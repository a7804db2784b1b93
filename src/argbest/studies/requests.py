"""Requests that may come twice, and take effect once."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from argbest.errors import InputError
from argbest.results import plain
from argbest.studies.log.journal import Journal
from argbest.studies.storage.rows import Request

MAX_KEY = 200


def once(journal: Journal, key: str, request: Any, action: Callable[[], Any]) -> Any:
    """Return the stored reply to this key, or else act, and store the reply with the events."""
    if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY:
        raise InputError(f"A request's key is text of 1 to {MAX_KEY} characters.", "key")
    digest = hashlib.sha256(json.dumps(plain(request), sort_keys=True).encode()).hexdigest()
    with journal.writing(), journal.store.transaction(write=True) as rows:
        for earlier in rows.requests(key):
            if earlier.digest != digest:
                raise InputError(
                    f"The key {key!r} was used for a different request. Give each its own.", "key"
                )
            return earlier.reply
        reply = plain(action())
        rows.save_request(Request(key, digest, reply))
        return reply
