"""Recognises secret files and variables, and masks keys in text."""

from copair.base.secrets.files import SECRET_FILES, is_secret_file, is_secret_source, literals_in, values_in
from copair.base.secrets.masking import MASK, StreamMasker, looks_secret, mask, mask_file, mask_patch
from copair.base.secrets.variables import keys_in

__all__ = [
    "MASK", "SECRET_FILES", "StreamMasker", "is_secret_file", "is_secret_source", "keys_in", "literals_in",
    "looks_secret", "mask", "mask_file", "mask_patch", "values_in",
]  # fmt: skip
