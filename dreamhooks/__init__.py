"""Project memory for Claude Code.

The public interface is the command line. Every module starts with an underscore and is private.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
