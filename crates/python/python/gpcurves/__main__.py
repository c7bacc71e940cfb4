"""The `reproduce` command."""

import signal
import sys

from . import _core


def main() -> int:
    """Runs the command that the process's arguments name, and returns its exit status."""
    # Python would notice Ctrl-C only once the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["reproduce", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
