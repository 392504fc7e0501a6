import sys

from psgnet.cli import main

sys.exit(main())
