import subprocess
import sys

PRINT_NEEDLES = """
from pathlib import Path
from copair.workspace.sync.relocation import Relocation
print(Relocation({Path("/my project"): Path("/copy")}).needles)
"""


def test_every_process_describes_a_path_with_spaces_alike_so_that_a_copy_is_kept():
    command = [sys.executable, "-c", PRINT_NEEDLES]
    outputs = {subprocess.check_output(command, env={"PYTHONHASHSEED": str(seed)}) for seed in range(6)}
    assert len(outputs) == 1
