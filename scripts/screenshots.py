"""Take the README's pictures of the served explorer: `python -m scripts.screenshots`."""

import io
from pathlib import Path

from PIL import Image

from tests.driving import Visitor, chromium, serving

FOLDER = Path(__file__).parents[1] / "docs/images"
FOLDER.mkdir(exist_ok=True)
with serving(ready=True) as server, chromium() as browser:
    visitor = Visitor(browser, server.link)
    for page in ("alignment", "kernel", "regression", "map"):
        visitor.open(page).page.wait_for_timeout(1500)
        Image.open(io.BytesIO(visitor.settle().page.screenshot())).save(FOLDER / f"{page}.png", optimize=True)
    visitor.close()
