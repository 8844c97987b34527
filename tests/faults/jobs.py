"""The five jobs that are put through faults: how each is run, and what must hold afterwards."""

import contextlib
import csv
import json
import re
import shutil
import signal
import threading
import urllib.request
from http.client import HTTPException

import torch

import zoo
from faults.process import Command
from zoo.data.reef import draw_reef
from zoo.predict.exported import read_export
from zoo.survey.review.population import Wishes
from zoo.survey.review.server import open_desk

TOY = ["--set", "size=64", "--set", "epochs=3", "--set", "batch_size=4", "--device", "cpu"]


class Job:
    """`check` runs after a fault, and `result` once the same command has finished."""

    def __init__(self, inputs):
        self.inputs, self.model = inputs, inputs / "model"

    def prepare(self, folder):
        folder.mkdir(parents=True)

    def start(self, folder, fault):
        command = Command(self.arguments(folder), folder, fault)
        command.timer = threading.Timer(fault.after_seconds, command.signal, [fault.sent])
        if fault.after_seconds is not None:
            command.timer.start()
        return command

    def finish(self, command, folder):
        command.finish().timer.cancel()
        return command


class Train(Job):
    def arguments(self, folder):
        return ["train", "demo", "--data", self.inputs / "reef", "--out", folder, "--resume", *TOY]

    def check(self, folder, printed, expected):
        told = len(re.findall(r"^Epoch \d+ \(", printed, re.MULTILINE))
        if told or (folder / "last.ckpt").exists():
            saved = torch.load(folder / "last.ckpt", weights_only=True)["record"]["history"]
            assert len(saved) >= told, "an epoch was reported, and then lost"
        if (folder / "model").exists():
            zoo.load(folder / "model")

    def result(self, folder):
        with (folder / "history.csv").open(encoding="utf-8") as file:
            history = [{**row, "seconds": 0} for row in csv.DictReader(file)]
        names = sorted(path.name for path in folder.glob("[!.]*"))
        return history, names, (folder / "model/model.safetensors").read_bytes()


class Survey(Job):
    def arguments(self, folder):
        options = ["--export", "coralnet", "--runtime", "torch"]
        return [
            "survey",
            self.inputs / "reef/train/images",
            "--model",
            self.model,
            "--out",
            folder,
            *options,
        ]

    def check(self, folder, printed, expected):
        assert self.result(folder).items() <= expected.items(), "a table is not whole"

    def result(self, folder):
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*.csv")}


class Pull(Job):
    def arguments(self, folder):
        return ["pull", "hf:lab/reef", "--out", folder / "copy"]

    def check(self, folder, printed, expected):
        assert self.result(folder) in ({}, expected), "the copy is not whole"

    def result(self, folder):
        return {path.name: path.read_bytes() for path in folder.glob("copy/*")}


class Export(Job):
    def arguments(self, folder):
        return ["export", self.model, "--out", folder / "reef.xml"]

    def check(self, folder, printed, expected):
        assert not (folder / "reef.xml").exists() or self.result(folder) == expected

    def result(self, folder):
        return read_export(folder / "reef.xml")[1]


class Review(Job):
    """A stand-in reviewer judges each detection over HTTP, and then presses Ctrl+C."""

    def prepare(self, folder):
        shutil.copytree(self.inputs / "survey", folder)
        with open_desk([self.inputs / "reviewed"], Wishes(sample=30)) as desk:
            self.cards = list(desk.cards)
        self.acknowledged = set()

    def arguments(self, folder):
        return ["review", folder, "--sample", 30, "--no-browser"]

    def finish(self, command, folder):
        while (line := command.line()) and "http://" not in line:
            pass
        with contextlib.suppress(OSError, HTTPException):
            for number, card in enumerate(self.cards if line else ()):
                verdict = {"reviewer": "A", "verdict": ("correct", "incorrect")[number % 3 == 0]}
                address = f"{line[line.index('http://') :].strip()}api/judging/{card}"
                headers = {"Content-Type": "application/json"}
                request = urllib.request.Request(address, json.dumps(verdict).encode(), headers)
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
                self.acknowledged.add(card)
        if line:
            command.signal(signal.SIGINT)
        return super().finish(command, folder)

    def check(self, folder, printed, expected):
        with open_desk([folder], Wishes(sample=30)) as desk:
            assert self.acknowledged <= desk.work("A").verdicts.keys(), "a verdict was lost"
        assert (folder / "report.html").read_text(encoding="utf-8").rstrip().endswith("</html>")

    def result(self, folder):
        return zoo.precision(folder)


JOBS = {job.__name__.lower(): job for job in (Train, Survey, Review, Pull, Export)}


def make_inputs(inputs):
    reef = draw_reef(inputs / "reef", {"train": 20}, (96, 128))
    run = zoo.train("demo", reef, inputs / "run", size=64, epochs=8, batch_size=4, device="cpu")
    run.model.save(inputs / "model")
    zoo.survey(reef / "train/images", inputs / "survey", inputs / "model", runtime="torch")
    shutil.copytree(inputs / "survey", inputs / "reviewed")
    zoo.push(inputs / "model", "lab/reef")
