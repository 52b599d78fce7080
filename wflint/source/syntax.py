"""The small immutable form that libcst's tree is lowered to. Every node starts with its site."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from wflint.source.file import Site, SourceFile

CONSTRUCTORS = ("__init__", "__post_init__")


class Constant(NamedTuple):
    at: Site
    value: object


class Name(NamedTuple):
    at: Site
    id: str


class Attribute(NamedTuple):
    """`.name` in a chain. Like every link, it spans the chain so far."""

    at: Site
    name: str


class Argument(NamedTuple):
    at: Site
    keyword: str | None
    star: str
    value: "Expression"


class Call(NamedTuple):
    at: Site
    callee_at: Site
    """The last name before the bracket, which is where a finding about the call points."""
    arguments: tuple[Argument, ...]
    is_discarded: bool = False
    """It ends a statement that does nothing with its result."""


class Index(NamedTuple):
    at: Site
    key: "Expression"


class Chain(NamedTuple):
    """Attributes, calls and subscripts, flat, so that a long chain costs no depth."""

    at: Site
    head: "Expression"
    links: tuple[Attribute | Call | Index, ...]


class Slice(NamedTuple):
    at: Site
    bounds: tuple["Expression", ...]


class Star(NamedTuple):
    at: Site
    value: "Expression"


class Display(NamedTuple):
    """A list, tuple or set; or a dict, whose items are pairs and stars."""

    at: Site
    kind: Literal["list", "tuple", "set", "dict"]
    items: tuple["Expression", ...]


class Clause(NamedTuple):
    target: "Expression"
    iterable: "Expression"
    filters: tuple["Expression", ...]


class Comprehension(NamedTuple):
    at: Site
    kind: Literal["list", "set", "dict"]
    item: "Expression"
    clauses: tuple[Clause, ...]
    is_generator: bool = False
    """Its kind is then "list"."""


class Field(NamedTuple):
    value: "Expression"
    conversion: str | None
    spec: "Text | None"


class Text(NamedTuple):
    """An f-string, or strings written side by side."""

    at: Site
    parts: tuple[str | Field, ...]


class Unary(NamedTuple):
    at: Site
    operator: str
    operand: "Expression"


class Binary(NamedTuple):
    """Arithmetic or one comparison, by the name of libcst's operator."""

    at: Site
    operator: str
    left: "Expression"
    right: "Expression"


class ShortCircuit(NamedTuple):
    at: Site
    operator: Literal["and", "or"]
    left: "Expression"
    right: "Expression"


class Conditional(NamedTuple):
    at: Site
    test: "Expression"
    then: "Expression"
    otherwise: "Expression"


class Walrus(NamedTuple):
    at: Site
    target: "Expression"
    value: "Expression"


class Await(NamedTuple):
    at: Site
    value: "Expression"


class Yield(NamedTuple):
    """`yield from x` yields a `Star`."""

    at: Site
    value: "Expression"


class Unsupported(NamedTuple):
    at: Site
    hides_a_call: bool = False
    """It stands for a whole statement that could not be parsed, and that runs something."""


class Parameter(NamedTuple):
    name: str
    kind: Literal["positional", "either", "keyword", "*", "**"]
    default: "Expression | None"
    annotation: "Expression | None"


class Usage(NamedTuple):
    """What a function or module does with names, its inner functions included."""

    read: frozenset[str]
    """Every name and attribute that it mentions."""
    assigned_attributes: frozenset[str]
    """Those assigned outside `__init__` and `__post_init__`."""
    rebound: frozenset[str]
    """Names that it declares global or nonlocal."""
    passed: frozenset[str]
    """Names that it gives to a call as they are."""


class Function(NamedTuple):
    """A `def` or a lambda, as a value. `at` is its name."""

    at: Site
    name: str
    parameters: tuple[Parameter, ...]
    body: "Block"
    returns: "Expression | None"
    is_async: bool
    is_generator: bool
    global_names: frozenset[str]
    nonlocal_names: frozenset[str]
    usage: Usage
    end: int
    """The offset at which its body ends."""
    gives_no_items: bool = False
    """It has a `return`, and each is of an empty list or tuple."""


class Class(NamedTuple):
    at: Site
    name: str
    arguments: tuple[Argument, ...]
    body: "Block"


class Definition(NamedTuple):
    at: Site
    decorators: tuple["Expression", ...]
    value: Function | Class


class Assign(NamedTuple):
    at: Site
    targets: tuple["Expression", ...]
    value: "Expression | None"
    annotation: "Expression | None" = None


class AugmentedAssign(NamedTuple):
    at: Site
    operator: str
    target: "Expression"
    value: "Expression"


class Delete(NamedTuple):
    at: Site
    target: "Expression"


class Import(NamedTuple):
    """One imported name. `module` keeps its leading dots; `name` is None without `from`."""

    at: Site
    module: str
    name: str | None
    alias: str | None


class If(NamedTuple):
    at: Site
    test: "Expression"
    then: "Block"
    otherwise: "Block"
    kind: Literal["if", "case", "assert"] = "if"
    """What was written. The `at` of a case spans its pattern and guard."""


class While(NamedTuple):
    at: Site
    test: "Expression"
    body: "Block"
    otherwise: "Block"


class For(NamedTuple):
    at: Site
    target: "Expression"
    iterable: "Expression"
    body: "Block"
    otherwise: "Block"
    is_async: bool = False


class Handler(NamedTuple):
    at: Site
    catches: "Expression | None"
    name: str | None
    body: "Block"
    is_group: bool = False
    """Whether it is `except*`."""


class Try(NamedTuple):
    at: Site
    body: "Block"
    handlers: tuple[Handler, ...]
    otherwise: "Block"
    cleanup: "Block"


class With(NamedTuple):
    """One context manager. Several in a statement are nested."""

    at: Site
    manager: "Expression"
    target: "Expression | None"
    body: "Block"
    is_async: bool = False


class Jump(NamedTuple):
    at: Site
    kind: Literal["return", "raise", "break", "continue"]
    value: "Expression | None" = None


class Needs(NamedTuple):
    """What running a statement takes. The bodies of functions that it defines are no part of it."""

    kind: Literal["function", "class", "assignment", "call"]
    name: str
    """The one that it binds. Empty for a call."""
    reads: frozenset[str]
    acts_on: frozenset[str]
    """The name that a call starts from, or those that its decorators and its methods' do."""
    functions: frozenset[str]
    """Its own name if it is a function, else those of its methods."""
    has_calls: bool
    """Besides those that make its decorators."""


class Postponable(NamedTuple):
    """A statement of a module that may be run later. It is lowered only then."""

    at: Site
    needs: Needs
    block: "Block"

    @property
    def name(self) -> str:
        return self.needs.name


class Module(NamedTuple):
    file: SourceFile
    parts: "tuple[Statement | Postponable, ...]"
    usage: Usage
    size: int
    """In characters, as a measure of the memory that it takes."""

    @property
    def body(self) -> "Block":
        """This lowers every statement. Imports can be had from `parts` at no cost."""
        blocks = (each.block if isinstance(each, Postponable) else [each] for each in self.parts)
        return tuple(statement for block in blocks for statement in block)


Expression: TypeAlias = (
    Constant
    | Name
    | Chain
    | Slice
    | Star
    | Display
    | Comprehension
    | Text
    | Unary
    | Binary
    | ShortCircuit
    | Conditional
    | Walrus
    | Await
    | Yield
    | Function
    | Unsupported
)
Statement: TypeAlias = (
    Expression
    | Definition
    | Assign
    | AugmentedAssign
    | Delete
    | Import
    | If
    | While
    | For
    | Try
    | With
    | Jump
)
Block: TypeAlias = Sequence[Statement]
"""Asking for its statements, or for their number, may have them parsed."""
