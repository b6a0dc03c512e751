from lift.cli import terminal


def logged(capsys, told):
    with terminal.running(0, None, False) as runner:
        for step in told:
            runner.progress(*step)
    return capsys.readouterr().err.splitlines()


def test_a_stage_that_runs_again_shows_its_progress_again(capsys):
    told = [("lift", done, total) for total in (30, 15, 15) for done in (0, *range(total + 1), total)]
    counts = ["10/30", "20/30", "30/30", "10/15", "15/15", "10/15", "15/15"]
    assert logged(capsys, told) == [f"lift: {count}" for count in counts]


def test_a_slow_stage_says_how_long_it_will_take(capsys, monkeypatch):
    now = [0]
    monkeypatch.setattr(terminal.stderr, "get_time", lambda: now[0])

    def two_a_minute():
        for done in range(31):
            now[0] = 30 * done
            yield "mask", done, 30

    assert logged(capsys, two_a_minute()) == [
        "mask: 10/30, about 10 min left",
        "mask: 20/30, about 5 min left",
        "mask: 30/30",
    ]


def test_the_time_left_goes_by_the_work_that_is_done(capsys, monkeypatch):
    now = [0]
    monkeypatch.setattr(terminal.stderr, "get_time", lambda: now[0])
    with terminal.running(0, None, False) as runner:
        for now[0], done, fraction in [(0, 0, 0), (60, 1, 0.25), (180, 10, 0.75)]:
            runner.effort("lift functions", fraction)
            runner.progress("lift functions", done, 100)
    assert capsys.readouterr().err == "lift functions: 10/100, about 1 min left\n"
