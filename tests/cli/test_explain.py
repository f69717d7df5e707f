from tests.commands import answer, refusal, run

PLACE = {"op_type", "op_name", "step", "iteration", "device_name", "file_path", "line", "code"}


def test_json_has_the_promised_keys(warehouse_of):
    report = answer(warehouse_of("attention_zero_weights"), "explain", "attention_zero_weights")
    assert report.keys() >= {"run", "verdict", "origin", "path", "harmless", "caveats"}
    for place in (report["origin"], *report["path"], *report["harmless"]):
        assert place.keys() >= PLACE | {"tensor_id"}


def test_fits_one_screen(warehouse_of):
    done = run(warehouse_of("attention_zero_weights"), "explain", "attention_zero_weights")
    lines = done.stdout.splitlines()
    assert lines[0].split(maxsplit=1) == ["FOUND", "RealDiv at attention.py:30, step 6"]
    assert any(line.split()[:4] == [">", "30", "|", "per_sequence"] for line in lines)
    assert "zero divided by zero" in " ".join(done.stdout.split())
    assert "causal_mask" in done.stdout
    assert len(lines) <= 30
    assert "\x1b" not in done.stdout


def test_says_how_to_record_when_it_cannot_tell(warehouse_of):
    done = run(warehouse_of("log_of_zero_no_tensor"), "explain", "log_of_zero_no_tensor")
    assert (done.exit_code, done.stdout.split()[0]) == (0, "UNKNOWN")
    assert "FULL_HEALTH" in done.stdout


def test_wrong_name(warehouse_of):
    assert "nonesuch" in refusal(warehouse_of("log_of_zero"), "explain", "nonesuch")
