import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import hermes, setup_file
from serving import wait_until

from hermes_agent.report.terminal import step_view


def rows_in(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("step", "status", "verdict"),
    [("-3 + 5 = 2", 0, "correct"), ("7/2 = 3", 1, "incorrect"), ("hello", 3, "undecided")],
)
def test_verify(step, status, verdict):
    run = hermes("verify", step, "--json", "--no-model")
    assert (run.returncode, json.loads(run.stdout)["verdict"]) == (status, verdict)


@pytest.mark.parametrize(
    ("step", "number", "other"),
    [
        ("17 * 23 = 391", "391", "392"),
        ("17 * 23 = 392", "17", "18"),
        ("(x + 41)^2 = x^2 + 82x + 1681", "1681", "1682"),
        ("C(52, 5) = 2598960", "2598960", "2598961"),
        ("46 cos(120°) + √4 = -21", "-21", "-22"),
        ("The derivative of 37x^2 is 74x.", "74", "75"),
        ("(3 + 4i)/(1 - 2i) + 78 = 77 + 2i", "77", "76"),
    ],
)
def test_certificates(tool, stock_lean, tmp_path, step, number, other):
    file, certificate = tmp_path / "c.lean", tool.check([step])[0].certificate()
    file.write_text(certificate)
    accepted = stock_lean(file)
    assert accepted.returncode == 0 and "sorry" not in accepted.stdout and "import" not in certificate
    library, mark, claims = certificate.rpartition("# The claims")
    file.write_text(library + mark + claims.replace(number, other))
    assert number in claims and stock_lean(file).returncode != 0


def test_the_certificate_option(tmp_path):
    file = tmp_path / "c.lean"
    assert hermes("verify", "2 + 2 = 4", "--certificate", file).returncode == 0
    written = file.read_text()
    run = hermes("verify", "hello", "--certificate", file)
    assert "(2 + 2 : Rat) = 4" in written == file.read_text() and "no theorem" in run.stderr
    file.write_text("1 + 1 = 2")
    with file.open() as step:
        assert "is the input" in hermes("verify", "-", "--certificate", file, stdin=step).stderr


def test_check_keeps_the_rows_around_a_broken_one(tmp_path):
    rows = [
        json.dumps({"id": {"a": 1}, "problem": "Let x = 2.", "steps": ["So 3x = 6.", "6 + 1 = 8"], "label": 1}),
        "",
        "{broken",
        json.dumps({"steps": "1 = 1"}),
        json.dumps({"solution": "1 + 1 = 2\n\nDone.", "label": -1}),
    ]
    given, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    given.write_bytes(b"\xef\xbb\xbf" + "\r\n".join(rows).encode() + b"\n\xff\xfe\n")
    run = hermes("check", given, "--output", output, "--no-model")
    first, second = rows_in(output.read_text())
    assert (first["id"], first["first_error"], [step["verdict"] for step in first["steps"]]) == (
        {"a": 1},
        1,
        ["correct", "incorrect"],
    )
    assert (second["id"], second["first_error"], len(second["steps"])) == (3, -1, 2)
    assert run.returncode == 2 and all(f"line {line}:" in run.stderr for line in (3, 4, 6)) and "F1 100.0" in run.stdout


def test_check_counts_the_rows_that_its_score_leaves_out(tmp_path):
    given = tmp_path / "in.csv"
    given.write_text("solution,label\n1 + 1 = 3,0\n1 + 1 = 2,-1\n2 + 2 = 5,n/a\n2 + 2 = 4,\n")
    assert "F1 100.0.\nLeft out of that, since their `label` is no whole number: 2." in hermes("check", given).stderr


def test_check_streams_many_rows_in_order(tmp_path):
    given = tmp_path / "in.jsonl"
    given.write_text("".join(json.dumps({"steps": [f"{n} * 3 = {n * 3 + (n == 2500)}"]}) + "\n" for n in range(3000)))
    run = hermes("check", given)
    assert [(row["id"], row["first_error"]) for row in rows_in(run.stdout)] == [
        (n, 0 if n == 2500 else -1) for n in range(3000)
    ]
    assert run.returncode == 1


def test_a_reader_that_leaves_is_no_refutation(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"steps": ["1 = 1"]}\n' * 3000)
    command = [Path(sys.executable).with_name("hermes"), "check", tmp_path / "in.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 2)


def test_no_output_overwrites_the_input_or_replaces_a_file_for_nothing(tmp_path):
    given, link, empty = tmp_path / "in.jsonl", tmp_path / "link.jsonl", tmp_path / "empty.jsonl"
    given.write_text('{"steps": []}\n')
    link.hardlink_to(given)
    empty.touch()
    for source, cause in ((given, "is the input"), (empty, "no solutions"), (tmp_path / "missing", "No such file")):
        run = hermes("check", source, "--output", link)
        assert run.returncode == 2 and cause in run.stderr and run.stderr.count("\n") == 1
    assert given.read_text() == '{"steps": []}\n'


def test_in_a_terminal_check_shows_progress_and_marks_the_claim(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"steps": ["Then 6 * 7 = 43 here"]}))
    screen, terminal = pty.openpty()
    command = [Path(sys.executable).with_name("hermes"), "check", tmp_path / "in.jsonl"]
    subprocess.run(
        command, stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}, timeout=120
    )
    shown = os.read(screen, 2**16).decode()
    assert "Checking" in shown and "Then \x1b[1;4;31m6 * 7 = 43" in shown


def test_text_stays_text_in_the_terminal(tool):
    shown = step_view(tool.check(["[bold]\x1b[2J. 1 + 1 = 3"])[0]).plain
    assert "[bold]" in shown and "\x1b" not in shown


def test_doctor(tmp_path):
    assert Path(json.loads(hermes("doctor", "--json").stdout)["lean"]).is_file()
    bare = hermes("doctor", env={"HERMES_CACHE": str(tmp_path / "none")})
    assert "missing" in bare.stdout and not (tmp_path / "none").exists()


def test_a_killed_check_keeps_the_earlier_results(tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(f'{{"steps": ["{n} + 1 = {n + 1}"]}}\n' for n in range(200_000)))
    output.write_text("earlier\n")
    output.chmod(0o600)
    with subprocess.Popen([Path(sys.executable).with_name("hermes"), "check", source, "--output", output]) as process:
        [partial] = wait_until(lambda: [file for file in tmp_path.glob("*.partial") if file.stat().st_size])
        process.kill()
    assert output.read_text() == "earlier\n" and json.loads(partial.read_text().partition("\n")[0])["id"] == 0
    (link := tmp_path / "link.jsonl").symlink_to(output)
    assert hermes("check", "--output", link, input="1 + 1 = 2").returncode == 0
    assert json.loads(output.read_text())["first_error"] == -1 and output.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.glob("*.partial")) == [partial]
    assert "first_error" in hermes("check", "--output", "/dev/stdout", input="1 + 1 = 2").stdout


@pytest.mark.parametrize("command", [["check", "--output"], ["check", "--html"], ["verify", "1 = 1", "--certificate"]])
@pytest.mark.parametrize("name", ["setup.json", "generator.py"])
def test_no_output_replaces_a_config(tmp_path, command, name):
    setup = setup_file(tmp_path, "model_path = 'm'")
    before = (tmp_path / name).read_text()
    for option, variable in ((["--setup", setup], {}), ([], {"HERMES_SETUP": str(setup)})):
        run = hermes(*command, tmp_path / name, *option, input="1 = 1", env=os.environ | variable)
        assert run.returncode == 2 and "not overwritten" in run.stderr
    assert (tmp_path / name).read_text() == before
