"""The same as `psgnet train`."""

import sys

from psgnet.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
