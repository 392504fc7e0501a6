"""The same as `psgnet evaluate`."""

import sys

from psgnet.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
