"""Print the lines of source that copair masks below some folders, then their count and the time that masking took.

Usage: python scripts/masked_lines.py FOLDER...

Run it before and after a change to the rules, and read the lines that differ. It prints secrets as they are.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from copair.base.secrets import is_secret_file, mask

SUFFIXES = ".py .js .ts .go .rs .java .kt .c .h .rb .php .pm .sh .yaml .yml .json .toml .xml .tf .md"
MAX_FILE_BYTES = 200_000
MAX_LINES_PER_SUFFIX = 150_000


def sources(folders: list[str]) -> Iterator[tuple[Path, str]]:
    """Yield distinct source files, in an order that is the same in every run and mixes the folders."""
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.suffix in SUFFIXES.split()]
    lines: Counter[str] = Counter()
    seen = set()
    for file in sorted(files, key=lambda file: str(file)[::-1]):
        is_wanted = lines[file.suffix] < MAX_LINES_PER_SUFFIX and not is_secret_file(str(file))
        if is_wanted and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            text = file.read_text("utf-8", "replace")
            if text not in seen:
                seen.add(text)
                lines[file.suffix] += text.count("\n")
                yield file, text
    print(f"{lines.total():,} lines: {dict(lines)}", file=sys.stderr)


def main() -> None:
    masked_lines = characters = 0
    seconds = 0.0
    for file, text in sources(sys.argv[1:]):
        started = time.process_time()
        masked = mask(text)
        seconds += time.process_time() - started
        characters += len(text)
        for number, (line, shown) in enumerate(zip(text.split("\n"), masked.split("\n"), strict=True), 1):
            if line != shown:
                masked_lines += 1
                print(f"{file}:{number}\t{line.strip()[:200]}\t{shown.strip()[:200]}")
    print(f"{masked_lines:,} lines masked; {characters:,} characters took {seconds:.2f} s of CPU", file=sys.stderr)


if __name__ == "__main__":
    main()
