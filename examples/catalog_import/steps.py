import csv
import json
from collections.abc import Callable

from pydantic import ValidationError

from wfengine import Context, Questionnaire, Retry, Step, step

from .schemas import Checked, Correction, ImportRequest, Product, Row, Summary
from .settings import ENCODING


@step
def read_rows(request: ImportRequest) -> list[Row]:
    with request.source.open(newline="", encoding=ENCODING) as file:
        reader = csv.DictReader(file, restval="")
        return [
            Row(line=reader.line_num, cells={key: text for key, text in cells.items() if key})
            for cells in reader
        ]


def make_cleanup(column: str, clean: Callable[[str], str]) -> Step:
    def run(row: Row) -> Row:
        return Row(line=row.line, cells={**row.cells, column: clean(row.cells.get(column, ""))})

    return Step(f"clean-{column}", run)


def check_row(row: Row) -> Checked:
    try:
        return Checked(row=row, product=Product.model_validate(row.cells))
    except ValidationError as error:
        return Checked(row=row, problems=[f"{e['loc'][0]}: {e['msg']}" for e in error.errors()])


validate = Step("validate", check_row)


def describe(ctx: Context) -> str:
    return "\n".join([f"Line {ctx.input.row.line}: {ctx.input.row.cells}", *ctx.input.problems])


ask = Questionnaire("ask", output=Correction, show=describe)


@step
def apply_correction(answer: Correction, ctx: Context) -> Checked:
    row = ctx.result("current").row
    if answer.action == "skip":
        return Checked(row=row)
    edits = {key: text for key, text in answer.model_dump(exclude={"action"}).items() if text}
    return check_row(Row(line=row.line, cells=row.cells | edits))


@step(retry=Retry(3, backoff=0.5))
def write_json(corrected: list[Checked], ctx: Context) -> Summary:
    rows = {checked.row.line: checked for checked in [*ctx.result("checked"), *corrected]}
    products = [c.product.model_dump(mode="json") for c in rows.values() if c.product]
    draft = ctx.run_input.target.with_suffix(f".{ctx.run_id}.tmp")
    draft.write_text(json.dumps(products, indent=2), encoding="utf-8")
    draft.replace(ctx.run_input.target)
    return Summary(written=len(products), skipped=len(rows) - len(products))
