"""Makes ``kernels/`` importable as this subpackage when Python starts in a checkout.

An installed copy has a real ``_kernels`` package, which takes precedence over this module.
"""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "kernels")]
