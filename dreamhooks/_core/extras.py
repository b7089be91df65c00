"""The optional packages. A plugin has no pip step, so each extra is built when it is first needed."""

import importlib
import importlib.util
import os
import sys

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import cache_dir
from dreamhooks._environment import Environment, lock_file

EXTRA_MODULES = {
    "mural": ("PIL",),
    "semantic": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
}


def require_extra(name: str) -> None:
    """Makes the extra importable. A download is announced on stderr."""
    if all(importlib.util.find_spec(module) for module in EXTRA_MODULES[name]):
        return
    if os.environ.get("DREAMHOOKS_ENVIRONMENT") or not os.path.isfile(lock_file(name)):
        raise DreamhooksError(
            f"The packages of the {name} extra are not installed.",
            f"Install them beside the others, with `pip install 'dreamhooks[{name}]'`.",
        )
    environment = Environment(cache_dir(), lock_file(name), EXTRA_MODULES[name])
    try:
        environment.ensure()
    except DreamhooksError as error:
        raise DreamhooksError(f"The {name} extra is not ready. {error.problem}", error.remedy) from error
    sys.path.append(environment.packages)
    importlib.invalidate_caches()
