"""Ways for a value to travel through Python. Each leaves `$a` or `$b` in `$v`.

`$c` is a condition, and `$n` a number that keeps names apart. A file may end at a `---`.
"""

CALLS = [
    "def f$n(x, y=$b):\n    return x if $c else y\n---\n$v = f$n($a)",
    "def f$n(x=$a, /, *, y=$b):\n    return x\n---\n$v = f$n(y=$a)",
    "def f$n(*xs):\n    return xs[-1]\n---\n$v = f$n($b, *[$b, $a])",
    "def f$n(**kw):\n    return kw.get('x', $b)\n---\n$v = f$n(**{'x' if $c else 'y': $a})",
    "def f$n(x, **kw):\n    return kw.pop('y', x)\n---\n$v = f$n(x=$b, y=$a)",
    "def f$n(x):\n    def g():\n        return x\n    return g\n---\n$v = f$n($a)()",
    "def f$n(x):\n    def g(y):\n        nonlocal x\n        x = y\n    if $c:\n        g($a)\n"
    "    return x\n---\n$v = f$n($b)",
    "$v = $b\ndef f$n():\n    global $v\n    $v = $a\nif $c:\n    f$n()",
    "p$n = partial(lambda x, y: y, $b, y=$b)\n---\n$v = p$n(y=$a) if $c else p$n()",
    "fs$n = [lambda: x for x in ($b, $a)]\n---\n$v = fs$n[0]()",
    "fs$n = [lambda x=x: x for x in ($a, $b)]\n---\n$v = fs$n[0]()",
    "def f$n(x, seen=[]):\n    seen.append(x)\n    return seen[0]\nf$n($a)\n$v = f$n($b)",
    "def f$n(k, x, y):\n    return x if k == 0 else f$n(k - 1, y, x)\n---\n$v = f$n(3, $b, $a)",
    "def d$n(f):\n    @wraps(f)\n    def g(*xs):\n        return f(*xs[::-1])\n    return g\n"
    "@d$n\ndef f$n(x, y):\n    return x\n---\n$v = f$n($b, $a)",
    "def f$n():\n    if $c:\n        yield $a\n    yield from [$b]\n---\n$v = list(f$n())[0]",
]

CLASSES = [
    "class C$n:\n    def __init__(self, x):\n        self._x = x\n    @property\n    def x(self):\n"
    "        return self._x\n---\n$v = C$n($a).x",
    "class C$n:\n    x = $b\n    def set(self, x):\n        self.x = x\n        return self\n---\n"
    "o$n = C$n()\nif $c:\n    o$n.set($a)\n$v = o$n.x",
    "class B$n:\n    x = $b\n    def get(self):\n        return self.x\n---\n"
    "class C$n(B$n):\n    x = $a\n    def get(self):\n        return super().get()\n"
    "$v = (C$n if $c else B$n)().get()",
    "class C$n:\n    x = $a\n    @classmethod\n    def get(cls):\n        return cls.same(cls.x)\n"
    "    @staticmethod\n    def same(x):\n        return x\n---\n$v = C$n.get()",
    "@dataclass\nclass C$n:\n    x: object = $b\n---\n$v = (C$n($a) if $c else C$n()).x",
    "@dataclass(frozen=True)\nclass C$n:\n    x: object\n---\n$v = replace(C$n($b), x=$a).x",
    "@dataclass\nclass C$n:\n    xs: list = field(default_factory=list)\n"
    "    def __post_init__(self):\n        self.xs.append($a)\n---\n$v = C$n().xs[-1]",
    "class C$n(NamedTuple):\n    x: object\n    y: object = $b\n---\n_, $v = C$n($b, $a)",
    "class C$n(NamedTuple):\n    x: object = $b\n---\n$v = C$n()._replace(x=$a).x",
    "class C$n(BaseModel):\n    x: object = Field(default=$b)\n---\n"
    "$v = (C$n(x=$a) if $c else C$n()).x",
    "class C$n(BaseModel):\n    x: object = $b\n---\n$v = C$n().model_copy(update={'x': $a}).x",
    "class E$n(Enum):\n    A = 1\n    B = 2\n---\n"
    "$v = {E$n.A: $a, E$n.B: $b}[E$n(1) if $c else E$n['B']]",
    "class E$n(StrEnum):\n    A = auto()\n    B = auto()\n---\n$v = $a if E$n.A == 'a' else $b",
    "class C$n:\n    x = $a\n---\n$v = C$n().x if hasattr(C$n(), 'x') else $b",
    "class C$n:\n    def __iter__(self):\n        return iter([$a])\n---\n[$v] = C$n()",
    "class C$n:\n    xs = [$b]\nif $c:\n    C$n().xs.append($a)\n$v = C$n().xs[-1]",
    "class C$n:\n    x = $a\n---\n$v = getattr(C$n(), 'x' if $c else 'y', $b)",
    "o$n = SimpleNamespace(x=$b)\nalias$n = o$n\nif $c:\n    alias$n.x = $a\n$v = o$n.x",
]

CONTAINERS = [
    "$v = [$b, $a][bool($c)]",
    "$v = {True: $a, False: $b}[not $c]",
    "$v = {**{'x': $b}, **({'x': $a} if $c else {})}['x']",
    "$v = (dict(x=$b) | {'x': $a})['x']",
    "$v = [x for x, ok in [($a, $c), ($b, True)] if ok][0]",
    "$v = {k: x for k, x in zip('pq', ($b, $a))}['q']",
    "$v = next(x for i, x in enumerate([$b, $a]) if i)",
    "$v = [x for xs in [[$b], [], [$a]] for x in xs][1]",
    "*_, $v = $b, $b, $a",
    "$v, w$n = $b, $a\nif $c:\n    $v, w$n = w$n, $v",
    "$v = [*([$a] if $c else []), $b][0]",
    "$v = sorted([(2, $b), (1, $a)], key=lambda pair: pair[0])[0][1]",
    "$v = list(map(lambda x: x, reversed([$b, $a])))[0]",
    "xs$n = [$b]\nys$n = xs$n\nif $c:\n    ys$n.append($a)\n$v = xs$n[-1]",
    "xs$n = [$a]\nys$n = xs$n[:]\nys$n.insert(0, $b)\n$v = xs$n[0]",
    "xs$n = [$b]\nys$n = xs$n\nys$n += [$a]\n$v = xs$n.pop()",
    "xs$n = [$a]\nys$n = xs$n\nys$n = ys$n + [$b]\n$v = xs$n[-1]",
    "xs$n = [[$b]] * 2\nxs$n[0].extend([$a] if $c else ())\n$v = xs$n[1][-1]",
    "xs$n = [$b, $a]\nif $c:\n    del xs$n[0]\n$v = xs$n[0]",
    "d$n = {}\nif $c:\n    d$n['x'] = $a\n$v = d$n.setdefault('x', $b)",
    "d$n = {'x': $b}\ne$n = d$n if $c else d$n.copy()\ne$n.update(x=$a)\n$v = d$n['x']",
    "d$n = {'x': $b, 'y': $a}\nif $c:\n    d$n.pop('x')\n$v = list(d$n.values())[0]",
    "d$n = {'x': $a} if $c else {}\n$v = d$n['x'] if 'x' in d$n else $b",
]

CONTROL_FLOW = [
    "$v = $a if $c else $b",
    "$v = ($c and [$a] or [$b])[0]",
    "if $c:\n    $v = $a\nelif $c:\n    $v = $b\nelse:\n    $v = $a",
    "$v = $a if (t$n := $c) and t$n else $b",
    "def f$n(on):\n    if not on:\n        return $b\n    return $a\n---\n$v = f$n($c)",
    "def f$n(on):\n    for x in [$b, $a]:\n        if on:\n            return x\n    return x\n"
    "---\n$v = f$n($c)",
    "for $v in [$a, $b]:\n    if $c:\n        break",
    "for i in range(3):\n    $v = $b\n    if i and $c:\n        continue\n    $v = $a",
    "for _ in range(2):\n    if $c:\n        $v = $a\n        break\nelse:\n    $v = $b",
    "i$n, $v = 0, $b\nwhile i$n < 3:\n    i$n += 1\n    if i$n == 2 and $c:\n        $v = $a",
    "xs$n = [$a, $b]\nwhile True:\n    $v = xs$n.pop()\n    if not xs$n or $c:\n        break",
    "try:\n    $v = $b\n    if $c:\n        raise ValueError('no')\nexcept ValueError:\n"
    "    $v = $a",
    "try:\n    $v = {'x': $b}['y' if $c else 'x']\nexcept LookupError:\n    $v = $a",
    "def f$n(on):\n    if on:\n        raise KeyError\n---\ntry:\n    f$n($c)\n"
    "except ValueError:\n    $v = $b\nexcept KeyError:\n    $v = $a\nelse:\n    $v = $b",
    "def f$n(xs):\n    try:\n        if $c:\n            return xs\n    finally:\n"
    "        xs.append($a)\n    return [$b]\n---\n$v = f$n([$b])[-1]",
    "$v = $a\nwith suppress(KeyError):\n    if $c:\n        raise KeyError\n    $v = $b",
    "match bool($c), $a:\n    case True, $v:\n        pass\n    case _:\n        $v = $b",
    "match {'k': [$b, $a]}:\n    case {'k': [*_, $v]} if $c:\n        pass\n"
    "    case {'k': [$v, _]}:\n        pass",
]

ALL = CONTROL_FLOW + CALLS + CLASSES + CONTAINERS

# The linter need not follow these, but must not take them for something else.
HARD = [
    "it$n = iter([$b, $a])\nnext(it$n)\n$v = next(it$n)",
    "xs$n = [$b]\nfor $v in xs$n:\n    if len(xs$n) < 2:\n        xs$n.append($a)",
    "class C$n:\n    _x = $b\n    @property\n    def x(self):\n        return self._x\n"
    "    @x.setter\n    def x(self, x):\n        self._x = x\n"
    "o$n = C$n()\no$n.x = $a\n$v = o$n.x",
    "o$n = SimpleNamespace(x=$b)\nvars(o$n)['x'] = $a\n$v = o$n.x",
    "xs$n, ys$n = [$b], [$b]\n(xs$n if $c else ys$n).append($a)\n$v = xs$n[-1]",
]

# By the setting that they read. These use it as more than a condition.
BY_SETTING = {
    "MODE": [
        "$v = {'prod': $a, 'test': $b}.get(MODE, $b)",
        "$v = {'prod': $a, 'test': $b, 'dev': $b}[MODE]",
        "match MODE:\n    case 'prod' | 'test':\n        $v = $a\n    case _:\n        $v = $b",
    ],
    "COUNT": [
        "$v = $b\nfor _ in range(COUNT):\n    $v = $a",
        "i$n, $v = COUNT, $b\nwhile i$n > 0:\n    i$n, $v = i$n - 1, $a",
        "$v = [$a, $b][COUNT % 2]",
    ],
    "ITEMS": [
        "xs$n = [$b]\nfor _ in ITEMS:\n    xs$n.append($a)\n$v = xs$n[-1]",
        "$v, w$n = $a, $b\nfor _ in ITEMS:\n    $v, w$n = w$n, $v",
        "for $v in [$a for _ in ITEMS]:\n    break\nelse:\n    $v = $b",
    ],
    "OUTSIDE": [
        "xs$n = [$a, $b]\noutside.rotate(xs$n)\n$v = xs$n[0]",
        "d$n = {'x': [$a, $b]}\noutside.rotate(d$n['x'])\n$v = d$n['x'][0]",
        "$v = $a\ndef f$n():\n    global $v\n    $v = $b\noutside.call(f$n)",
        "try:\n    $v = $b\n    outside.fail()\n    $v = $a\nexcept OSError:\n    pass",
    ],
}
