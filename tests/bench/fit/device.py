"""Setting up a device."""

import json
import os
import re
import subprocess

from ..setting import Setting
from .probe import Site


def open_site(setting: Setting) -> tuple[Site, int]:
    """Also sets the environment of the processes that will use the device, and gives its lanes."""
    if prefix := setting.prefixes.get("opencl"):
        # NumPy would load the system's first, which may be too old for conda-forge's builds.
        preloaded = os.environ.get("LD_PRELOAD", "")
        os.environ["LD_PRELOAD"] = f"{prefix}/lib/libstdc++.so.6 {preloaded}"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    command = [f"{setting.build}/bin/clpool", "devices", "--json", "--device", setting.device]
    listing = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    profile = json.loads(listing)[0]
    runtime, lanes = re.split(r"\W", profile["platform"])[0], profile["vector_width"]
    site = Site(setting.build, setting.device, setting.build / "fit" / f"{runtime}-{lanes}")
    site.folder.mkdir(parents=True, exist_ok=True)
    site.profile.write_bytes(listing)
    return site, lanes
