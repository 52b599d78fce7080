from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF201",
    name="invalid-resume-key",
    what="""
        A resume key is not a valid file name.

        A key is a non-empty string of at most 200 bytes of UTF-8. It has no control character
        and none of `/ \\ # @ < > : " | ? *`. It is not `.` or `..`, nor a Windows device name
        such as `CON` or `nul.txt`. Spaces, dots and any script are fine. Under `resumable=True`
        the key is the step's name.

        `commit()` refuses a fixed key in the same words. The linter also reports a computed key
        whose literal parts make it invalid, which would otherwise fail only when its step runs.
    """,
    why="""
        A conversation is kept in the file `<key>.jsonl`, so the key must be one file name on
        Linux, macOS and Windows.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.", resumable="team/lead")
        flow = Workflow("audit").then(review).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.", resumable="team-lead")
        flow = Workflow("audit").then(review).commit()
    """,
    help="choose a key that is a plain file name, or pass it through safe_key()",
    check=Refused("AWF201"),
)
