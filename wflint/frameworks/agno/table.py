from wflint.evaluate.native import Table

TABLE = Table()
