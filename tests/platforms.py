"""What a test needs of the system. These skip even under --no-skips, since nothing could be installed to help."""

import os
import sys

import pytest

not_as_root = pytest.mark.skipif(os.getuid() == 0, reason="permissions do not bind root; .ci/as-user gives them up")


def linux_only(reason):
    """Return a mark for a test that cannot run on macOS."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only on Linux: {reason}")


def skip_unless_linux(reason):
    """Do as `linux_only` does, from inside a helper or a test."""
    if sys.platform != "linux":
        pytest.skip(f"only on Linux: {reason}")
