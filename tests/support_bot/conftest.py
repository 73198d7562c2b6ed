import sys

from support.shared import PROJECT

sys.path.insert(0, str(PROJECT))  # The examples are not installed.
