"""Drive the brush canvas in a browser, for the tests and the benchmark."""

import time

from playwright.sync_api import expect


class Painter:
    """Positions are x and y in the pixels of a scene of `shape`, which must be fitted to the view."""

    def __init__(self, visitor, shape):
        self.visitor, self.page, self.shape = visitor, visitor.page, shape
        self.canvas = self.page.locator(".qviz-canvas canvas").first
        self.devtools = visitor.context.new_cdp_session(self.page)
        # Pen and touch events all bear this time, so that a slow machine does not stretch a gesture.
        self.moment = {"timestamp": time.time()}

    def on_screen(self, x, y):
        box, (height, width) = self.canvas.bounding_box(), self.shape
        scale = min(box["width"] / width, box["height"] / height)
        return (
            box["x"] + box["width"] / 2 + (x - width / 2) * scale,
            box["y"] + box["height"] / 2 + (y - height / 2) * scale,
        )

    def stroke(self, first, *rest, lift=True):
        self.page.mouse.move(*self.on_screen(*first))
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*self.on_screen(*point), steps=2)
        if lift:
            self.page.mouse.up()

    def touch(self, kind, *fingers):
        """Start, move or end a touch, with a position for each finger that is down."""
        points = [dict(zip("xy", self.on_screen(*at), strict=True), id=n) for n, at in enumerate(fingers)]
        self.devtools.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points} | self.moment
        )

    def pen(self, first, last):
        for kind, at in [("Pressed", first), ("Moved", last), ("Released", last)]:
            event = {"type": f"mouse{kind}", "pointerType": "pen", "button": "left", "force": 0.5}
            event |= dict(zip("xy", self.on_screen(*at), strict=True), buttons=int(kind != "Released"))
            self.devtools.send("Input.dispatchMouseEvent", event | self.moment)

    def press(self, *keys):
        self.page.locator(".qviz-canvas").focus()
        for key in keys:
            self.page.keyboard.press(key)

    def colour(self, x, y):
        """Return the colour drawn at a position."""
        read = """async (canvas, [x, y]) => {
            await new Promise(requestAnimationFrame);
            const box = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data];
        }"""
        return "#" + bytes(self.canvas.evaluate(read, self.on_screen(x, y))[:3]).hex().upper()

    def reaches(self, counts):
        """Wait until the kernel reports these counts, without waiting for their map."""
        expect(self.page.locator(".qviz-canvas-classes small")).to_have_text(
            [f"{count:,} px" for count in counts], timeout=self.visitor.timeout
        )

    def counts(self):
        """Return the kernel's count of painted pixels in each class, once it has answered."""
        self.visitor.settle()
        notes = self.page.locator(".qviz-canvas-classes small").all_inner_texts()
        return [int(note.removesuffix(" px").replace(",", "") or 0) for note in notes]
