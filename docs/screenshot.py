"""Remakes inspector.png from the sample runs. It needs `chromium` and the font Inter.

python docs/screenshot.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import turnstate
from turnstate.inspector import app

PROJECT = Path(__file__).parents[1]
sys.path.insert(0, str(PROJECT / "tests"))

from support.browsing import chromium, serving  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "runs.db")
    runs = subprocess.check_output([sys.executable, PROJECT / "examples/sample_runs.py"])
    compare = [sys.executable, "-m", "turnstate", "compare", "-", "--budget=12000", "--store", path]
    subprocess.run(compare, input=runs, check=True, stdout=subprocess.DEVNULL)
    with turnstate.open(path) as store, serving(app(store)) as url, chromium() as browser:
        tab = browser.new_page(viewport={"width": 1100, "height": 900}, device_scale_factor=2)
        tab.goto(f"{url}charts?session=aware-timestamps")
        charts = tab.locator(".pair").bounding_box()
        top = {"x": 0, "y": 0, "width": 1100, "height": charts["y"] + charts["height"] + 15}
        tab.screenshot(path=PROJECT / "docs/inspector.png", clip=top)
