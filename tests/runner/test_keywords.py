"""An editor can complete and check every keyword of the workspace's methods."""

import inspect
from typing import Unpack, get_origin

from lakatos import Workspace


def test_no_method_but_in_background_takes_untyped_keywords():
    untyped = {
        name
        for name, method in inspect.getmembers(Workspace, inspect.isfunction)
        for each in inspect.signature(method).parameters.values()
        if each.kind is each.VAR_KEYWORD and get_origin(each.annotation) is not Unpack
    }
    assert untyped == {"in_background"}
