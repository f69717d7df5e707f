"""The derived layer, which is rebuilt from the stored tables alone."""

LINK_VERSION = 1
