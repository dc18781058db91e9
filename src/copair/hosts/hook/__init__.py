"""`copair-hook`, which both hosts call. An idle hook must cost next to nothing, so this file imports nothing."""
