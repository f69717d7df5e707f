from tests.training.conftest import line_of, recorded

__all__ = ["line_of", "recorded"]
