"""`copair demo`: the real pipeline and the real CLIs on a small buggy repository, with scripted replies."""
