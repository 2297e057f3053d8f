# Runs as Python starts, after the .pth files. It makes editable installs import the checkout's files in place of
# those in the user's working folders. drover writes FOLDERS and CHECKOUT above this text.
import os
import sys


def moved(value):
    if isinstance(value, str) and os.path.isabs(value):
        real = os.path.realpath(value)
        for folder in [CHECKOUT] + FOLDERS:
            if (real + "/").startswith(folder + "/"):
                return CHECKOUT + real[len(folder) :]
    elif type(value) is list:
        value[:] = [moved(item) for item in value]
    elif type(value) is dict:
        for key in list(value):
            value[key] = moved(value[key])
    return value


def move_attributes(owner):
    for name, value in list(getattr(owner, "__dict__", {}).items()):
        if not name.startswith("__") and moved(value) is not value:
            setattr(owner, name, moved(value))


moved(sys.path)
for name, module in list(sys.modules.items()):
    moved(getattr(module, "__dict__", {}).get("__path__"))
    if "editable" in name:
        move_attributes(module)
for finder in sys.meta_path:
    if "editable" in getattr(finder, "__module__", ""):
        move_attributes(finder)

if __name__ == "sitecustomize":
    # This file hides any other of its name, which still has to run.
    this = sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
