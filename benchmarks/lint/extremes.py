"""Files that would take for ever, or all the memory, if the linter had no limits."""

_IMPORTS = "from wfengine import AgentStep, Workflow\n"
_FAULT = 'last = AgentStep("last", prompt="Go.", resumable="a/b")\n'
_STEP = 's = AgentStep("s", prompt="Go.")\n'


def with_fault(code: str) -> str:
    """`code`, a workflow that uses its `x`, and then a fault, AWF201, on the last line."""
    use = 'Workflow("w").foreach(AgentStep("a", prompt=x), items=x, concurrency=x)'
    return f"{_IMPORTS}{code}\n{use}\n{_FAULT}"


def _elifs(count: int) -> str:
    return "if a: x = 1\n" + "".join(f"elif a == {n}: x = 2\n" for n in range(count))


def _doubled(first: str, double: str) -> str:
    return f"x = {first}\nfor _ in range(200):\n    x = {double}"


PAST_A_LIMIT = {
    "6,000 round brackets": "x = " + "(" * 6_000 + "1" + ")" * 6_000,
    "6,000 square brackets": "x = " + "[" * 6_000 + "]" * 6_000,
    "6,000 unclosed brackets": "x = " + "{" * 6_000,
    "19,000 brackets in an f-string": 'x = f"{' + "(" * 19_000 + '}"',
    "900,000 brackets in an f-string": 'x = f"{' + "(" * 900_000 + '}"',
    "brackets after quotes in an f-string": 'x = f"{"#" + ' + "(" * 900_000 + '}"',
    "long decimal literal": "x = " + "9" * 100_000,
    "12,000 lambdas with commas": "x = " + "lambda a, b: " * 12_000 + "1",
    "9,000 elifs": _elifs(9_000),
    "6,000 nested f-strings": "x = " + 'f"{' * 6_000 + "1" + '}"' * 6_000,
    "1,000 levels of indentation": "".join(" " * n + "if a:\n" for n in range(1_000))
    + " " * 1_000
    + "x = 1",
    "20,000 elifs": _elifs(20_000),
    "50,000 minus signs": "x = " + "-" * 50_000 + "1",
    "15,000 minus signs": "x = " + "-" * 15_000 + "1",
    "15,000 nots": "x = " + "not " * 15_000 + "1",
    "9,000 lambdas": "x = " + "lambda: " * 9_000 + "1",
    "20,000 lambdas with commas": "x = " + "lambda a, b: " * 20_000 + "1",
    "9,000 powers": "x = 2" + " ** 2" * 9_000,
    "3 MB of comments": "# comment\n" * 300_000,
}
"""Each is refused with AWF001: by CPython too, or for its size."""

WITHIN_THE_LIMITS = {
    "500,000 blank lines": "\n" * 500_000,
    "15,000 adjacent strings": "x = " + '"a" ' * 15_000,
    "50,000 calls": "x = a" + "()" * 50_000,
    "100,000 items": "x = [" + "1, " * 100_000 + "]",
    "60,000 statements": "x = 1\n" * 60_000,
    "many long f-strings": ('x = f"' + "{a}" * 5_000 + '"\n') * 100,
    "f-string of 60,000 words": 'x = f"{a}' + " word" * 60_000 + '"',
    "800 chained calls": f'{_STEP}x = Workflow("c")'
    + "".join(f'.then(s, name="s{n}")' for n in range(800)),
    "150 round brackets": "x = " + "(" * 150 + "1" + ")" * 150,
    "150 square brackets": "x = " + "[" * 150 + "]" * 150,
    "150 nested calls": "x = " + "f(" * 150 + ")" * 150,
    "500 minus signs": "x = " + "-" * 500 + "1",
    "300 lambdas": "x = " + "lambda: " * 300 + "1",
    "900 adjacent strings": "x = " + '"a" ' * 900,
    "9,000 additions": "x = 1" + " + 1" * 9_000,
    "9,000 attributes": "x = a" + ".b" * 9_000,
    "6,000 brackets in an f-string": 'x = f"{' + "(" * 6_000 + "1" + ")" * 6_000 + '}"',
    "45,000 items": "x = [" + "1, " * 45_000 + "]",
    "24,000 statements": "x = 1\n" * 24_000,
    "2,000 elifs": _elifs(2_000),
    "300 conditionals": "x = " + "1 if a else " * 300 + "1",
    "repeated string": 'x = "a" * 10**10',
    "repeated list": "x = [0] * 10**10",
    "zero bytes": "x = bytes(10**10)",
    "tower of powers": "x = 9**9**9",
    "pow": "x = pow(9, 9**9)",
    "shift": "x = 1 << 10**10",
    "round": "x = round(1, -(10**9))",
    "long hexadecimal literal": "x = 0x" + "f" * 100_000,
    "list of a range": "x = list(range(10**12))",
    "sum of a range": "x = sum(range(10**12))",
    "search of a range": "x = 0.5 in range(10**12)",
    "starred range": "x = [*range(10**12)]",
    "loop over a range": "for x in range(10**12):\n    pass",
    "nested loops": "for a in range(999):\n for b in range(999):\n  for x in range(999): pass",
    "nested comprehension": "r = range(999)\nx = [a for a in r for b in r for c in r]",
    "product": "import itertools\nx = list(itertools.product(range(99), repeat=9))",
    "while True": "x = 1\nwhile True:\n    x += 1",
    "list that grows under its loop": "x = [1]\nfor a in x:\n    x.append(a)",
    "endless generator": "def f():\n    while True:\n        yield 1\nx = list(f())",
    "endless recursion": "def f(n):\n    return f(n + 1)\nx = f(0)",
    "exponential recursion": "def f(n):\n    return n and f(n - 1) + f(n - 1)\nx = f(50)",
    "endless constructor": "class A:\n    def __init__(self):\n        self.a = A()\nx = A()",
    "list that holds itself": "y = []\ny.append(y)\nx = str(y == y) + repr(y)",
    "doubled string": _doubled('"a"', "x + x"),
    "doubled f-string": _doubled("a", 'f"{x}{x}"'),
    "doubled list": _doubled("[1]", "x + x"),
    "doubled tuple": _doubled("(1,)", "(*x, *x)"),
    "squared number": _doubled("3", "x * x"),
    "tree of tuples, hashed": _doubled("()", "(x, x)") + "\nx = {x: 1}",
    "tree of lists, printed": _doubled("[]", "[x, x]") + '\nx = f"{x}"',
    "tree of lists, compared": _doubled("[]", "[x, x]") + "\nx = x == x[:]",
    "tree of choices": "class A:\n    x = 0\n"
    + "".join(f"if a{n}:\n    if b{n}:\n        A.x = {n}\n" for n in range(60))
    + 'x = hasattr(A(), "x"), A().x',
    "tree of lists, sent to a graph": "from langgraph.graph import StateGraph\nx = []\n"
    + "".join(f"if a{n}:\n    x = [*x, x]\n" for n in range(40))
    + "StateGraph(dict).compile().invoke(x)",
    "tree of workflows": _STEP + _doubled("s", 'Workflow("d").then(x).foreach(x).commit()'),
    "many large strings": 'x = ["a" * 99_000 + str(n) for n in range(19_000)]',
    "many large lists": "x = [[n] * 19_000 for n in range(19_000)]",
    "f-string width": 'x = f"{1:>9999999999}"',
    "format width": 'x = "{:{}}".format(1, 10**10)',
    "percent width": 'x = "%9999999999d" % 1',
    "percent star width": 'x = "%*d" % (10**10, 1)',
    "float precision": 'x = format(1.0, ".2000000000f")',
    "padding": 'x = "a".ljust(10**10) + "1".zfill(10**10) + "\\t".expandtabs(2 * 10**9)',
    "replace": 'y = "a" * 90_000\nx = y.replace("a", y)',
    "join": 'y = "a" * 90_000\nx = y.join(["b"] * 19_000)',
}
"""Each leaves the file's other findings in sight."""
