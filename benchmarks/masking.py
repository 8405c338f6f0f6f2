"""What masking costs, on 10 MB of Python's own library.

python -m benchmarks.masking
"""

import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

from glassfirm.base.secrets import MASK, Secrets, secrets_in
from tests.keys import noise

SIZE = 10_000_000


def source() -> str:
    paths = sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py"))
    text = bytearray()
    for path in (path for path in paths if "site-packages" not in path.parts):
        text += path.read_bytes()
        if len(text) > SIZE:
            break
    return text[:SIZE].decode(errors="replace").replace("\0", "")


def timed(name: str, work: Callable[[], int]) -> None:
    began = time.process_time()
    count = work()
    print(f"{name}: {time.process_time() - began:.2f} s of CPU, {count:,} found")


def main() -> None:
    text = source()
    keys = [noise(seed, 40) for seed in range(1000)]
    pieces = (text[start : start + SIZE // 1000] for start in range(0, SIZE, SIZE // 1000))
    planted = "".join(f"{piece} {key} " for piece, key in zip(pieces, keys, strict=True))
    dense = "".join(f'api_key = "{noise(seed, 32)}"\n' for seed in range(1000)) * (SIZE // 45_000)
    print(f"{len(text) / 1e6:.1f} million characters")
    timed("Scanning it as a file", lambda: len(secrets_in("a.py", text.encode()).values))
    timed("Masking it, with 10 known keys", lambda: Secrets(keys[:10])(planted).count(MASK))
    timed("Masking it, with 1,000 known keys", lambda: Secrets(keys)(planted).count(MASK))
    timed("Masking as much with a key on every line", lambda: Secrets()(dense).count(MASK))


if __name__ == "__main__":
    main()
