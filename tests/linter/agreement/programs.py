"""A hypothesis strategy for programs that build workflows."""

import itertools
import re
import textwrap

from hypothesis import strategies as st

from tests.linter.agreement import carriers
from tests.linter.agreement.layouts import Program, lay_out
from tests.linter.agreement.settings import SETTINGS

# Sound values come first and most often, so that a fault usually hangs on one value.
VALUES = {
    "count": ["1", "1", "1", "2", "4", "3", "0", "True"],
    "flag": ["False", "False", "True"],
    "approval": ["'deny'", "'allow'", "'durable'", "'deny'", "'durable'", "'Durable'"],
    "key": ["'lead'", "'notes'", "'Lead'", "'a b'", "'é'", "'x/y'", "'nul'"],
    "condition": ["True", "False", "1 < 2 < 2", "'a' in 'ab'", "any([0, []])", "[] is not None"],
}
OPERATIONS = {
    "count": [
        *("$a + $b - 1", "$a * $b", "$a // 2 + 1", "$a % 3", "$a ** 2", "-$a + 3", "abs($a - $b)"),
        *("min($a, $b)", "max([$a, $b])", "len([0] * $a)", "sum(range($a))", "int(str(+$a))"),
    ],
    "flag": ["not $a", "$a and $b", "$a or $b", "$a == $b", "all([$a, $b])", "bool($c)"],
    "approval": ["$a.lower()", "f'{$a}'"],
    "key": [
        *("$a + $b", "'%s-%d' % ($a, 1)", "'{}:{x}'.format($a, x=$b)", "'-'.join([$a, $b])"),
        *("f'{$a}.{2:02}'", "$a.upper()", "$a.replace('/', '_')", "$a[:1]", "safe_key($a)"),
    ],
}
STEPS = [
    "$v = AgentStep($name, prompt='Go.', output=dict, $options)",
    "$v = AgentStep($name, prompt='Go.', **dict($options))",
    "def make$n(name, output=dict, **options):\n"
    "    return AgentStep(name, prompt='Go.', output=output, **options)\n---\n"
    "$v = make$n($name, $options)",
    "make$n = partial(AgentStep, prompt='Go.', output=dict)\n---\n$v = make$n($name, $options)",
    "$v = replace(AgentStep($name, prompt='Go.', output=dict), $options)",
]
OTHER_STEPS = ["@step\ndef $v(ctx):\n    return 1", "$v = Questionnaire($name, output=dict)"]
OPTIONS = [
    *("asks=$flag", "asks=True", "approval=$approval", "resumable=$key", "resumable=True"),
    *("asks=$flag, background=$flag", "approval=$approval, background=$flag"),
]
LINKS = [
    ".foreach($body, concurrency=$count)",
    ".foreach($body, items=[1, 2], **{'concurrency': $count})",
    ".then($body)",
    ".then($body, name=$key)",
    ".parallel([$body, $body])",
    ".parallel([x for x in [$body] if $c])",
    ".branch([(bool, $body)], otherwise=$body)",
    ".do_while($body, bool, max_iterations=$count)",
    ".map(bool).do_until($body, bool)",
]
WORKFLOWS = [
    "$v = Workflow($name)$link.commit()",
    "$v = Workflow($name, max_concurrency=3)$link$link.commit()",
    "b$n = Workflow($name)\nalias$n = b$n\nalias$n$link\n$v = b$n.commit()",
    "b$n = Workflow($name).map(bool)\nif $c:\n    b$n$link\n$v = b$n.commit()",
    "b$n = Workflow($name)\nfor _ in range(2):\n    b$n = b$n$link\n    if $c:\n        break\n"
    "$v = b$n.commit()",
    "def add$n(builder, body, k=1):\n    builder.foreach(body, concurrency=k)\n---\n"
    "b$n = Workflow($name)\nadd$n(b$n, $body, $count)\n$v = b$n.commit()",
    "def build$n(*bodies, k=1):\n"
    "    each = Workflow('each').foreach(bodies[0], concurrency=k).commit()\n"
    "    return Workflow($name).then(each).commit()\n---\n$v = build$n($body, k=$count)",
    "class F$n:\n    def __init__(self):\n        self.bodies = []\n    def build(self):\n"
    "        return Workflow($name).parallel(self.bodies).commit()\n"
    "o$n = F$n()\nif $c:\n    o$n.bodies.append($body)\n$v = o$n.build()",
]
WORKFLOWS_BY_SETTING = {
    "COUNT": ["$v = Workflow($name).foreach($body, concurrency=COUNT).commit()"],
    "ITEMS": [
        "b$n = Workflow($name)\nfor _ in ITEMS:\n    b$n$link\n$v = b$n.commit()",
        "$v = Workflow($name).parallel([$body for _ in ITEMS]).commit()",
        "$v = Workflow($name).parallel([AgentStep(x, prompt='Go.', resumable=f'{x}-' + $key)"
        " for x in ITEMS]).commit()",
    ],
    "OUTSIDE": ["b$n = Workflow($name)\noutside.extend(b$n)\n$v = b$n.commit()"],
}
# The oracle calls `uncalled`, and runs the last file as `__main__`.
ENDINGS = ["", "", "def uncalled():", "if __name__ == '__main__':"]
_HOLE = re.compile(r"\$([a-z]+)")


class _Writer:
    """Takes each choice from a tape of bytes, where 0 is the simplest, so that programs shrink."""

    def __init__(self, tape, settings, *, as_conditions_only):
        self._tape = iter(tape)
        self._settings = settings
        self._other_uses = () if as_conditions_only else settings
        self._numbers = itertools.count(1)
        self._blocks = []
        self._spare = 4  # How many more carriers and inner workflows there is room for.

    def pick(self, options):
        return options[next(self._tape, 0) % len(options)]

    def program(self):
        ending = self.pick(ENDINGS)
        self._fill(self._pick_workflow(), depth=0)
        if self._settings and self.pick([False, False, False, True]):
            self._blocks.insert(-1, f"if {self._test()}:\n    sys.exit(1)")
        # To a function that may be called at any time, a variable under `global` is unknown.
        if ending and not any("global" in block for block in self._blocks):
            self._blocks[-1] = f"{ending}\n{textwrap.indent(self._blocks[-1], '    ')}"
        return Program(*lay_out(self._blocks, self.pick), self._settings)

    def _pick_workflow(self):
        return self._pick_with_settings(WORKFLOWS, WORKFLOWS_BY_SETTING)

    def _pick_with_settings(self, usual, by_setting):
        others = [each for name in self._other_uses for each in by_setting.get(name, ())]
        return self.pick(self.pick([usual, usual, others or usual]))

    def _fill(self, template, **context):
        """Writes a template's blocks after those that its holes need, and names its result."""
        number = next(self._numbers)
        given = {"n": str(number), "v": f"v{number}", "name": f"'s{number}'"}
        self._blocks += self._expand(template, given, **context).split("\n---\n")
        return given["v"]

    def _expand(self, template, given, depth=0, **operands):
        def fill(hole):
            match hole[1]:
                case "c":
                    return f"({self._condition()})"
                case "link":
                    return self._expand(self.pick(LINKS), given, depth)
                case "options":
                    return self._expand(self.pick(OPTIONS), given, depth)
                case "body":
                    return self._body(depth)
                case kind if kind in VALUES:
                    return self._value(kind)
                case name:
                    return {**given, **operands}[name]

        return _HOLE.sub(fill, template)

    def _has_room(self):
        has_room = self._spare > 0 and self.pick([False, True])
        self._spare -= has_room
        return has_room

    def _carry(self, value, other):
        if not self._has_room():
            return value
        usual = carriers.ALL + carriers.HARD if self._other_uses else carriers.ALL
        carrier = self._pick_with_settings(usual, carriers.BY_SETTING)
        return self._carry(self._fill(carrier, a=value, b=other()), other)

    def _value(self, kind):
        def literal():
            return self.pick(VALUES[kind])

        value = self._carry(literal(), literal)
        if self.pick([False, False, True]):
            operation = self.pick(OPERATIONS[kind])
            # Before Python 3.12, an f-string cannot hold its own kind of quote.
            a, b = (each.replace("'", '"') for each in (value, literal()))
            return self._fill(f"$v = {operation}", a=a, b=b)
        return value

    def _body(self, depth):
        if depth < 2 and self.pick([False, False, True]) and self._has_room():
            return self._fill(self._pick_workflow(), depth=depth + 1)
        step = self._fill(self.pick(self.pick([STEPS, STEPS, STEPS, OTHER_STEPS])))
        if self.pick([False, False, True]):
            return self._carry(step, lambda: self._fill(self.pick(OTHER_STEPS)))
        return step

    def _condition(self):
        if self._settings and self.pick([True, True, True, False]):
            return self._test()
        return self.pick(VALUES["condition"])

    def _test(self):
        return self.pick(SETTINGS[self.pick(self._settings)].tests)


def _programs(settings, *, as_conditions_only=False):
    def write(tape, names):
        return _Writer(tape, names, as_conditions_only=as_conditions_only).program()

    # One draw for the whole tape: a draw for each choice would cost more than linting does.
    return st.builds(write, st.binary(min_size=120, max_size=120), st.sampled_from(settings))


known_programs = _programs([()])
programs_with_one_condition = _programs([("FLAG",), ("MODE",), ("COUNT",)], as_conditions_only=True)
programs_with_unknowns = _programs(list(itertools.combinations(SETTINGS, 2)))
