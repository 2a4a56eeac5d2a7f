from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.ui.demo import Demo
from tests.ui.rules import FourRules


class DemoRules(FourRules):
    changes = st.sampled_from(
        [{"n": 20}, {"n": 30}, {"fail": True}, {"fail": False}, {"view": "again"}, {"shape": "cos"}]
    )

    def open_page(self):
        return Demo()

    def files(self):
        for name, text in {"a.txt": "notes", "b.txt": "notes 123", "bad.txt": "other"}.items():
            (self.folder / name).write_text(text)
        return [("notes", path) for path in sorted(self.folder.glob("*.txt"))]

    def shows_its_upload(self, page):
        return page.settings.name != "wave"

    def made(self):
        return set(self.page.work.notes)

    @rule()
    def pin(self):
        self.act(self.page.view.keep_count)


def test_the_frame_keeps_the_four_rules():
    DemoRules.check(examples=6, steps=12)
