"""The former home of `find_credentials`. Import it from `detector`."""

from gcontext_ls.secrecy.detector import find_credentials

__all__ = ["find_credentials"]
