"""No command reaches for the network unasked, and none writes a path or a token into its output."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from zoo.data.reef import draw_labelled_reef, draw_point_counts

TOKEN = "hf_" + "s" * 34
TOY = "--set size=64 --set epochs=1 --set epoch_photos=1 --set pretrained=false"
COMMANDS = f"""list
info apgnet-dino
data check colonies --out out/check
data split colonies --out out/set --shares 2/1/1
data convert colonies --to yolo --out out/yolo
train yolo11n --data out/set --out out/yolo-run {TOY}
train mit_b0+segformer --data out/set --out out/mmseg-run {TOY}
train demo --data out/set --out out/run --teacher out/mmseg-run {TOY}
train demo --data points --out out/points-run {TOY}
evaluate out/run --data out/set --out out/scores
compare out/run out/mmseg-run --data out/set --out out/compared
predict colonies --model out/yolo-run --out out/found --runtime openvino
score out/found/predictions.json colonies
enhance colonies --out out/enhanced
export out/points-run --out out/model.onnx
export out/yolo-run --out out/model.xml
survey colonies --model out/model.onnx --out out/survey --export coralnet,anylabeling
survey points --out out/point-survey
plugin check erf
"""
# One process for all, since each would spend most of its time on the same imports.
SCRIPT = """
import os, sys
from zoo.cli.main import main
for line in sys.argv[1].splitlines():
    words = [os.path.abspath(w) if os.path.exists(w) or "/" in w[:4] and w[0] == "o" else w
             for w in line.split()]
    try:
        main(words)
    except SystemExit as stop:
        assert not stop.code, line
"""


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    home = tmp_path_factory.mktemp("private-home")
    draw_labelled_reef(home / "colonies", 8)
    draw_point_counts(home / "points", {"dive": 4})
    trace = ["strace", "-f", "--seccomp-bpf", "-o", "trace", "-e", "trace=%network"]
    # The trace shows each attempt, and the attempt itself fails before anything is sent.
    trace += ["-e", "inject=connect,sendto,sendmsg,sendmmsg:error=ENETUNREACH"]
    kept = ("PATH", "OMP_NUM_THREADS", "PYTHONPATH")
    environment = {key: os.environ[key] for key in kept if key in os.environ}
    found = subprocess.run(
        [*trace, sys.executable, "-c", SCRIPT, COMMANDS],
        cwd=home,
        env={**environment, "HOME": str(home), "HF_TOKEN": TOKEN},
        capture_output=True,
        text=True,
    )
    assert found.returncode == 0, found.stderr
    return home


def test_no_process_or_thread_names_an_internet_address(traced):
    calls = (traced / "trace").read_text().splitlines()
    assert any("exited with 0" in call for call in calls)
    assert [call for call in calls if re.search(r"(connect|send\w+|listen)\(.*AF_INET", call)] == []


def test_what_is_handed_on_holds_no_home_path_or_token(traced):
    # These two stay with their owner, and must find the photos again or resume.
    private = {"survey.sqlite", "last.ckpt"}
    files = [path for path in (traced / "out").rglob("*") if path.is_file()]
    assert len(files) > 100
    leaking = []
    for path in files:
        contents = [path.read_bytes()]
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        secrets = (TOKEN, traced.name, sys.prefix)
        if any(secret.encode() in each for each in contents for secret in secrets):
            leaking.append(path.relative_to(traced).as_posix())
    assert [name for name in leaking if name.split("/")[-1] not in private] == []
