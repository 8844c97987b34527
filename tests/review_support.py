"""Drawn surveys with known answers, and a stand-in reviewer, for the review's tests."""

from survey_support import picture, save

import zoo
from zoo.survey.review.population import Wishes
from zoo.survey.review.server import open_desk

MODEL = "secret-net"
# As confidences: 0.4, 0.6, 0.8 and 0.96.
SHADES = (102, 153, 204, 245)


def draw_photos(folder, numbers):
    """Four colonies in each: three of the first class and one of the third, of each shade."""
    for number in numbers:
        boxes = [
            (8 + 30 * place, 10 + number % 40, 28 + 30 * place, 40 + number, colour)
            for place, shade in enumerate(SHADES)
            for colour in [(0, 0, shade) if place == number % 4 else (shade, 0, 0)]
        ]
        save(folder / f"{number:02}.png", picture(*boxes))
    return folder


def surveyed(tmp_path, photos=3, **options):
    zoo.survey(draw_photos(tmp_path / "card", range(photos)), tmp_path / "out", MODEL, **options)
    return tmp_path / "out"


def confident(member):
    return "correct" if member.confidence > 0.5 else "incorrect"


def judge(folder, rule=confident, reviewer="Ana", **wishes):
    """Gives each sampled detection what `rule` says: a verdict, its fields, or nothing."""
    with open_desk([folder], Wishes(**wishes)) as desk:
        for id in [id for id in desk.cards if id not in desk.work(reviewer).verdicts]:
            if said := rule(desk.cards[id].member):
                desk.judge(id, reviewer, **(said if isinstance(said, dict) else {"verdict": said}))
        return list(desk.cards)


def search(folder, missed, reviewer="Ana", **wishes):
    """Searches each sampled photo. `missed` lists the taxa that are marked, by image."""
    with open_desk([folder], Wishes(**wishes)) as desk:
        for id, sheet in desk.sheets.items():
            for number, taxon in enumerate(missed.get(sheet.scene.image.name, [])):
                desk.mark(id, reviewer, name=str(number), x=20 + number, y=100, taxon=taxon)
            desk.search(id, reviewer, True)
