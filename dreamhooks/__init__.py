"""Project memory for Claude Code.

The public interface is the command line. Every module and package here starts with an underscore, and all
that lies below them is private too.
"""

__version__ = "0.2.0"
__all__ = ["__version__"]
