"""Lets `python -m action_understanding` stand for the command."""

from action_understanding.cli import main

raise SystemExit(main())
