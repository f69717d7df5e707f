"""The program as relations: its ops, edges, calls, variables and steps.

They are *links*: made from the stored tables alone, and made anew when `LINK_VERSION` rises.
"""

LINK_VERSION = 11
