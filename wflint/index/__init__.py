"""Which definitions of a project reach something that a front end models.

`summarise` reads one file, and `build_index` joins the summaries of the files that can matter.
A `Revision` takes an index past the edits that change no marks.
"""

from wflint.index.answers import Index
from wflint.index.basis import Basis, Revision
from wflint.index.build import build_index
from wflint.index.names import FrontEnd, Words
from wflint.index.reading import summarise
from wflint.index.summary import Summary

__all__ = ["Basis", "FrontEnd", "Index", "Revision", "Summary", "Words", "build_index", "summarise"]
