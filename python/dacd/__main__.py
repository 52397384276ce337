"""The `dacd` command."""

import signal
import sys

from dacd import _native
from dacd._client import program


def main() -> None:
    # Python's own handler would only act once the command had returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(program(), ["dacd", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
