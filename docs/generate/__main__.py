"""Write docs/reference.md: python -m docs.generate"""

from docs.generate.page import PAGE, reference

PAGE.write_text(reference(), "utf-8", newline="\n")
