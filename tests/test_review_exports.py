"""Verdicts in the survey's report, its Darwin Core archive and its labels for training."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from review_support import MODEL, judge, search, surveyed
from survey_support import CERVICORNIS, LOBATA, PALMATA, by_colour, picture, save, tables_in
from test_survey_exports import read_archive

import zoo

# Squares of 400 px, each with its own confidence, by which the stand-in reviewer knows it.
VERDICTS = {
    250: "correct",
    240: None,
    230: "uncertain",
    220: {"verdict": "incorrect", "reason": "wrong taxon", "taxon": "porites_lobata"},
    210: {"verdict": "incorrect", "reason": "wrong taxon"},
    200: {"verdict": "incorrect", "reason": "poor mask"},
    190: {"verdict": "incorrect", "reason": "not coral"},
    180: "duplicate",
}
SQUARE = 100 * 400 / 128**2


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    return by_colour(monkeypatch)


def rerun(tmp_path, **options):
    (tmp_path / "places.csv").write_text(
        "image,date,latitude,longitude\na.png,2018-08-28,17.9,-67\n"
    )
    options |= {"export": "darwin-core,anylabeling", "metadata": tmp_path / "places.csv"}
    return zoo.survey(tmp_path / "card", tmp_path / "out", MODEL, **options)


def reviewed(tmp_path, boxes, verdicts, **options):
    save(tmp_path / "card/a.png", picture(*boxes))
    rerun(tmp_path, **options)
    before = tables_in(tmp_path / "out")
    judge(tmp_path / "out", lambda each: verdicts[round(255 * each.confidence)])
    search(tmp_path / "out", {"a.png": [CERVICORNIS]})
    assert not rerun(tmp_path, **options)["skipped"]
    assert tables_in(tmp_path / "out") == before
    return tmp_path / "out"


@pytest.fixture
def out(tmp_path):
    corners = [(4 + 30 * (number % 4), 4 + 30 * (number // 4)) for number in range(8)]
    boxes = [
        (x, y, x + 20, y + 20, (red, 0, 0)) for (x, y), red in zip(corners, VERDICTS, strict=True)
    ]
    return reviewed(tmp_path, boxes, VERDICTS)


def occurrences(out):
    tables = read_archive(out / "darwin-core.zip")
    cover = {
        row["occurrenceID"]: row["measurementValue"] for row in tables["ExtendedMeasurementOrFact"]
    }
    assert len(cover) == len(tables["Occurrence"])
    return {
        (row["scientificName"], row["identificationVerificationStatus"]): (
            row["identifiedBy"].partition(" (")[0],
            int(row["individualCount"]),
            round(float(cover[row["occurrenceID"]]) / SQUARE, 2),
        )
        for row in tables["Occurrence"]
    }


def shapes(out):
    found = json.loads((out / "anylabeling/a.json").read_text())["shapes"]
    return sorted((each["label"], each.get("description", "")) for each in found)


def test_validated_records_have_rows_of_their_own(out):
    assert occurrences(out) == {
        (PALMATA, "ValidatedByHuman"): ("Ana", 1, 1),
        (PALMATA, "PredictedByMachine"): (MODEL, 2, 2),
        (LOBATA, "ValidatedByHuman"): ("Ana", 1, 1),
    }


def test_corrected_labels_are_a_data_set(out, tmp_path):
    assert shapes(out) == [
        *[(PALMATA, "")] * 5,
        (LOBATA, ""),
        ("missed", CERVICORNIS),
        ("to redraw", f"{PALMATA}: poor mask"),
        ("to redraw", f"{PALMATA}: wrong taxon"),
    ]
    assert "a point of 1 points labelled 'missed'" in str(zoo.check_data(out / "anylabeling"))
    again = zoo.survey(out / "anylabeling", tmp_path / "again")
    cover = {taxon: each["percent"] for taxon, each in again["cover"].items()}
    assert cover == pytest.approx({PALMATA: 5 * SQUARE, LOBATA: SQUARE})


def test_a_duplicate_gives_its_pixels_back_to_its_twin(tmp_path):
    boxes = (10, 10, 50, 50, (0, 200, 0)), (20, 20, 40, 40, (250, 0, 0))
    out = reviewed(tmp_path, boxes, {200: "correct", 250: "duplicate"}, level="genus")
    assert occurrences(out) == {("Acropora", "ValidatedByHuman"): ("Ana", 1, 4)}
    assert shapes(out) == [("Acropora", ""), ("missed", CERVICORNIS)]


def test_the_report_has_precision_and_recall_beside_cover(tmp_path):
    def report(**options):
        zoo.survey(tmp_path / "card", out, MODEL, **options)
        page = (out / "report.html").read_text(encoding="utf-8")
        return " ".join(re.sub("<[^>]*>", " ", page).split())

    out = surveyed(tmp_path)
    judge(out, lambda _: None)
    assert "unreviewed predictions" in report()
    judge(out, reviewer="<b>Ana</b>")
    assert "Recall unknown" in report()
    search(out, {"00.png": [LOBATA, LOBATA], "02.png": [PALMATA]})
    text = report()
    assert "unreviewed" not in text and "12 of 12 detections were reviewed" in text
    assert re.search(r"Precision 75% \d+ to \d+ Recall 75% \d+ to \d+", text)
    assert re.search(rf"{LOBATA} [\d. to]+ 67% \d+ to \d+ 50%", text)
    assert "One reviewer judged 12 of the 12 detections in random order, blind" in text
    assert "Precision 100%" in report(confidence=0.5)
    assert "unreviewed predictions" in report(level="genus")


def test_a_review_that_cannot_be_read_leaves_the_exports_as_they_were(out, tmp_path):
    before = shapes(out), occurrences(out)
    with closing(sqlite3.connect(out / "review.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    assert "has format 2" in rerun(tmp_path)["skipped"][0]["reason"]
    assert (shapes(out), occurrences(out)) == before
