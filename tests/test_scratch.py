import subprocess
import sys
from pathlib import Path

from lift.scratch import scratch

HOLD = """
import pathlib, sys
from lift.scratch import scratch
with scratch(pathlib.Path(sys.argv[1])) as folder:
    (folder / "logs").mkdir()
    print(folder, flush=True)
    input()
"""


def test_a_folder_is_kept_while_its_run_lives_and_removed_by_the_next_once_it_is_killed(tmp_path):
    users = tmp_path / "vcot-notes"
    users.mkdir()
    command = [sys.executable, "-c", HOLD, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as run:
        held = Path(run.stdout.readline().strip())
        with scratch(tmp_path):
            assert (held / "logs").is_dir()
        run.kill()
        run.wait()
    assert held.is_dir()
    with scratch(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == [users]
