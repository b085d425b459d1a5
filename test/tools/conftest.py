import sys
from pathlib import Path

# tools/ is not installed. Appended, the repository cannot shadow an installed package.
sys.path.append(str(Path(__file__).parents[2]))
